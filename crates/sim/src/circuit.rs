//! A circuit as its test bench sees it: ports in a buffer of 64-bit words, and a clock.

use crate::Observed;
use crate::dram::Dram;
use sluice_netlist::{Kind, ModuleId, Netlist};
use std::collections::BTreeMap;
use std::ops::Range;

pub trait Circuit: Send {
    /// Applies the inputs in `pins`, gives one rising clock edge, and writes the outputs that follow it.
    fn step(&mut self, pins: &mut [u64]);

    /// As [`Dram::drive`]. As a method, that loop is compiled for each kind of circuit.
    fn run(&mut self, pins: &mut [u64], irq: usize, dram: &mut Dram, memory: &mut [u8], cycles: Range<u64>) -> u64 {
        dram.drive(pins, irq, memory, cycles, |pins| self.step(pins))
    }

    /// Says that a kernel's module has no work until further notice, so that it need not be simulated.
    fn set_idle(&mut self, _module: ModuleId, _is_idle: bool) {}

    /// The netlist's observed signals as they are now, with the inputs in `pins`. They cost nothing until asked for.
    /// Verilog has none.
    fn observe(&mut self, _pins: &mut [u64]) -> Option<Observed<'_>> {
        None
    }
}

/// Where everything stands in the buffer. A port starts on a word, lowest bits first, and the rest of its last
/// word is zero.
#[derive(Clone, Debug)]
pub struct Pins {
    pub inputs: BTreeMap<String, Pin>,
    pub outputs: BTreeMap<String, Pin>,
    /// Two words for each check site: the check passes if its 32-bit value plus the first is below the second.
    pub ranges: usize,
    pub words: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Pin {
    pub word: usize,
    pub width: u32,
}

impl Pins {
    pub const RESET: usize = 0;
    /// A check that fails leaves its site plus one here, and its value plus the first word of its range in the next.
    pub const FAULT: usize = 1;

    pub fn of(netlist: &Netlist) -> Self {
        let mut words = Self::FAULT + 2;
        let mut place = |name: &str, width: u32| {
            words += width.div_ceil(64) as usize;
            (name.to_owned(), Pin { word: words - width.div_ceil(64) as usize, width })
        };
        let inputs = netlist.inputs().map(|(name, value)| place(name, netlist.cells[value].width)).collect();
        let outputs = netlist.outputs.iter().map(|(name, value)| place(name, netlist.cells[*value].width)).collect();
        let sites = netlist.cells.values().filter(|cell| matches!(cell.kind, Kind::Check { .. })).count();
        Self { inputs, outputs, ranges: words, words: words + 2 * sites }
    }

    pub fn word(&self, port: &str) -> usize {
        self.inputs.get(port).or(self.outputs.get(port)).unwrap_or_else(|| panic!("there is no port `{port}`")).word
    }
}

/// A circuit that shows nothing, beside an equal one that gets the same inputs and is observed in its place.
pub struct Shadowed {
    circuit: Box<dyn Circuit>,
    shadow: Box<dyn Circuit>,
    shadow_pins: Vec<u64>,
}

impl Shadowed {
    pub fn new(circuit: Box<dyn Circuit>, shadow: Box<dyn Circuit>) -> Self {
        Self { circuit, shadow, shadow_pins: Vec::new() }
    }
}

impl Circuit for Shadowed {
    fn step(&mut self, pins: &mut [u64]) {
        pins.clone_into(&mut self.shadow_pins);
        self.shadow.step(&mut self.shadow_pins);
        self.circuit.step(pins);
    }

    fn set_idle(&mut self, module: ModuleId, is_idle: bool) {
        self.shadow.set_idle(module, is_idle);
    }

    fn observe(&mut self, pins: &mut [u64]) -> Option<Observed<'_>> {
        self.shadow.observe(pins)
    }
}
