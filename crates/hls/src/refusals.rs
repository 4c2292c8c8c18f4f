//! What a program asks of its hardware and cannot have.

use crate::describe::loops::limit;
use crate::plan::Plan;
use crate::pragmas;

use sluice_board::Board;
use sluice_ir::*;

/// An `ii` pragma that cannot be met, with the cycle in its way. One that is only a wish gets a warning.
pub fn unreachable_interval(plan: &Plan, program: &Program, warnings: &mut Vec<Diagnostic>) -> Result<(), Diagnostic> {
    for id in plan.facts.kernel.all_loops() {
        let (asked, possible) = (pragmas::interval(&plan.facts.kernel.loops[id]), plan.felt_interval(id).0);
        let Some(((pragma, asked), limit)) =
            asked.filter(|&(_, asked)| possible > asked.into()).zip(limit(plan, program, id))
        else {
            continue;
        };
        let message = format!("this loop cannot have II {asked}; it can have II {possible}, because {limit}");
        let error =
            Diagnostic::error("ii", pragma.pos, message, format!("write `#pragma ii {possible}`, or {}", limit.cure));
        let file = |name: &str| program.sources.files.iter().position(|file| file.name == name).unwrap_or(0) as u32;
        let error = limit.cycle.iter().fold(error, |error, step| {
            error.with_note(Pos { file: file(&step.place.file), line: step.place.line }, step.to_string())
        });
        if pragma.texts != [II_WISH] {
            return Err(error);
        }
        warnings.push(Diagnostic { severity: Severity::Warning, ..error });
    }
    Ok(())
}

/// An I/O channel that does not suit the board's port. A board that lists no ports takes any.
pub fn mismatched_port(program: &Program, board: &Board) -> Result<(), Diagnostic> {
    for (channel, id) in program.channels.values().filter_map(|channel| Some((channel, channel.io.as_ref()?))) {
        // SYCL names a port by its number.
        let numbered = || board.streams.get(id.parse::<usize>().ok()?);
        let (message, fix) = match board.streams.iter().find(|stream| stream.name == *id).or_else(numbered) {
            Some(stream) if stream.width_bits != channel.width => (
                format!(
                    "channel `{}` has {} bits, but the port \"{id}\" of `{}` has {}",
                    channel.name, channel.width, board.name, stream.width_bits
                ),
                format!("give the channel a type of {} bits", stream.width_bits),
            ),
            None if !board.streams.is_empty() => (
                format!(
                    "channel `{}` is tied to the port \"{id}\", which `{}` does not have",
                    channel.name, board.name
                ),
                format!(
                    "choose one of: {}",
                    board.streams.iter().map(|stream| &*stream.name).collect::<Vec<_>>().join(", ")
                ),
            ),
            _ => continue,
        };
        return Err(Diagnostic::error("channel-port", channel.pos, message, fix));
    }
    Ok(())
}
