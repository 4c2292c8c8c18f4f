//! What a loop's pragmas ask of its hardware. For each count, 0 means no limit.

use sluice_ir::{Attribute, Loop};

fn count<'l>(info: &'l Loop, name: &str) -> Option<(&'l Attribute, u32)> {
    let pragma = info.pragmas.get(name)?;
    Some((pragma, u32::try_from(*pragma.numbers.first()?).unwrap_or(u32::MAX)))
}

pub fn interval(info: &Loop) -> Option<(&Attribute, u32)> {
    count(info, "ii").filter(|&(_, ii)| ii > 0)
}

/// The most iterations that may be under way.
pub fn concurrency(info: &Loop) -> Option<(&Attribute, u32)> {
    let serial = info.pragmas.get("disable_loop_pipelining").map(|pragma| (pragma, 1));
    serial.or(count(info, "max_concurrency").filter(|&(_, most)| most > 0))
}

/// The most runs that may share the loop.
pub fn interleaving(info: &Loop) -> Option<u32> {
    count(info, "max_interleaving").map(|(_, most)| most).filter(|&most| most > 0)
}

/// The most iterations that may start before an exit test is known. Here 0 is none.
pub fn speculation(info: &Loop) -> Option<(&Attribute, u32)> {
    count(info, "speculated_iterations")
}
