//! Each channel's storage and ends.

use super::place;
use crate::lower::channel_storage;
use sluice_board::Board;
use sluice_ir::*;
use sluice_report as report;

pub fn channels(program: &Program, board: &Board) -> Vec<report::Channel> {
    let row = |channel: &Channel| report::Channel {
        name: channel.name.clone(),
        place: place(&program.sources, channel.pos),
        width_bits: channel.width,
        depth: channel.depth,
        implementation: channel_storage(channel).implementation_on(&board.device).name().into(),
        io: channel.io.clone(),
        ends: Vec::new(),
    };
    let mut rows: Vec<_> = program.channels.values().map(row).collect();
    for kernel in &program.kernels {
        for (inst, call) in kernel.insts.values().filter_map(|inst| Some((inst, inst.channel_call()?))) {
            let kind = if matches!(inst.op, Op::Send(_)) { "write" } else { "read" }.into();
            let ends = &mut rows[call.channel.as_u32() as usize].ends;
            ends.push(report::ChannelEnd {
                kernel: kernel.signature.display_name(),
                place: place(&program.sources, inst.pos),
                kind,
            });
            ends.dedup();
        }
    }
    rows
}
