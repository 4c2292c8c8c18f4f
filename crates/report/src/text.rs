//! The summary that `sluice build` prints.

use crate::*;
use std::fmt::{self, Display, Formatter};

impl Display for Limit {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let name = &self.name;
        match self.kind.as_str() {
            "recurrence" => write!(out, "each iteration needs `{name}` from the one before")?,
            "memory" => write!(out, "an access to `{name}` waits for one in an earlier iteration")?,
            "port" => write!(out, "accesses to `{name}` share a port")?,
            _ => write!(out, "each iteration waits for {name} of the one before")?,
        }
        let lines: Vec<String> = self.lines.iter().map(u32::to_string).collect();
        write!(out, " (line{} {})", if lines.len() == 1 { "" } else { "s" }, lines.join(", "))
    }
}

impl Display for Report {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "{} for {} at {} MHz", self.name, self.board, self.clock_mhz)?;
        writeln!(out, "\nLoops")?;
        for row in &self.loops {
            write!(out, "  {}  {}  {}", row.kernel, row.place, row.kind)?;
            row.ii.iter().try_for_each(|ii| write!(out, ", II {ii}"))?;
            row.limit.iter().try_for_each(|limit| write!(out, ": {limit}"))?;
            writeln!(out)?;
        }
        writeln!(out, "{}\nEstimated area", if self.loops.is_empty() { "  none\n" } else { "" })?;
        for ((label, used), (_, available)) in self.area.rows().into_iter().zip(self.capacity.rows()) {
            writeln!(out, "  {label:<11}{used:>9}  {:>5.1}%", 100.0 * used as f64 / available as f64)?;
        }
        Ok(())
    }
}
