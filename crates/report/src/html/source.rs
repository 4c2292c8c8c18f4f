//! The source pane, with II, area and stalls in its margin.

use super::widgets::*;
use super::{Page, highlight};
use maud::{Markup, html};
use std::collections::HashMap;

#[derive(Clone, Copy, Default)]
struct Margin {
    ii: Option<u64>,
    is_unrolled: bool,
    is_limiting: bool,
    amounts: [f64; 5],
    stall_pct: Option<f64>,
}

impl Page<'_> {
    fn margins(&self) -> HashMap<(&str, u32), Margin> {
        let mut margins = HashMap::<_, Margin>::new();
        for row in &self.report.loops {
            let margin = margins.entry((&*row.place.file, row.place.line)).or_default();
            (margin.ii, margin.is_unrolled) = (margin.ii.max(row.ii), row.ii.is_none());
            for &line in row.limit.iter().flat_map(|limit| &limit.lines) {
                margins.entry((&row.place.file, line)).or_default().is_limiting = true;
            }
        }
        for row in &self.report.uses {
            let margin = margins.entry((&row.place.file, row.place.line)).or_default();
            margin.amounts.iter_mut().zip(row.amounts).for_each(|(sum, amount)| *sum += amount);
        }
        for (place, _, percent) in self.stall_percentages() {
            let margin = margins.entry((&place.file, place.line)).or_default();
            margin.stall_pct = Some(margin.stall_pct.unwrap_or(0.0).max(percent));
        }
        margins
    }

    pub(super) fn source(&self) -> Markup {
        let (margins, has_stalls) = (self.margins(), self.profile.is_some());
        let files = self.report.sources.iter().enumerate().filter(|(_, file)| !file.text.is_empty());
        html! {
            aside #pane.has-stalls[has_stalls] aria-label="Source" {
                div #files { @for (index, file) in files {
                    div.file {
                        div.line.heading {
                            b.wide { "LUTs" } b.wide { "Regs" } b { "RAM" } b { "DSP" } @if has_stalls { b { "Stall" } } b { "II" }
                            h2 title=(file.name) { (file_name(&file.name)) }
                        }
                        @for (code, line) in highlight::lines(&file.text).into_iter().zip(1..) {
                            @let margin = margins.get(&(&file.name, line)).copied();
                            @let id = format!("f{index}-{line}");
                            div.line.limiting[margin.is_some_and(|margin| margin.is_limiting)] id=(id) {
                                @if let Some(margin) = margin { (margin.render(has_stalls)) }
                                a href={ "#" (id) } tabindex=[margin.is_none().then_some(-1)] { (line) }
                                code { (code) }
                            }
                        }
                    }
                } }
                div #became aria-live="polite" { p.nothing { "Choose a line to see what it became." } }
            }
        }
    }
}

impl Margin {
    fn render(&self, has_stalls: bool) -> Markup {
        let [luts, registers, ram_blocks, _, dsps] = self.amounts;
        html! {
            b.wide { (amount(luts.round())) } b.wide { (amount(registers)) } b { (amount(ram_blocks)) } b { (amount(dsps)) }
            @if has_stalls { b class=[self.stall_pct.map(heat)] { @if let Some(percent) = self.stall_pct { (percent.round()) "%" } } }
            @match self.ii {
                Some(ii) => b class=(if ii > 1 { "bad" } else { "good" }) { (ii) },
                None if self.is_unrolled => b title="Fully unrolled" { "∥" },
                None => b {},
            }
        }
    }
}
