//! The summary that `sluice build` prints.

use crate::*;
use std::fmt::{self, Display, Formatter};

impl Display for Report {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "{} for {} at {} MHz", self.name, self.board, self.clock_mhz)?;
        writeln!(out, "\nLoops")?;
        // The compute units of one kernel mostly build a loop alike.
        let mut seen = std::collections::HashSet::new();
        for row in
            self.loops.iter().filter(|row| seen.insert((without_indices(&row.kernel), &row.place, &row.kind, row.ii)))
        {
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
        let mut seen = std::collections::HashSet::new();
        let in_blocks = self
            .memories
            .iter()
            .filter(|row| row.ram_blocks > 0 && seen.insert((without_indices(&row.kernel), &row.place, &row.name)));
        for (at, memory) in in_blocks.enumerate() {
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
