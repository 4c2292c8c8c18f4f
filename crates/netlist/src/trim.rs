//! Takes out of RAMs the bits that are always zero. Synthesis would find only some, and its count would differ.

use crate::area::Ledger;
use crate::*;
use sluice_board::Device;
use sluice_ir::{Args, BigUint, Operator, Value, mask};
use std::collections::BTreeMap;

/// Narrows each RAM. Gives whether any now takes fewer blocks, which the ledger did not foresee.
pub fn zeros(netlist: &mut Netlist, ledger: &Ledger, device: &Device) -> bool {
    let (mut saves_blocks, mut ports) = (false, BTreeMap::<RamId, Vec<Value>>::new());
    for (value, cell) in &netlist.cells {
        if let Kind::Peek(ram) | Kind::Read(ram) | Kind::Write(ram) = cell.kind {
            ports.entry(ram).or_default().push(value);
        }
    }
    for (&id, zeros) in ledger.zero_bits.iter().filter(|(_, zeros)| zeros.bits() > 0) {
        let ram = &mut netlist.rams[id];
        let (tiles, width) =
            (|width| ram.implementation.tiles(device, width, ram.depth), ram.width - zeros.count_ones() as u32);
        saves_blocks |= ram.implementation == Implementation::BlockRam && tiles(width) < tiles(ram.width);
        let runs = runs(zeros, std::mem::replace(&mut ram.width, width));
        let stored = || runs.iter().rev().filter(|run| !run.is_zero);
        for word in &mut ram.contents {
            *word =
                stored().fold(BigUint::ZERO, |packed, run| packed << run.width | (&*word >> run.low) & mask(run.width));
        }
        ram.tiling = Tiling::new(device, ram.implementation, width, ram.depth);
        for &port in &ports[&id] {
            match netlist.cells[port].kind {
                Kind::Write(_) if width == 0 => {}
                Kind::Write(_) => pack(netlist, port, &runs, width),
                _ => unpack(netlist, port, &runs, width),
            }
        }
    }
    saves_blocks
}

/// Neighbouring bits that are all stored, or all zero.
struct Run {
    low: u32,
    width: u32,
    is_zero: bool,
}

fn runs(zeros: &BigUint, width: u32) -> Vec<Run> {
    let places: Vec<u32> = (0..width).collect();
    let is_zero = |place: u32| zeros.bit(place.into());
    let runs = places.chunk_by(|&a, &b| is_zero(a) == is_zero(b));
    runs.map(|run| Run { low: run[0], width: run.len() as u32, is_zero: is_zero(run[0]) }).collect()
}

/// A new cell beside `port`.
fn add(netlist: &mut Netlist, port: Value, kind: Kind, args: &[Value], width: u32) -> Value {
    let cell = Cell { kind, args: Args::from_slice(args), width, name: None, ..netlist.cells[port].clone() };
    netlist.cells.push(cell)
}

fn slice(netlist: &mut Netlist, port: Value, whole: Value, low: u32, width: u32) -> Value {
    match width == netlist.cells[whole].width {
        true => whole,
        false => add(netlist, port, Kind::Logic(Operator::Slice(low)), &[whole], width),
    }
}

fn pack(netlist: &mut Netlist, port: Value, runs: &[Run], width: u32) {
    // A wire can be sliced even if its source is a constant.
    let data = netlist.cells[port].args[2];
    let data = add(netlist, port, Kind::Wire, &[data], netlist.cells[data].width);
    let parts: Vec<_> =
        runs.iter().filter(|run| !run.is_zero).map(|run| slice(netlist, port, data, run.low, run.width)).collect();
    netlist.cells[port].args[2] = add(netlist, port, Kind::Logic(Operator::Concat), &parts, width);
}

/// The port's cell becomes the whole word, made from a narrower port.
fn unpack(netlist: &mut Netlist, port: Value, runs: &[Run], width: u32) {
    let Cell { kind, args, .. } = netlist.cells[port].clone();
    let (packed, mut next) = (add(netlist, port, kind, &args, width), 0);
    let part = |run: &Run| {
        if run.is_zero {
            return add(netlist, port, Kind::Const(BigUint::ZERO), &[], run.width);
        }
        next += run.width;
        slice(netlist, port, packed, next - run.width, run.width)
    };
    let parts = runs.iter().map(part).collect();
    (netlist.cells[port].kind, netlist.cells[port].args) = (Kind::Logic(Operator::Concat), parts);
}
