//! The area ledger: what each cell and each RAM takes of the device.
//!
//! It does in outline what synthesis will: it expands the design into bits, drops those that are constant, repeated or
//! unused, and covers the remaining gates with LUTs.

mod cover;
mod expand;
mod gates;
mod logic;
mod ram;

use crate::*;
use cranelift_entity::SecondaryMap;
use gates::{Bit, Gates, Node, Part};
use rustc_hash::FxHashMap;
use sluice_board::Device;
use sluice_ir::{BigUint, Pos, Value};
use std::collections::BTreeMap;
use std::sync::Arc;

/// Fractions stand for shares of a LUT or of a DSP block.
#[derive(Clone, Copy, Debug, Default)]
pub struct Area {
    pub luts: f64,
    pub registers: f64,
    pub ram_blocks: f64,
    pub lut_rams: f64,
    pub dsps: f64,
}

impl std::ops::AddAssign for Area {
    fn add_assign(&mut self, other: Self) {
        self.luts += other.luts;
        self.registers += other.registers;
        self.ram_blocks += other.ram_blocks;
        self.lut_rams += other.lut_rams;
        self.dsps += other.dsps;
    }
}

#[derive(Clone, Debug, Default)]
pub struct Ledger {
    pub total: Area,
    pub by_place: BTreeMap<(ModuleId, Pos), Area>,
    /// Every RAM, queue and delay line that is built. Each read port has a copy of its own.
    pub rams: BTreeMap<RamId, Area>,
    /// For each RAM, a mask of the bits that are zero in every word.
    pub(crate) zero_bits: BTreeMap<RamId, BigUint>,
}

pub fn measure(netlist: &Netlist, device: &Device) -> Ledger {
    let mut gates = Gates::new();
    let bits = expand::Expansion::of(netlist, device, &mut gates, None);
    let roots: Vec<_> = netlist.outputs.iter().flat_map(|&(_, value)| &bits[value]).copied().collect();
    let nodes = gates.finish();
    let fanouts = nodes.fanouts(&roots);
    let is_lut = cover::luts(&nodes, &fanouts, &roots, device.lut_inputs as usize);
    let mut cells: SecondaryMap<Value, Option<Area>> = SecondaryMap::new();
    let mut units = FxHashMap::default();
    for (index, node) in nodes.live(&fanouts) {
        let mut area = cost(node.part, device);
        if node.part == Part::Unit
            && let Kind::Unit(unit) = &netlist.cells[node.owner].kind
        {
            area = *units.entry(Arc::as_ptr(unit)).or_insert_with(|| measure(&unit.body, device).total);
        }
        area.luts += if is_lut[index] { device.lut_factor } else { 0.0 };
        if area.luts + area.registers + area.ram_blocks + area.lut_rams + area.dsps > 0.0 {
            *cells[node.owner].get_or_insert_default() += area;
        }
    }
    let mut ledger = Ledger::default();
    for (value, area) in cells.iter().filter_map(|(value, area)| Some((value, (*area)?))) {
        let cell = &netlist.cells[value];
        ledger.total += area;
        *ledger.by_place.entry((cell.module, cell.pos)).or_default() += area;
        if let Kind::Peek(ram) | Kind::Read(ram) = cell.kind {
            *ledger.rams.entry(ram).or_default() += area;
        }
    }
    for (value, cell) in netlist.cells.iter().filter(|&(value, _)| !bits[value].is_empty()) {
        // A table in logic is left out, because its bit may be zero only at the addresses that one port reads.
        if let Kind::Peek(ram) | Kind::Read(ram) = cell.kind
            && (netlist.rams[ram].implementation == Implementation::BlockRam || netlist.rams[ram].contents.is_empty())
        {
            let zeros = ledger.zero_bits.entry(ram).or_default();
            let is_zero = |bit: Bit| {
                bit == Bit::ZERO
                    || matches!(nodes.get(bit.node()), Node { part: Part::Pin(0), inputs: [Bit::ZERO], .. })
            };
            bits[value]
                .iter()
                .zip(0..)
                .filter(|&(&bit, _)| is_zero(bit))
                .for_each(|(_, place)| zeros.set_bit(place, true));
        }
    }
    for (id, ram) in &netlist.rams {
        ram.chain
            .iter()
            .filter_map(|&register| cells[register])
            .for_each(|area| *ledger.rams.entry(id).or_default() += area);
    }
    // Thirds of a block must add up to whole ones.
    ledger.total.dsps = (ledger.total.dsps * 6.0).round() / 6.0;
    ledger
}

fn cost(part: Part, device: &Device) -> Area {
    let none = Area::default();
    match part {
        Part::Pin(_) | Part::Unit | Part::And | Part::Xor | Part::Mux => none,
        Part::Carry => Area { luts: 1.0, ..none },
        Part::Register => Area { registers: 1.0, ..none },
        Part::Multiplier { per_block } => Area { dsps: 1.0 / f64::from(per_block), ..none },
        Part::Block => Area { ram_blocks: 1.0, ..none },
        Part::LutRam => Area { lut_rams: 1.0, ..none },
        Part::Decoder { words } => Area { luts: words.into(), ..none },
        Part::Column { words, is_constant: true } => Area {
            luts: choice_luts(words >> device.lut_inputs, device) + f64::from(words >> device.lut_inputs),
            ..none
        },
        Part::Column { words, .. } => Area { luts: choice_luts(words, device), registers: words.into(), ..none },
    }
}

/// The LUTs that choose one of this many bits.
pub(crate) fn choice_luts(choices: u32, device: &Device) -> f64 {
    f64::from(choices.saturating_sub(1)) * if device.lut_inputs >= 6 { 1.0 / 3.0 } else { 1.0 }
}
