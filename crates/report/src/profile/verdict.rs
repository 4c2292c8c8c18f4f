//! Says what limits a launch, how near that limit it is, and what would help.

use super::*;
use crate::accesses::list_lines;
use std::collections::BTreeSet;

/// A launch that works for this share of its cycles is limited by its pipeline.
const WORKING_PERCENT: f64 = 85.0;
/// Below this, an access moves more bytes that it does not use than bytes that it does.
const WASTEFUL_PERCENT: f64 = 50.0;

fn verdict(limit: &str, lines: Vec<u32>, text: String, advice: impl Into<String>) -> Verdict {
    Verdict { limit: limit.into(), lines, text, advice: advice.into() }
}

fn cure(limit: &Limit) -> String {
    format!("To go faster: {}.", limit.cure)
}

fn sorted(lines: impl IntoIterator<Item = u32>) -> Vec<u32> {
    lines.into_iter().collect::<BTreeSet<_>>().into_iter().collect()
}

impl Launch {
    /// From every field but `verdict`.
    pub fn judge(&self) -> Verdict {
        let family = |cause: Cause| if cause.is_from_bank() { Cause::BankFull } else { cause };
        let cycles_like = |stall: &Stall| self.lost_to(|cause| family(cause) == family(stall.cause));
        let main = self.stalls.iter().rev().max_by_key(|stall| cycles_like(stall));
        let Some(stall) = main.filter(|_| percent(self.working_cycles, self.cycles) < WORKING_PERCENT) else {
            return self.pipeline();
        };
        let (line, subject) = (stall.place.line, &stall.subject);
        let cost = format!("which takes {:.0}% of the cycles", percent(cycles_like(stall), self.cycles));
        match (stall.cause, &stall.limit) {
            (cause, _) if cause.is_from_bank() => self.memory_verdict(),
            // Each launch waits for its first word.
            (Cause::Latency, _) if cycles_like(stall) < 2 * u64::from(self.memory.latency) => self.start_up(),
            (Cause::Latency, limit) => verdict(
                "latency",
                vec![line],
                format!(
                    "The limit is memory's latency of {} cycles at the load of `{subject}` at line {line}, {cost}. {}.",
                    self.memory.latency,
                    limit.as_ref().map_or("Too few loads are under way".into(), |limit| format!(
                        "It is not covered because {limit}"
                    ))
                ),
                format!(
                    "Copy `{subject}` to an array on chip first, or let each load's address be known before the load before it returns."
                ),
            ),
            (Cause::UnitWidth, _) => verdict(
                "unit_width",
                vec![line],
                format!(
                    "The limit is the access to `{subject}` at line {line}, {cost}: it spans several {}-byte bus words, and a unit passes one a cycle.",
                    self.memory.word_bytes
                ),
                "Align it to the bus word or split the data over more buffers. A wider access will not help.",
            ),
            (Cause::Dependence, limit) => verdict(
                "dependence",
                sorted(stall.waits_for_line.into_iter().chain([line])),
                format!(
                    "The limit is a dependence through `{subject}`, {cost}: the access at line {line} waits for {}.",
                    stall
                        .waits_for_line
                        .map_or("memory to take it".into(), |line| format!("an earlier one at line {line}"))
                ),
                limit
                    .as_ref()
                    .map_or("Pass buffers that do not overlap, or keep the data in an array on chip.".into(), cure),
            ),
            (Cause::LoopInterval, Some(limit)) => verdict(
                &limit.kind,
                limit.lines.clone(),
                format!("The limit is the II of the loop at line {line}, {cost}: {limit}."),
                cure(limit),
            ),
            (Cause::LoopInterval, None) => verdict(
                "recurrence",
                vec![line],
                format!("The limit is the wait for the iteration before in the loop at line {line}, {cost}."),
                "Shorten what one iteration hands to the next, or give the loop more independent runs.",
            ),
            (Cause::Channel, _) => {
                let other = stall
                    .pace_set_by
                    .as_ref()
                    .map_or("what is at its other end".into(), |name| format!("kernel `{name}`"));
                let text = format!(
                    "The limit is the wait for channel `{subject}` at line {line}, {cost}. The pace is set by {other}."
                );
                verdict("channel", vec![line], text, format!("Speed up {other}. No edit to this kernel will help."))
            }
            _ => self.start_up(),
        }
    }

    fn lost_to(&self, wanted: impl Fn(Cause) -> bool) -> u64 {
        self.stalls.iter().filter(|stall| wanted(stall.cause)).map(|stall| stall.cycles).sum()
    }

