//! The ledger: what the design takes of the device, and what for.

use super::place;
use crate::lower::Built;
use sluice_board::Board;
use sluice_ir::Sources;
use sluice_netlist::area;
use sluice_report as report;

pub fn rounded(area: area::Area) -> report::Area {
    let [luts, registers, ram_blocks, lut_rams, dsps] =
        [area.luts, area.registers, area.ram_blocks, area.lut_rams, area.dsps].map(|count| count.ceil() as u64);
    report::Area { luts, registers, ram_blocks, lut_rams, dsps }
}

pub fn capacity(board: &Board) -> report::Area {
    let capacity = board.device.capacity;
    report::Area {
        luts: capacity.luts,
        registers: capacity.registers,
        ram_blocks: capacity.ram_blocks,
        lut_rams: capacity.lut_rams,
        dsps: capacity.dsps,
    }
}

pub fn storage(built: &Built, ledger: &area::Ledger, sources: &Sources) -> Vec<report::Storage> {
    let storage = ledger.rams.iter().map(|(&id, area)| {
        let ram = &built.netlist.rams[id];
        report::Storage {
            instance: format!("{}/{}", built.netlist.path(ram.module).join("/"), ram.name),
            purpose: ram.purpose.clone(),
            place: place(sources, ram.pos),
            implementation: ram.implementation.name().into(),
            width: ram.width,
            depth: ram.depth,
            ram_blocks: area.ram_blocks as u64,
        }
    });
    storage.collect()
}
