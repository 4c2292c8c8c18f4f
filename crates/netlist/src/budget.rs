//! Meets a budget of RAM blocks by moving the compiler's own storage into logic.

use crate::area::{Area, Ledger, choice_luts};
use crate::*;
use sluice_board::Device;

/// A RAM that has left its blocks.
pub struct Move {
    pub ram: RamId,
    pub blocks: u64,
}

/// Moves RAMs until at most `blocks` are left, or none can go. Those that add least logic for each block go.
/// A clocked read acts alike in every implementation, so no schedule changes.
pub fn meet(netlist: &mut Netlist, ledger: &Ledger, device: &Device, blocks: u64) -> Vec<Move> {
    let (mut used, mut moves) = (ledger.total, Vec::new());
    let movable = |&(&id, area): &(&RamId, &Area)| area.ram_blocks > 0.0 && netlist.rams[id].is_movable;
    let mut candidates: Vec<_> = ledger.rams.iter().filter(movable).map(|(&id, area)| (id, area.ram_blocks)).collect();
    let price =
        |&(id, blocks): &(RamId, f64)| f64::from(netlist.rams[id].width) * f64::from(netlist.rams[id].depth) / blocks;
    candidates.sort_by(|a, b| price(b).total_cmp(&price(a)));
    // The dearest stay wherever the rest are enough.
    let mut spare = candidates.iter().map(|&(_, freed)| freed).sum::<f64>() - (used.ram_blocks - blocks as f64);
    candidates.retain(|&(_, freed)| {
        let stays = freed <= spare;
        spare -= if stays { freed } else { 0.0 };
        !stays
    });
    for (id, freed) in candidates {
        let ram = &mut netlist.rams[id];
        let with = |implementation: Implementation| {
            let (width, is_lut_ram) = (f64::from(ram.width), implementation == Implementation::LutRam);
            let mut total = used;
            total += Area {
                luts: width
                    * choice_luts(ram.depth.div_ceil(if is_lut_ram { device.lut_ram_shape.0 } else { 1 }), device),
                registers: width * if is_lut_ram { 1.0 } else { f64::from(ram.depth) },
                lut_rams: implementation.tiles(device, ram.width, ram.depth).into(),
                ram_blocks: -freed,
                dsps: 0.0,
            };
            let room = device.capacity;
            let fits = total.luts <= room.luts as f64
                && total.registers <= room.registers as f64
                && total.lut_rams <= room.lut_rams as f64;
            fits.then_some((implementation, total))
        };
        if let Some((implementation, total)) = with(Implementation::LutRam).or_else(|| with(Implementation::Registers))
        {
            (ram.implementation, ram.tiling) =
                (implementation, Tiling::new(device, implementation, ram.width, ram.depth));
            ram.purpose +=
                &format!(", moved out of {freed} RAM block{} to meet the budget", if freed == 1.0 { "" } else { "s" });
            used = total;
            moves.push(Move { ram: id, blocks: freed as u64 });
        }
    }
    moves
}
