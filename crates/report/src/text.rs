//! The summary that `sluice build` prints.

use crate::*;
use std::collections::HashMap;
use std::fmt::{self, Display, Formatter};
use std::hash::Hash;

/// The first row with each key, and how many have it. The compute units of one kernel mostly repeat each other's rows.
pub(crate) fn alike<Row, Key: Eq + Hash>(
    rows: impl IntoIterator<Item = Row>,
    key: impl Fn(Row) -> Key,
) -> Vec<(Row, u32)>
where
    Row: Copy,
{
    let (mut places, mut firsts) = (HashMap::new(), Vec::new());
    for row in rows {
        let at = *places.entry(key(row)).or_insert(firsts.len());
        firsts.extend((at == firsts.len()).then_some((row, 0)));
        firsts[at].1 += 1;
    }
    firsts
}

impl Display for Report {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "{} for {} at {} MHz", self.name, self.board, self.clock_mhz)?;
        writeln!(out, "\nLoops")?;
        for (row, _) in alike(&self.loops, |row| (without_indices(&row.kernel), &row.place, &row.kind, row.ii)) {
            write!(out, "  {}  {}  {}", without_indices(&row.kernel), row.place, row.kind)?;
            row.ii.iter().try_for_each(|ii| write!(out, ", II {ii}"))?;
            row.limit.iter().try_for_each(|limit| write!(out, ": {limit}"))?;
            writeln!(out)?;
            row.limit.iter().flat_map(|limit| limit.details()).try_for_each(|line| writeln!(out, "      {line}"))?;
        }
        if self.loops.is_empty() {
            writeln!(out, "  none")?;
        }
        summarize_global_memory(out, &self.accesses, &self.bandwidths)?;
        let in_blocks = self.memories.iter().filter(|row| row.ram_blocks > 0);
        let in_blocks = alike(in_blocks, |row| (without_indices(&row.kernel), &row.place, &row.name));
        for (at, (memory, _)) in in_blocks.into_iter().enumerate() {
            if at == 0 {
                writeln!(out, "\nArrays in block RAM")?;
            }
            let Memory { kernel, place, name, banks, replicates, copies, ram_blocks, .. } = memory;
            writeln!(
                out,
                "  {kernel}  {place}  `{name}`: blocks {ram_blocks}, banks {banks}, replicas {replicates}, copies {copies}"
            )?;
        }
        writeln!(out, "\nEstimated area")?;
        for ((label, used), (_, available)) in self.area.rows().into_iter().zip(self.capacity.rows()) {
            writeln!(out, "  {label:<11}{used:>9}  {:>5.1}%", 100.0 * used as f64 / available as f64)?;
        }
        match self.advice.as_deref() {
            None => Ok(()),
            Some([]) => writeln!(out, "\nNo edit that was tried improved the design."),
            Some(tried) => tried.iter().try_for_each(|advice| write!(out, "\n{advice}")),
        }
    }
}
