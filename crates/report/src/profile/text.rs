//! A profile as the terminal shows it.

use super::*;
use std::fmt::{self, Display, Formatter};

/// Smaller shares of a launch are left out.
const LEAST_PERCENT: f64 = 0.5;

impl Display for Profile {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        if self.launches.is_empty() {
            writeln!(out, "No launch finished on the simulator.")?;
        }
        self.launches.iter().try_for_each(|launch| writeln!(out, "{launch}"))
    }
}

impl Display for Launch {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let share = |cycles: u64| percent(cycles, self.cycles);
        writeln!(out, "{}: {} cycles at {} MHz, modelled", self.kernel, self.cycles, self.clock_mhz)?;
        writeln!(out, "  {:>5.1}%  working", share(self.working_cycles))?;
        for stall in self.stalls.iter().filter(|stall| share(stall.cycles) >= LEAST_PERCENT) {
            let subject = if stall.subject.is_empty() { String::new() } else { format!("  `{}`", stall.subject) };
            writeln!(out, "  {:>5.1}%  {}  {}{subject}", share(stall.cycles), stall.cause.label(), stall.place)?;
        }
        if !self.accesses.is_empty() {
            writeln!(out, "\n   line  stall  occupancy     MB/s  efficiency  burst  access")?;
        }
        self.accesses.iter().try_for_each(|access| writeln!(out, "  {access}"))?;
        for call in &self.channels {
            writeln!(
                out,
                "  line {}: {} of `{}` stalls {:.1}%; it holds {:.1} words on average and {} at most, of {}",
                call.place.line, call.kind, call.name, call.stall_pct, call.mean_fill, call.max_fill, call.depth
            )?;
        }
        writeln!(out, "\n  {}\n  {}", self.verdict.text, self.verdict.advice)
    }
}

impl Display for Access {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(
            out,
            "{:>5} {:>5.1}% {:>9.1}% {:>8.0}",
            self.place.line, self.stall_pct, self.occupancy_pct, self.bandwidth_mb_s
        )?;
        write!(out, " {:>10.1}% {:>6.1}  {} of `{}`", self.efficiency_pct, self.burst_size, self.kind, self.buffer)?;
        self.cache_hit_pct.iter().try_for_each(|hits| write!(out, ", {hits:.0}% from its cache"))?;
        let main = self
            .stall_cycles_by_cause
            .iter()
            .max_by_key(|(_, cycles)| **cycles)
            .filter(|_| self.stall_pct >= LEAST_PERCENT);
        match (main, self.held_up_by_line) {
            (Some((Cause::HeldUp, _)), Some(line)) => write!(out, ": held up by line {line}"),
            (Some((cause, _)), _) => write!(out, ": {}", cause.label()),
            (None, _) => Ok(()),
        }
    }
}
