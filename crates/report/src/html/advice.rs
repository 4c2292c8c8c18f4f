//! The edits that were tried.

use super::Page;
use super::widgets::*;
use crate::{Advice, Edit};
use maud::{Markup, html};

impl Page<'_> {
    pub(super) fn advice(&self) -> Markup {
        html! {
            h2 { "Advice that was tried" }
            @match self.report.advice.as_deref() {
                None => (nothing("Build with `--advise`. Sluice then compiles each pragma, attribute and option that might help, and shows those that did.")),
                Some([]) => (nothing("No pragma, attribute or option that was tried improved this design.")),
                Some(tried) => {
                    p { "Each edit was compiled by itself. Its effect is on the estimates." }
                    @for (at, advice) in tried.iter().enumerate() { (self.card(at, advice)) }
                }
            }
        }
    }

    fn card(&self, at: usize, advice: &Advice) -> Markup {
        let tone = |is_worse: bool| if is_worse { "badge bad" } else { "badge good" };
        html! {
            article.card id={ "advice-" (at) } data-at=[self.anchor(&advice.place)] data-what=(advice.title.replace('`', "")) {
                h3 { (self.link(&advice.place)) ": " (prose(&advice.title)) }
                div.diff {
                    div.origin { @match &advice.edit { Edit::Option(_) => "Build options", Edit::Line { at, .. } => (self.link(at)) } }
                    @for (sign, line) in advice.edit.diff() { pre.good[sign == '+'].bad[sign == '-'] { (sign) " " (line) } }
                }
                @if let Some(caveat) = advice.caveat { p.caveat { (caveat) } }
                p {
                    @for change in &advice.effect.loops {
                        span class=(tone(change.is_worse())) { (self.link(&change.place)) ": " (change.to_string().replace("->", "→")) } " "
                    }
                    @for (label, before, after) in advice.effect.resources() {
                        span class=(tone(after > before)) { (label) " " (count(before)) " → " (count(after)) } " "
                    }
                }
            }
        }
    }
}
