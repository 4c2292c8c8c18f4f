//! Checks that each channel has one kernel at each end, or a port or the host at one of them.

use cranelift_entity::SecondaryMap;
use sluice_ir::*;

pub fn check(program: &Program) -> Vec<Diagnostic> {
    // For each channel, the first call of each kernel that reads it, and of each that writes it.
    let mut ends: SecondaryMap<ChannelId, [Vec<(String, Pos)>; 2]> = SecondaryMap::new();
    for kernel in &program.kernels {
        let name = kernel.signature.display_name();
        for inst in kernel.walk(None).into_iter().map(|value| &kernel[value]) {
            let Some(call) = inst.channel_call() else { continue };
            let users = &mut ends[call.channel][usize::from(matches!(inst.op, Op::Send(_)))];
            if users.last().is_none_or(|(last, _)| *last != name) {
                users.push((name.clone(), inst.pos));
            }
        }
    }
    let mut errors: Vec<_> = program.channels.iter().filter_map(|(id, channel)| fault(channel, &ends[id])).collect();
    // One mistake in an array of kernels would otherwise be told for every element.
    errors.dedup_by_key(|error| error.pos);
    errors
}

fn fault(channel: &Channel, [readers, writers]: &[Vec<(String, Pos)>; 2]) -> Option<Diagnostic> {
    let (name, is_external) = (&channel.name, channel.io.is_some() || channel.is_host_pipe);
    let error = |pos: Pos, message: String, fix: &str| Diagnostic::error("channel-ends", pos, message, fix);
    let shared = [("read", readers), ("written", writers)].into_iter().find(|(_, users)| users.len() > 1);
    Some(
        match (shared, &readers[..], &writers[..]) {
            (Some((verb, users)), ..) => {
                let message =
                    format!("channel `{name}` is {verb} by two kernels, `{}` and `{}`", users[0].0, users[1].0);
                error(users[1].1, message, "give each kernel a channel of its own")
                    .with_note(users[0].1, format!("it is also {verb} here"))
            }
            (_, [(_, read)], [(_, written)]) if is_external => {
                let message = format!("channel `{name}` leads off the chip, so it cannot be both read and written");
                error(*read, message, "declare one channel for each direction")
                    .with_note(*written, "it is written here")
            }
            (_, [(kernel, pos)], []) if !is_external => error(
                *pos,
                format!("`{kernel}` reads channel `{name}`, which no kernel writes"),
                "add a kernel that writes it",
            ),
            (_, [], [(kernel, pos)]) if !is_external => error(
                *pos,
                format!("`{kernel}` writes channel `{name}`, which no kernel reads"),
                "add a kernel that reads it",
            ),
            _ => return None,
        }
        .with_note(channel.pos, "it is declared here"),
    )
}
