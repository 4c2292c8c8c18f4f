//! What a program asks of its hardware and cannot have.

use crate::describe::loops::limit;
use crate::plan::Plan;
use crate::pragmas;

use sluice_ir::*;

/// An `ii` pragma that cannot be met, with the cycle in its way.
pub fn unreachable_interval(plan: &Plan, program: &Program) -> Result<(), Diagnostic> {
    for id in plan.facts.kernel.all_loops() {
        let (asked, possible) = (pragmas::interval(&plan.facts.kernel.loops[id]), plan.interval(id).0);
        let Some(((pragma, asked), limit)) =
            asked.filter(|&(_, asked)| possible > asked.into()).zip(limit(plan, program, id))
        else {
            continue;
        };
        let message = format!("this loop cannot have II {asked}; it can have II {possible}, because {limit}");
        let error =
            Diagnostic::error("ii", pragma.pos, message, format!("write `#pragma ii {possible}`, or {}", limit.cure));
        let file = |name: &str| program.sources.files.iter().position(|file| file.name == name).unwrap_or(0) as u32;
        return Err(limit.cycle.iter().fold(error, |error, step| {
            error.with_note(Pos { file: file(&step.place.file), line: step.place.line }, step.to_string())
        }));
    }
    Ok(())
}