    fn pipeline(&self) -> Verdict {
        let text = format!(
            "The limit is the pipeline itself: an iteration starts in {:.0}% of the cycles, and memory runs at {:.0}% of its peak.",
            percent(self.working_cycles, self.cycles),
            self.memory.peak_pct
        );
        let advice = match self.memory.peak_pct < 45.0 {
            true => "To go faster, unroll the innermost loop, so that each cycle does more.",
            false => "Unrolling will help little, because it would fill the memory.",
        };
        verdict("pipeline", Vec::new(), text, advice)
    }

    fn start_up(&self) -> Verdict {
        let text = format!(
            "The limit is start-up: iterations start in only {} of {} cycles, and most others go to filling and draining pipelines.",
            self.working_cycles, self.cycles
        );
        verdict("start_up", Vec::new(), text, "Give each launch, and each run of a loop, more work.")
    }

    fn memory_verdict(&self) -> Verdict {
        let Memory { banks, word_bytes, peak_pct, peak_mb_s, read_mb_s, write_mb_s, .. } = self.memory;
        let most_words = self.accesses.iter().map(|access| access.bus_words).max().unwrap_or(0);
        let heavy: Vec<&Access> = self.accesses.iter().filter(|access| access.bus_words * 4 >= most_words).collect();
        let lines = sorted(heavy.iter().map(|access| access.place.line));
        let (at, reached) = (list_lines(&lines), format!("{peak_pct:.0}% of the peak of {:.1} GB/s", peak_mb_s / 1e3));
        let [full, misses, turns] =
            [Cause::BankFull, Cause::RowMiss, Cause::Turnaround].map(|wanted| self.lost_to(|cause| cause == wanted));
        let wasteful: Vec<&Access> =
            heavy.iter().copied().filter(|access| access.efficiency_pct < WASTEFUL_PERCENT).collect();
        if misses > full.max(turns) {
            let text = format!(
                "The limit is row misses: the accesses at {at} jump between DRAM rows, so memory reaches {reached}."
            );
            verdict(
                "row_miss",
                lines,
                text,
                "Visit the data in the order that it is stored, or in tiles that are kept on chip.",
            )
        } else if turns > full {
            let text = format!(
                "The limit is turnaround: the bank keeps changing between reads and writes at {at}, so it reaches {reached}."
            );
            verdict("turnaround", lines, text, "Read a block into an array on chip, and then write a block.")
        } else if let Some(worst) = wasteful.iter().max_by_key(|access| access.bus_words) {
            let text = format!(
                "The limit is wasted bandwidth: memory runs at {reached}, but the {} of `{}` at line {} uses {:.0}% of each {word_bytes}-byte word that it moves.",
                worst.kind, worst.buffer, worst.place.line, worst.efficiency_pct
            );
            let lines = sorted(wasteful.iter().map(|access| access.place.line));
            verdict(
                "wasted_words",
                lines,
                text,
                "Lay the data out, or swap the loops, so that consecutive iterations use consecutive addresses.",
            )
        } else {
            let sharing = match read_mb_s.min(write_mb_s) * 10.0 > read_mb_s.max(write_mb_s) {
                true => format!(
                    "reads ({:.1} GB/s) and writes ({:.1} GB/s) at {at} share it, and together reach",
                    read_mb_s / 1e3,
                    write_mb_s / 1e3
                ),
                false => format!("the accesses at {at} reach"),
            };
            let text = format!(
                "The limit is the {} bandwidth: {sharing} {reached}.",
                if banks == 1 { "bank's" } else { "banks'" }
            );
            verdict("bandwidth", lines, text, self.bandwidth_advice())
        }
    }

    fn bandwidth_advice(&self) -> &'static str {
        let busy = &self.memory.bank_busy_pct;
        let (most, mean) = (busy.iter().copied().fold(0.0, f64::max), busy.iter().sum::<f64>() / busy.len() as f64);
        if mean < 0.85 * most {
            "One bank does most of the work. Put the buffers in different banks, or build without -no-interleaving."
        } else if self.memory.peak_pct < 0.8 * mean {
            "Other kernels take part of it. Pass data between kernels through channels."
        } else if most < 80.0
            && self.clock_mhz * f64::from(self.memory.word_bytes * self.memory.banks) < self.memory.peak_mb_s
        {
            "A bank's port passes one word in each kernel cycle, so a faster kernel clock would help."
        } else {
            "No edit to the loop or the access pattern will help. Move fewer bytes, or use a board with more banks."
        }
    }
}
