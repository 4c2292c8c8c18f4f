//! The units that reach global memory, and what each loop asks of the banks.

use crate::Place;
use crate::text::alike;
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display, Formatter};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Access {
    pub kernel: String,
    #[serde(flatten)]
    pub place: Place,
    pub buffer: String,
    /// `load` or `store`.
    pub kind: String,
    pub width_bits: u32,
    /// `single`, `stream`, `realigned`, `cached` or `scattered`.
    pub unit: String,
    /// The accesses of the source, after unrolling, that share the unit.
    pub merged: u32,
    /// The least that the banks move for it in each iteration in which it happens.
    pub bytes_per_iteration: u32,
    /// What its queues and cache take.
    pub ram_blocks: u64,
    pub lut_rams: u64,
    /// Why it is built as it is.
    pub notes: Vec<String>,
}

/// A loop's traffic against the peak of the banks. Cycles are the kernel's.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bandwidth {
    pub kernel: String,
    #[serde(flatten)]
    pub place: Place,
    /// Those of its accesses.
    pub lines: Vec<u32>,
    pub bytes_per_iteration: u64,
    /// At the loop's II.
    pub bytes_per_cycle: f64,
    pub banks: u32,
    pub peak_bytes_per_cycle: f64,
    /// What memory alone allows, if every access happens.
    pub least_cycles_per_iteration: f64,
    /// Whether that is more than the II.
    pub is_limit: bool,
}

/// Such as "line 3" or "lines 3, 4 and 9".
pub(crate) fn list_lines(lines: &[u32]) -> String {
    let numbers: Vec<String> = lines.iter().map(u32::to_string).collect();
    match &numbers[..] {
        [before @ .., last] if !before.is_empty() => format!("lines {} and {last}", before.join(", ")),
        _ => format!("line {}", numbers.concat()),
    }
}

impl Display for Access {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{} of `{}`, {} bits, {}", self.kind, self.buffer, self.width_bits, self.unit)
    }
}

impl Display for Bandwidth {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let banks = if self.banks == 1 { "the bank moves".into() } else { format!("the {} banks move", self.banks) };
        let asked =
            if self.bytes_per_cycle < 0.1 { "under 0.1".into() } else { format!("{:.1}", self.bytes_per_cycle) };
        write!(
            out,
            "the loop asks for {asked} bytes a cycle at {}, and {banks} at most {:.1}",
            list_lines(&self.lines),
            self.peak_bytes_per_cycle
        )?;
        if !self.is_limit {
            return Ok(());
        }
        let in_banks = self.bytes_per_iteration as f64 / self.peak_bytes_per_cycle;
        let why = match in_banks >= self.least_cycles_per_iteration {
            true => "Reads and writes share that bandwidth",
            false => "A unit or a port passes one bus word a cycle",
        };
        write!(out, ". {why}, so an iteration takes at least {:.2} cycles", self.least_cycles_per_iteration)
    }
}

/// The part of a build's summary about global memory. Units that differ only in their addresses make one row.
pub fn summarize_global_memory(out: &mut Formatter, accesses: &[Access], bandwidths: &[Bandwidth]) -> fmt::Result {
    if !accesses.is_empty() {
        writeln!(out, "\nGlobal memory")?;
    }
    let describe = |access: &Access| format!("{}  {}  {access}", access.kernel, access.place);
    for (access, count) in alike(accesses, describe) {
        writeln!(out, "  {}{}", describe(access), if count > 1 { format!(" ({count} units)") } else { String::new() })?;
        access.notes.iter().try_for_each(|note| writeln!(out, "      {note}"))?;
    }
    let describe = |row: &Bandwidth| format!("{}  {}  {row}", row.kernel, row.place);
    alike(bandwidths, describe).into_iter().try_for_each(|(row, _)| writeln!(out, "  {}", describe(row)))
}
