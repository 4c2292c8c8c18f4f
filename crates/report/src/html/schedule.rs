//! Each loop's operations, cycle by cycle.

use super::Page;
use super::widgets::*;
use crate::Schedule;
use maud::{Markup, html};
use std::collections::BTreeSet;

/// A longer stretch in which nothing starts or ends is drawn as one column.
const LONGEST_GAP: u64 = 6;
const MOST_LABELS: usize = 16;

/// The cycle at which each column starts.
fn columns(schedule: &Schedule) -> Vec<u64> {
    let events: BTreeSet<u64> = schedule.operations.iter().flat_map(|row| row.spans.concat()).chain([0]).collect();
    let mut columns: Vec<u64> = Vec::new();
    for event in events {
        let next = columns.last().map_or(0, |last| last + 1);
        columns.extend(if event - next > LONGEST_GAP { next..next + 1 } else { next..event });
        columns.push(event);
    }
    columns
}

impl Page<'_> {
    pub(super) fn schedules(&self) -> Markup {
        let schedules = &self.report.schedules;
        html! {
            h2 { "Schedule" }
            p { "One iteration, when nothing stalls. A hatched column stands for many cycles of waiting." }
            @for (at, schedule) in schedules.iter().enumerate() {
                @let subject = if schedule.depth == 0 { "outside its loops" } else { "loop" };
                details.card id={ "schedule-" (at) } open[schedule.depth > 0 && at < 12 || schedules.len() == 1] {
                    summary data-at=[self.anchor(&schedule.place)] data-what="Its operations, cycle by cycle" {
                        b { (schedule.kernel) } ", " (subject) ", " (self.link(&schedule.place))
                    }
                    (self.chart(schedule))
                }
            }
        }
    }

    fn chart(&self, schedule: &Schedule) -> Markup {
        let columns = columns(schedule);
        let column = |cycle: u64| columns.partition_point(|&start| start < cycle);
        let span = |from: usize, to: usize| {
            let percent = |columns_in: usize| 100.0 * columns_in as f64 / columns.len().max(MOST_LABELS) as f64;
            format!("left:{:.2}%;width:{:.2}%", percent(from), percent(to - from))
        };
        let is_gap = |at: usize| columns.get(at + 1).is_some_and(|&next| next > columns[at] + 1);
        let step = columns.len().div_ceil(MOST_LABELS);
        html! {
            div.chart {
                div.bars.axis {
                    span { "Cycle" }
                    div { @for at in (0..columns.len()).step_by(step).filter(|&at| !is_gap(at)) { b style=(span(at, at + 1)) { (columns[at]) } } }
                }
                @for row in &schedule.operations {
                    @let what = if row.count > 1 { format!("{} × {}", count(row.count), row.what) } else { row.what.clone() };
                    div.bars data-at=[self.anchor(&row.place)] data-what=(what.replace('`', "")) {
                        span { (self.link(&row.place)) @if row.place.line > 0 { ": " } (prose(&what)) }
                        div { @for &[start, end] in &row.spans {
                            i style=(span(column(start), column(end).max(column(start) + 1))) title={ "Starts in cycle " (start) ", ready in " (end) } {}
                        } }
                    }
                }
                div.gaps { @for at in (0..columns.len()).filter(|&at| is_gap(at)) { i style=(span(at, at + 1)) {} } }
            }
        }
    }
}
