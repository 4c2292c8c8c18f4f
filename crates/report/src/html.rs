//! `report.html`: one file that opens offline.

use crate::*;
use maud::{DOCTYPE, Markup, PreEscaped, html};

const STYLE: &str = ":root{color-scheme:light dark}body{font:15px system-ui;margin:2rem auto;max-width:70rem}\
    table{border-collapse:collapse}td,th{padding:.2rem .8rem;text-align:left;border-bottom:1px solid #8884}";

fn table<const N: usize>(title: &str, headings: [&str; N], rows: impl Iterator<Item = [String; N]>) -> Markup {
    html! {
        h2 { (title) }
        table {
            tr { @for heading in headings { th { (heading) } } }
            @for row in rows { tr { @for cell in row { td { (cell) } } } }
        }
    }
}

macro_rules! cells {
    ($($cell:expr),*) => { [$($cell.to_string()),*] };
}

impl Report {
    pub fn to_html(&self, synthesis: Option<&Synthesis>) -> String {
        let measured =
            |row: usize| synthesis.map_or(String::new(), |synthesis| synthesis.area.rows()[row].1.to_string());
        let area = (0..5).map(|row| {
            cells![self.area.rows()[row].0, self.area.rows()[row].1, measured(row), self.capacity.rows()[row].1]
        });
        let loops = self.loops.iter().map(|row| {
            cells![
                row.kernel,
                row.place,
                row.kind,
                row.ii.map_or(String::new(), |ii| ii.to_string()),
                row.limit.as_ref().map_or(String::new(), Limit::to_string)
            ]
        });
        let memories = self
            .memories
            .iter()
            .map(|row| cells![row.name, row.place, row.implementation, row.banks, row.replicates, row.ram_blocks]);
        let accesses =
            self.accesses.iter().map(|row| cells![row.buffer, row.place, row.kind, row.width_bits, row.unit]);
        let storage = self
            .storage
            .iter()
            .map(|row| cells![row.purpose, row.place, row.implementation, row.width, row.depth, row.ram_blocks]);
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head { meta charset="utf-8"; title { (self.name) " - Sluice report" } style { (PreEscaped(STYLE)) } }
                body {
                    h1 { (self.name) }
                    p { "Scheduled for " (self.clock_mhz) " MHz on " (self.board) " (" (self.device) ")." }
                    @if let Some(fmax) = synthesis.and_then(|synthesis| synthesis.fmax_mhz) { p { "Routed at " (format!("{fmax:.1}")) " MHz." } }
                    (table("Area", ["Resource", "Estimated", "Synthesised", "Device"], area))
                    (table("Loops", ["Kernel", "Line", "Built as", "II", "Limit"], loops))
                    (table("On-chip memories", ["Name", "Line", "Built from", "Banks", "Replicates", "Blocks"], memories))
                    (table("Global accesses", ["Buffer", "Line", "Kind", "Bits", "Unit"], accesses))
                    (table("Storage ledger", ["Holds", "Line", "Built from", "Width", "Depth", "Blocks"], storage))
                }
            }
        };
        page.into_string()
    }
}
