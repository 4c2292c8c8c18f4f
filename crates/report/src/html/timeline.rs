//! The launches of a profiled run, and where their cycles went.

use super::Page;
use super::widgets::*;
use crate::profile::{Access, Launch, percent};
use crate::{Place, profile};
use maud::{Markup, html};

/// A host may launch without end, so the page draws and explains only so many.
const MOST_BARS: usize = 2000;
const MOST_CARDS: usize = 24;
const LEAST_PERCENT: f64 = 0.5;
const MOST_TICKS: u64 = 7;

/// Round numbers below `end`, few enough for their labels to fit.
fn ticks(end: u64) -> impl Iterator<Item = u64> {
    let mut steps = (0..19).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)));
    let step = steps.find(|&step| step >= end.div_ceil(MOST_TICKS)).unwrap_or(end);
    // The last label needs room to its right.
    (0..end - end / 8).step_by(step as usize)
}

impl<'a> Page<'a> {
    pub(super) fn launches(&self) -> &'a [Launch] {
        self.profile.map_or(&[], |profile| &profile.launches)
    }

    /// The longest launch of each kernel speaks for it in the other views.
    pub(super) fn longest_launch(&self, kernel: &str) -> Option<(usize, &'a Launch)> {
        self.launches()
            .iter()
            .enumerate()
            .filter(|(_, launch)| stem(&launch.kernel) == stem(kernel))
            .max_by_key(|(_, launch)| launch.cycles)
    }

    /// Of each access and channel call in those launches.
    pub(super) fn stall_percentages(&self) -> impl Iterator<Item = (&'a Place, &'a str, f64)> {
        let launches = self.report.kernels.iter().filter_map(|kernel| self.longest_launch(&kernel.name));
        launches.flat_map(|(_, launch)| {
            let accesses = launch.accesses.iter().map(|row| (&row.place, &*row.buffer, row.stall_pct));
            accesses.chain(launch.channels.iter().map(|row| (&row.place, stem(&row.name), row.stall_pct)))
        })
    }

    pub(super) fn timeline(&self) -> Markup {
        let launches = self.launches();
        if launches.is_empty() {
            let how = "No run has been added. Run with `--profile FILE`, then `sluice report DIR --profile FILE`, and reload.";
            return html! { h2 { "Timeline" } (nothing(how)) };
        }
        let mut explained: Vec<usize> = (0..launches.len().min(MOST_CARDS)).collect();
        explained.extend(self.report.kernels.iter().filter_map(|kernel| Some(self.longest_launch(&kernel.name)?.0)));
        explained.sort_unstable();
        explained.dedup();
        let drawn = &launches[..launches.len().min(MOST_BARS)];
        let end = drawn.iter().map(|launch| launch.start_cycle + launch.cycles).max().unwrap_or(1);
        let span =
            |start: u64, cycles: u64| format!("left:{:.2}%;width:{:.2}%", percent(start, end), percent(cycles, end));
        html! {
            h2 { "Timeline" }
            p {
                "Cycles are those of the simulator and its model of the memory."
                @if drawn.len() < launches.len() { " The first " (count(MOST_BARS as u64)) " of " (count(launches.len() as u64)) " launches are drawn." }
                @if explained.len() < launches.len() { " The first " (MOST_CARDS) " and each kernel's longest are explained." }
            }
            div.chart style="--label:130px" {
                div.bars.axis { span { "Cycle" } div { @for at in ticks(end) { b style=(span(at, 0)) { (count(at)) } } } }
                @for (first, _) in tally(drawn, |launch| launch.kernel.clone()) {
                    div class={ "bars " (self.kernel_colour(stem(&first.kernel))) } {
                        span { (first.kernel) }
                        div { @for (at, launch) in drawn.iter().enumerate().filter(|(_, launch)| launch.kernel == first.kernel) {
                            a href=[explained.contains(&at).then(|| format!("#launch-{at}"))] style=(span(launch.start_cycle, launch.cycles))
                                title={ (launch.kernel) ": " (counted(launch.cycles, "cycle")) } {}
                        } }
                    }
                }
            }
            @for at in explained { (self.launch(at, &launches[at])) }
        }
    }

    fn launch(&self, at: usize, launch: &Launch) -> Markup {
        let share = |cycles: u64| {
            let share = percent(cycles, launch.cycles);
            html! { td.number { (format!("{share:.1}%")) } td { (meter(share / 100.0)) } }
        };
        let stalls = launch.stalls.iter().filter(|stall| percent(stall.cycles, launch.cycles) >= LEAST_PERCENT).map(|stall| {
            let cells = html! { td { (stall.cause.label()) " " code { (stall.subject) } } td { (self.link(&stall.place)) } (share(stall.cycles)) };
            self.row(&stall.place, &format!("{} of launch {}: {}", counted(stall.cycles, "stalled cycle"), at + 1, stall.cause.label()), cells)
        });
        let working = html! { tr.good { td { "working" } td {} (share(launch.working_cycles)) } };
        // The element that stalls most speaks for an array of channels.
        let mut calls: Vec<_> = launch.channels.iter().collect();
        calls.sort_by(|a, b| a.place.cmp(&b.place).then(b.stall_pct.total_cmp(&a.stall_pct)));
        let calls = tally(calls, |&row| (&row.place, &row.kind, stem(&row.name)));
        let microseconds = launch.cycles as f64 / launch.clock_mhz;
        html! {
            article.card id={ "launch-" (at) } {
                h3 { "Launch " (at + 1) ", " (launch.kernel) ": " (counted(launch.cycles, "cycle")) ", " (format!("{microseconds:.1}")) " µs" }
                p { (prose(&launch.verdict.text)) " " (prose(&launch.verdict.advice)) }
                (table(&["Cycles spent", "Source", "#Share", "Of the launch"], [working].into_iter().chain(stalls)))
                @if !launch.accesses.is_empty() {
                    (table(&["Access", "Source", "#Stall", "#Occupancy", "#MB/s", "#Efficiency", "#Burst", "Main cause"], launch.accesses.iter().map(|row| self.measured_access(row))))
                }
                @if !launch.channels.is_empty() {
                    (table(&["Channel call", "Source", "#Stall", "#Mean fill", "#Most", "#Depth"], calls.iter().map(|&(row, number)| self.measured_call(row, number))))
                }
            }
        }
    }

    fn measured_access(&self, row: &Access) -> Markup {
        let main = row
            .stall_cycles_by_cause
            .iter()
            .max_by_key(|(_, cycles)| **cycles)
            .filter(|_| row.stall_pct >= LEAST_PERCENT);
        html! { tr {
            td.tight { (row.kind) " " code { (row.buffer) } } td { (self.link(&row.place)) } (stall_cell(row.stall_pct))
            td.number { (format!("{:.1}%", row.occupancy_pct)) } (number_cell(row.bandwidth_mb_s.round() as u64))
            td.number { (format!("{:.1}%", row.efficiency_pct)) } td.number { (format!("{:.1}", row.burst_size)) }
            td { @if let Some((cause, _)) = main { (cause.label()) } }
        } }
    }

    fn measured_call(&self, row: &profile::Channel, number: u64) -> Markup {
        html! { tr {
            td.tight { (row.kind) " " code { (row.name) } @if number > 1 { " " small { "the worst of " (count(number)) } } }
            td { (self.link(&row.place)) } (stall_cell(row.stall_pct))
            td.number { (format!("{:.1}", row.mean_fill)) } (number_cell(row.max_fill)) (number_cell(row.depth))
        } }
    }
}

fn stall_cell(percent: f64) -> Markup {
    html! { td.number { span class={ "badge " (heat(percent)) } { (format!("{percent:.1}%")) } } }
}
