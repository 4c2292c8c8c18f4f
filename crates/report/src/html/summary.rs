//! The first screen: whether it fits, how fast it is, and what to change.

use super::Page;
use super::area::merged_storage;
use super::loops::ii_badge;
use super::widgets::*;
use crate::{Advice, Bandwidth, Kernel, Loop};
use maud::{Markup, html};

const CHANGES: usize = 3;
const RAM_USERS: usize = 5;
const LASTING_SHOWN: usize = 5;
const LASTING: &str = "lasting variable";

fn figure(href: &str, tone: &str, headline: &str, detail: &str) -> Markup {
    html! { a class=(tone) href=(href) { b { (headline) } small { (detail) } } }
}

impl Page<'_> {
    pub(super) fn summary(&self) -> Markup {
        let report = self.report;
        let mut loops: Vec<_> =
            self.distinct_loops().into_iter().enumerate().filter(|(_, row)| row.ii.is_some()).collect();
        loops.sort_by_key(|(_, row)| std::cmp::Reverse(row.ii));
        let kernels = report.kernels.iter().map(|kernel| self.kernel_row(kernel, &loops));
        html! {
            div.figures { (self.fit()) (self.clock()) (self.pace(&loops)) }
            h2 { "Kernels" }
            (table(&["Kernel", "Kind", "#Worst II", "What bounds it", "#LUTs", "#RAM", "#DSP"], kernels))
            @if let Some(neighbours) = self.neighbours() { p { a href="#floorplan" { "On the chip" } ": " (neighbours) } }
            h2 { "Changes most worth making" }
            (self.changes(&loops))
            (self.lasting_state())
            (self.ram_users())
            h2 { "Area" }
            (self.totals())
            @if !report.warnings.is_empty() {
                h2 { "Warnings" }
                ul { @for warning in &report.warnings {
                    li data-at=[self.anchor(&warning.place)] data-what={ "Warning: " (warning.message.replace('`', "")) } {
                        (self.link(&warning.place)) " " (sentence(&warning.message)) " " small { (sentence(&warning.fix)) }
                    }
                } }
            }
        }
    }

    fn fit(&self) -> Markup {
        let (resource, share) = self.report.fullest();
        let detail = format!("{resource}: about {:.1}% of {}", share * 100.0, self.report.board);
        match self.report.fits() {
            true => figure("#area", "good", "Fits", &detail),
            false => figure("#area", "bad", "Does not fit", &detail),
        }
    }

    fn clock(&self) -> Markup {
        let target = self.report.clock_mhz;
        match self.synthesis.and_then(|synthesis| synthesis.fmax_mhz) {
            Some(routed) => {
                let tone = if routed < target { "warn" } else { "good" };
                figure(
                    "#floorplan",
                    tone,
                    &format!("{routed:.1} MHz"),
                    &format!("after routing; scheduled for {target} MHz"),
                )
            }
            None => figure("#floorplan", "plain", &format!("{target} MHz"), "as scheduled; not yet routed"),
        }
    }

    fn pace(&self, loops: &[(usize, &Loop)]) -> Markup {
        let slow = loops.iter().filter(|(_, row)| row.ii > Some(1)).count();
        match loops.first().and_then(|(_, row)| row.ii) {
            None => figure("#loops", "plain", "No loops", "each launch is one pass"),
            Some(1) if self.fullest_bank(None).is_some() => {
                figure("#bandwidth", "warn", "II 1", "in every loop, but memory cannot keep up")
            }
            Some(1) => figure("#loops", "good", "II 1", "in every loop"),
            Some(ii) => {
                let detail = format!("at worst; above 1 in {slow} of {}", counted(loops.len() as u64, "loop"));
                figure("#loops", "bad", &format!("II {ii}"), &detail)
            }
        }
    }

    fn kernel_row(&self, kernel: &Kernel, loops: &[(usize, &Loop)]) -> Markup {
        let worst = loops.iter().find(|(_, row)| stem(&row.kernel) == kernel.name);
        let cells = html! {
            td { a href=[self.href(&kernel.place)] { (kernel.name) } }
            td.tight { (kernel.kind) @if kernel.compute_units > 1 { " × " (count(kernel.compute_units)) } }
            td.number { @if let Some(ii) = worst.and_then(|(_, row)| row.ii) { (ii_badge(ii)) } }
            td { (self.bound(kernel, worst)) }
            (number_cell(kernel.area.luts)) (number_cell(kernel.area.ram_blocks)) (number_cell(kernel.area.dsps))
        };
        self.row(&kernel.place, &format!("Kernel {}", kernel.name), cells)
    }

    /// The loop whose traffic takes the most cycles, of those that memory slows.
    fn fullest_bank(&self, kernel: Option<&Kernel>) -> Option<&Bandwidth> {
        let limits = self
            .report
            .bandwidths
            .iter()
            .filter(|row| row.is_limit && kernel.is_none_or(|kernel| stem(&row.kernel) == kernel.name));
        limits.max_by(|a, b| a.least_cycles_per_iteration.total_cmp(&b.least_cycles_per_iteration))
    }

    fn bound(&self, kernel: &Kernel, worst: Option<&(usize, &Loop)>) -> Markup {
        if let Some((at, launch)) = self.longest_launch(&kernel.name) {
            return html! { a href={ "#launch-" (at) } { "In simulation" } ": " (prose(&launch.verdict.text)) };
        }
        let ii = worst.and_then(|(_, row)| row.ii).unwrap_or(1) as f64;
        let bank = self.fullest_bank(Some(kernel)).filter(|row| row.least_cycles_per_iteration > ii);
        html! { @match (bank, worst.map(|(at, row)| (at, &row.limit))) {
            (Some(row), _) => { a href="#bandwidth" { "Memory bandwidth" } ": " (prose(row)) "." },
            (_, Some((at, Some(limit)))) => { (sentence(limit)) " " a href={ "#limit-" (at) } { "Why" } },
            (_, Some(_)) => "One iteration a cycle.",
            (_, None) => "It has no loop, so only its latency.",
        } }
    }

    /// What was tried comes before what the compiler only expects to help.
    fn changes(&self, loops: &[(usize, &Loop)]) -> Markup {
        let tried = tally(self.report.advice.iter().flatten().enumerate(), |(_, advice)| advice.place.clone());
        let mut changes = Vec::new();
        if !self.report.fits() {
            changes.push(html! { a href="#area" { "Use fewer " (self.report.fullest().0) } ": the design is larger than the device." });
        }
        let proven = |&((at, advice), _): &((usize, &Advice), u64)| {
            let effect = match advice.effect.loops.first() {
                Some(change) => change.to_string().replace("->", "→"),
                None => format!(
                    "{} → {} RAM blocks",
                    advice.effect.area_before.ram_blocks, advice.effect.area_after.ram_blocks
                ),
            };
            html! {
                (self.link(&advice.place)) ": " (sentence(&advice.title)) " "
                a.badge.good href={ "#advice-" (at) } { "tried: " (effect) }
                @if let Some(caveat) = advice.caveat { span.caveat { (caveat) } }
            }
        };
        let (faster, smaller): (Vec<_>, Vec<_>) =
            tried.iter().partition(|((_, advice), _)| !advice.effect.loops.is_empty());
        changes.extend(faster.into_iter().map(proven));
        for (_, row) in loops.iter().filter(|(_, row)| tried.iter().all(|((_, advice), _)| advice.place != row.place)) {
            changes
                .extend(row.limit.iter().map(|limit| html! { (self.link(&row.place)) ": " (sentence(&limit.cure)) }));
        }
        if let Some(row) = self.fullest_bank(None) {
            let cure = "Move fewer bytes: use narrower types, or keep on the chip what is used again. More unrolling will not help.";
            changes.push(html! { (self.link(&row.place)) ": " (cure) });
        }
        changes.extend(smaller.into_iter().map(proven));
        html! {
            @if changes.is_empty() { (nothing("None that Sluice can see.")) }
            ol { @for change in changes.iter().take(CHANGES) { li { (change) } } }
        }
    }

    fn lasting_state(&self) -> Markup {
        let memories = self.distinct_memories();
        let lasting: Vec<_> = memories.iter().enumerate().filter(|(_, (row, _))| row.kind == LASTING).collect();
        html! { @if !lasting.is_empty() {
            h2 { "State that lasts between launches" }
            ul { @for (at, (row, _)) in lasting.iter().take(LASTING_SHOWN) { li {
                a href={ "#memory-" (at) } { code { (row.name) } } ", " (self.link(&row.place)) ": "
                @if row.banks > 1 { (row.banks) " banks of " } (built_from(&row.implementation))
            } } }
            @if lasting.len() > LASTING_SHOWN { p { a href="#memories" { "All " (lasting.len()) " variables" } } }
        } }
    }

    fn ram_users(&self) -> Markup {
        let (total, mut users) = (self.report.area.ram_blocks, merged_storage(&self.report.storage));
        let in_arrays = self.report.memories.iter().map(|memory| memory.ram_blocks).sum::<u64>().min(total);
        users.retain(|(row, _)| row.ram_blocks > 0);
        html! { @if total > 0 {
            h2 { "Who uses the " (counted(total, "RAM block")) }
            p {
                a href="#memories" { "Your arrays" } " take " (count(in_arrays)) ". "
                a href="#ledger" { "Queues, delay lines and buffers" } " take " (count(total - in_arrays)) "."
                @if users.len() > RAM_USERS { " The largest:" }
            }
            (self.storage_table(&users[..users.len().min(RAM_USERS)], false))
        } }
    }
}
