//! The netlist as native code.
#![allow(unsafe_code)]

use crate::codegen;
use crate::layout::Layout;
use crate::watch::Packing;
use crate::{Circuit, Observed, Pins};
use sluice_ir::Value;
use sluice_jit::Code;
use sluice_netlist::{ModuleId, Netlist};
use std::sync::Arc;

/// Optimising pays for itself in a run of about this many cycles.
const CYCLES_BEFORE_OPTIMIZING: u64 = 60_000;

type Step = unsafe extern "C" fn(pins: *mut u64, now: *const u64, next: *mut u64, shared: *mut u64, cycle: u64);

pub struct Native {
    netlist: Arc<Netlist>,
    layout: Layout,
    pin_words: usize,
    /// The registers before and after the clock edge, swapped each cycle.
    registers: [Vec<u64>; 2],
    shared: Vec<u64>,
    cycle: u64,
    step: Step,
    _code: Code,
    observed: Option<Watch>,
}

/// Code that reads some signals.
struct Watch {
    packing: Packing,
    words: Vec<u64>,
    read: Step,
    _code: Code,
}

impl Watch {
    fn new(netlist: &Netlist, layout: &Layout, signals: &[Value], optimize: bool) -> Self {
        let packing = Packing::of(netlist, signals);
        let code =
            sluice_jit::compile(optimize, |emitter| codegen::emit_watch(emitter, netlist, layout, &packing.words));
        // Safety: `emit_watch` gives this function this signature.
        let read = unsafe { std::mem::transmute::<usize, Step>(code.address(codegen::STEP)) };
        Self { words: vec![0; packing.words.len()], packing, read, _code: code }
    }
}

fn compile(netlist: &Netlist, layout: &Layout, optimize: bool) -> (Step, Code) {
    let code = sluice_jit::compile(optimize, |emitter| codegen::emit(emitter, netlist, layout));
    // Safety: `emit` gives this function this signature.
    (unsafe { std::mem::transmute::<usize, Step>(code.address(codegen::STEP)) }, code)
}

impl Native {
    pub fn new(netlist: Arc<Netlist>) -> Self {
        let layout = Layout::of(&netlist);
        let (step, code) = compile(&netlist, &layout, false);
        let (registers, shared) = (vec![0; layout.register_words], layout.initial_shared(&netlist));
        Self {
            pin_words: Pins::of(&netlist).words,
            netlist,
            layout,
            registers: [registers.clone(), registers],
            shared,
            cycle: 0,
            step,
            _code: code,
            observed: None,
        }
    }
}

impl Circuit for Native {
    fn step(&mut self, pins: &mut [u64]) {
        assert_eq!(pins.len(), self.pin_words);
        if self.cycle == CYCLES_BEFORE_OPTIMIZING {
            (self.step, self._code) = compile(&self.netlist, &self.layout, true);
            self.observed = None;
        }
        let [even, odd] = &mut self.registers;
        let (now, next) = if self.cycle.is_multiple_of(2) { (even, odd) } else { (odd, even) };
        // Safety: the buffers have the sizes of the layout that the code was made for, and every index is masked.
        unsafe {
            (self.step)(pins.as_mut_ptr(), now.as_ptr(), next.as_mut_ptr(), self.shared.as_mut_ptr(), self.cycle)
        };
        self.cycle += 1;
    }

    fn set_idle(&mut self, module: ModuleId, is_idle: bool) {
        if let Some(region) = self.layout.regions.iter().position(|&root| root == Some(module)) {
            self.shared[region] = if is_idle { self.cycle + self.layout.settling_cycles } else { u64::MAX };
        }
    }

    fn observe(&mut self, pins: &[u64]) -> Option<Observed<'_>> {
        assert_eq!(pins.len(), self.pin_words);
        let optimize = self.cycle > CYCLES_BEFORE_OPTIMIZING;
        let watch = self
            .observed
            .get_or_insert_with(|| Watch::new(&self.netlist, &self.layout, &self.netlist.observed, optimize));
        let (now, words) = (&self.registers[self.cycle as usize % 2], watch.words.as_mut_ptr());
        // Safety: as in `step`, and this code writes only to `words`, which has the size of its packing.
        unsafe { (watch.read)(pins.as_ptr().cast_mut(), now.as_ptr(), words, self.shared.as_mut_ptr(), self.cycle) };
        Some(Observed { packing: &watch.packing, words: &watch.words })
    }
}
