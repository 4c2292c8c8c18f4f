//! Each loop's II, and the cycle that sets it.

use super::Page;
use super::widgets::*;
use crate::{Loop, Step};
use maud::{Markup, html};

/// The height of a line of the drawn cycle, as in the style sheet.
const ROW: usize = 42;
const GUTTER: usize = 56;

impl<'a> Page<'a> {
    /// One row for all the compute units that build a loop alike.
    pub(super) fn distinct_loops(&self) -> Vec<&'a Loop> {
        let rows = tally(&self.report.loops, |&row| (stem(&row.kernel), &row.place, &row.kind, row.ii));
        rows.into_iter().map(|(row, _)| row).collect()
    }

    pub(super) fn loops(&self) -> Markup {
        let loops = self.distinct_loops();
        html! {
            h2 { "Loops" }
            @if loops.is_empty() { (nothing("This design has no loops.")) } @else {
                (table(
                    &["Kernel", "Source", "Built as", "#II", "#Latency", "#In flight", "Notes"],
                    loops.iter().enumerate().map(|(at, row)| self.loop_row(at, row)),
                ))
                p { small { "A loop starts an iteration every II cycles. Its latency is the cycles that one takes, so several are in flight." } }
            }
            @for (at, row) in loops.iter().enumerate() { @if let (Some(limit), Some(ii)) = (&row.limit, row.ii) {
                @let lines = limit.cycle.iter().filter_map(|step| self.anchor(&step.place));
                article.card id={ "limit-" (at) } data-at=(lines.collect::<Vec<_>>().join(" ")) data-what={ "Part of what holds a loop at II " (ii) } {
                    h3 { "Why the loop at " (self.link(&row.place)) " has II " (ii) }
                    p { (sentence(limit)) }
                    (self.cycle(&limit.cycle))
                    p { b { "Cure. " } (sentence(&limit.cure)) }
                }
            } }
        }
    }

    fn loop_row(&self, at: usize, row: &Loop) -> Markup {
        let is_its = |schedule: &&crate::Schedule| {
            schedule.depth > 0 && schedule.place == row.place && schedule.kernel == stem(&row.kernel)
        };
        let schedule = self.report.schedules.iter().enumerate().find(|(_, schedule)| is_its(schedule));
        let indent = schedule.map_or(0, |(_, schedule)| schedule.depth - 1);
        // An outer loop's iterations wait for its inner loops, so its II says nothing of how many overlap.
        let is_innermost = schedule
            .is_some_and(|(at, own)| self.report.schedules.get(at + 1).is_none_or(|next| next.depth <= own.depth));
        let cells = html! {
            td { (stem(&row.kernel)) }
            td.tight style={ "padding-left:" (6 + 10 * indent) "px" } { (self.link(&row.place)) }
            td.tight { (row.kind) }
            td.number { @if let Some(ii) = row.ii { (ii_badge(ii)) } }
            td.number { @if let Some(latency) = row.latency { a href=[schedule.map(|(at, _)| format!("#schedule-{at}"))] { (count(latency)) } } }
            td.number { @if let (Some(ii), Some(latency), true) = (row.ii, row.latency, is_innermost) { (count(latency.div_ceil(ii).max(1))) } }
            td {
                @if let Some(limit) = &row.limit { a href={ "#limit-" (at) } { (sentence(limit)) } " " }
                @for note in &row.notes { small { (sentence(note)) " " } }
            }
        };
        self.row(&row.place, &row.ii.map_or("A fully unrolled loop".into(), |ii| format!("A loop at II {ii}")), cells)
    }

    /// The cycle's lines in source order, joined by arrows in the order in which they act.
    fn cycle(&self, steps: &[Step]) -> Markup {
        let mut places: Vec<_> = steps.iter().map(|step| &step.place).collect();
        places.sort();
        places.dedup();
        let mut visits: Vec<usize> =
            steps.iter().map(|step| places.partition_point(|&place| *place < step.place)).collect();
        visits.dedup();
        let arrow = |from: usize, to: usize, goes_back: bool| {
            let (leaves, arrives, bulge) = (from * ROW + 30, to * ROW + 12, if goes_back { 0 } else { GUTTER / 2 });
            html! {
                path.back[goes_back] d={ "M" (GUTTER - 6) " " (leaves) "C" (bulge) " " (leaves) " " (bulge) " " (arrives) " " (GUTTER - 12) " " (arrives) } {}
                path.tip d={ "M" (GUTTER - 5) " " (arrives) "l-8 -4v8z" } {}
            }
        };
        html! { @if let (Some(&first), Some(&last)) = (visits.first(), visits.last()) {
            div.cycle {
                svg width=(GUTTER) height=(places.len() * ROW) role="img" aria-label="The dashed arrow goes to the next iteration" {
                    title { "The dashed arrow goes to the next iteration" }
                    @for pair in visits.windows(2) { (arrow(pair[0], pair[1], false)) }
                    (arrow(last, first, true))
                }
                div { @for &place in &places {
                    @let words = steps.iter().filter(|step| step.place == *place).map(Step::to_string).collect::<Vec<_>>().join(" → ");
                    div {
                        span { (self.link(place)) " " code { (self.report.line_text(place).unwrap_or_default().trim()) } }
                        small title=(words) { (prose(&words)) }
                    }
                } }
            }
        } }
    }
}

pub fn ii_badge(ii: u64) -> Markup {
    html! { span.badge.good[ii == 1].bad[ii > 1] { (count(ii)) } }
}
