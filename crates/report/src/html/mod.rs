//! `report.html`: one file that opens offline. All of it is written here, where `maud` escapes the user's text; the
//! script only switches views, follows links and sorts.

mod advice;
mod area;
mod floorplan;
mod graph;
mod highlight;
mod layout;
mod loops;
mod memories;
mod schedule;
mod source;
mod summary;
mod system;
mod timeline;
mod widgets;

use crate::*;
use maud::{DOCTYPE, Markup, PreEscaped, html};

/// Nothing is fetched, whatever the page holds.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

/// A build, with what has been measured of it.
pub struct Page<'a> {
    pub report: &'a Report,
    pub synthesis: Option<&'a Synthesis>,
    pub profile: Option<&'a profile::Profile>,
}

impl<'a> Page<'a> {
    pub fn of(report: &'a Report) -> Self {
        Self { report, synthesis: None, profile: None }
    }

    pub fn to_html(&self) -> String {
        let report = self.report;
        let views: [(&str, Markup); 10] = [
            ("Summary", self.summary()),
            ("Source", html! {}),
            ("Loops", self.loops()),
            ("Area", self.area()),
            ("Memories", self.memories()),
            ("System", self.system()),
            ("Schedule", self.schedules()),
            ("Timeline", self.timeline()),
            ("Floorplan", self.floorplan()),
            ("Advice", self.advice()),
        ];
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    link rel="icon" href="data:,";
                    title { (report.name) " - Sluice report" }
                    style { (PreEscaped(include_str!("../../web/page.css"))) }
                }
                body {
                    header {
                        h1 { (report.name) }
                        nav aria-label="Views" {
                            @for (at, (name, _)) in views.iter().enumerate() {
                                a href={ "#" (name.to_lowercase()) } title={ "Key " ((at + 1) % 10) } { (name) }
                            }
                        }
                        button #theme type="button" { "Light / dark" }
                    }
                    main {
                        @for (name, content) in views {
                            section.view id=(name.to_lowercase()) aria-label=(name) tabindex="-1" hidden[name != "Summary"] { (content) }
                        }
                        (self.source())
                    }
                    script { (PreEscaped(include_str!("../../web/page.js"))) }
                }
            }
        };
        page.into_string()
    }

    /// The id of a line in the source pane, if the pane has it.
    fn anchor(&self, place: &Place) -> Option<String> {
        let file = self.report.sources.iter().position(|file| file.name == place.file && !file.text.is_empty())?;
        (place.line > 0).then(|| format!("f{file}-{}", place.line))
    }

    fn href(&self, place: &Place) -> Option<String> {
        self.anchor(place).map(|anchor| format!("#{anchor}"))
    }

    fn link(&self, place: &Place) -> Markup {
        html! {
            @if place.line > 0 { a.place href=[self.href(place)] title=(place) { (self.short(place)) } }
        }
    }

    /// The file is named only where there are several.
    fn short(&self, place: &Place) -> String {
        match self.report.sources.iter().any(|file| file.name != place.file) {
            true => format!("{}:{}", widgets::file_name(&place.file), place.line),
            false => format!("line {}", place.line),
        }
    }

    /// A table row that its source line links back to, under the words `what`.
    fn row(&self, place: &Place, what: &str, cells: Markup) -> Markup {
        html! { tr data-at=[self.anchor(place)] data-what=(what) { (cells) } }
    }
}
