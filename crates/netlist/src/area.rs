//! The area ledger: what each cell and each RAM takes of the device.

use crate::*;
use rustc_hash::FxHashMap;
use sluice_board::Device;
use sluice_ir::{Operator::*, Pos, bits_for};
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
    /// Every RAM that is built. Each read port has a copy of its own.
    pub rams: BTreeMap<RamId, Area>,
}

pub fn measure(netlist: &Netlist, device: &Device) -> Ledger {
    let (mut ledger, mut units) = (Ledger::default(), FxHashMap::default());
    for value in netlist.live_cells(false) {
        let cell = &netlist.cells[value];
        let area = match &cell.kind {
            Kind::Register { .. } => Area { registers: cell.width.into(), ..Area::default() },
            Kind::Logic(_) => logic(netlist, cell, device),
            Kind::Unit(unit) => *units.entry(Arc::as_ptr(unit)).or_insert_with(|| measure(&unit.body, device).total),
            Kind::Peek(ram) | Kind::Read(ram) => {
                let area = read_port(&netlist.rams[*ram], matches!(cell.kind, Kind::Read(_)), device);
                *ledger.rams.entry(*ram).or_default() += area;
                area
            }
            _ => continue,
        };
        ledger.total += area;
        *ledger.by_place.entry((cell.module, cell.pos)).or_default() += area;
    }
    ledger
}

fn mux_luts(choices: u32, device: &Device) -> f64 {
    f64::from(choices - 1) * if device.lut_inputs >= 6 { 1.0 / 3.0 } else { 0.75 }
}

fn read_port(ram: &Ram, is_registered: bool, device: &Device) -> Area {
    let (width, tiles) = (f64::from(ram.width), f64::from(ram.implementation.tiles(device, ram.width, ram.depth)));
    let registers = if is_registered { width } else { 0.0 };
    match ram.implementation {
        Implementation::BlockRam => Area { ram_blocks: tiles, ..Area::default() },
        _ if !ram.contents.is_empty() => {
            Area { luts: width * f64::from(ram.depth.div_ceil(1 << device.lut_inputs)), registers, ..Area::default() }
        }
        Implementation::LutRam => Area {
            lut_rams: tiles,
            luts: width * mux_luts(ram.depth.div_ceil(device.lut_ram_shape.0), device),
            registers,
            ..Area::default()
        },
        Implementation::Registers => Area {
            luts: width * mux_luts(ram.depth, device),
            registers: registers + width * f64::from(ram.depth),
            ..Area::default()
        },
    }
}

fn logic(netlist: &Netlist, cell: &Cell, device: &Device) -> Area {
    let Kind::Logic(operator) = cell.kind else { return Area::default() };
    let (width, inputs) = (f64::from(cell.width), f64::from(device.lut_inputs));
    let operand_bits = |index: usize| netlist.cells[cell.args[index]].width;
    let constants = cell.args.iter().filter(|&&arg| netlist.constant(arg).is_some()).count() as f64;
    let luts = match operator {
        Mul | SMul => {
            let mode = device.multipliers.iter().find(|mode| mode.bits >= operand_bits(0).max(operand_bits(1)));
            return Area { dsps: 1.0 / f64::from(mode.map_or(1, |mode| mode.per_block)), ..Area::default() };
        }
        And | Or | Xor if constants == 0.0 => width * 1.5 / (inputs - 1.0),
        Select => width * (2.0 - constants) / (inputs - 2.0),
        Add | Sub => width,
        Eq => f64::from(operand_bits(0)) * (2.0 - constants) / (inputs - 1.0),
        ULt | SLt => f64::from(operand_bits(0)),
        Shl | LShr | AShr if netlist.constant(cell.args[1]).is_none() => {
            width * f64::from(bits_for(cell.width.into()).min(operand_bits(1))) * 2.0 / (inputs - 2.0)
        }
        _ => 0.0,
    };
    Area { luts, ..Area::default() }
}
