//! Where the router put each compute unit, and the slowest path.

use super::Page;
use super::widgets::*;
use crate::{Placement, Synthesis};
use maud::{Markup, html};

impl Page<'_> {
    pub(super) fn floorplan(&self) -> Markup {
        let Some((synthesis, fmax)) = self.synthesis.and_then(|synthesis| Some((synthesis, synthesis.fmax_mhz?)))
        else {
            return html! { h2 { "Floorplan" } (nothing("This build has not been routed. Run `sluice synth DIR --route`, then reload.")) };
        };
        let steps = synthesis.critical_path.iter().zip(1u32..).map(|(step, number)| {
            let cells = html! {
                (number_cell(number)) td { (self.link(&step.place)) }
                td { code { (self.report.line_text(&step.place).unwrap_or_default().trim()) } br; small { (step.what) } }
                td.number { (format!("{:.2}", step.delay_ns)) } td.tight { (step.x) ", " (step.y) }
            };
            self.row(&step.place, &format!("Step {number} of the slowest path"), cells)
        });
        html! {
            h2 { "Floorplan" }
            p { "Routed at " b { (format!("{fmax:.1}")) " MHz" } ". Each colour is a compute unit, and the red dots are the steps of the slowest path." }
            (self.chip(synthesis))
            h2 { "The slowest path" }
            (table(&["#Step", "Source", "Through", "#ns", "Tile"], steps))
        }
    }

    fn chip(&self, synthesis: &Synthesis) -> Markup {
        let tiles = || synthesis.placement.iter().flat_map(|unit| &unit.tiles).map(|tile| [tile[0], tile[1]]);
        let points = || tiles().chain(synthesis.critical_path.iter().map(|step| [step.x, step.y]));
        let least = [0, 1].map(|axis| points().map(|point| point[axis]).min().unwrap_or(0).saturating_sub(3));
        let size = [0, 1].map(|axis| points().map(|point| point[axis]).max().unwrap_or(0) + 4 - least[axis]);
        let path: String = synthesis.critical_path.iter().map(|step| format!("{}.5,{}.5 ", step.x, step.y)).collect();
        let letter = f64::from(size[0].max(size[1] * 3 / 2)) / 60.0;
        html! {
            svg.chip viewBox={ (least[0]) " " (least[1]) " " (size[0]) " " (size[1]) } role="group" aria-label="Placed cells" {
                @for (at, unit) in synthesis.placement.iter().enumerate() {
                    @let kernel = self.report.kernels.iter().find(|kernel| kernel.name == unit.kernel);
                    a class=(colour(at)) href=[kernel.and_then(|kernel| self.href(&kernel.place))] {
                        title { (unit.kernel) " " (self.unit_label(unit)) }
                        path d=(unit.tiles.iter().map(|[x, y, _]| format!("M{x} {y}h.9v.9h-.9z")).collect::<String>()) {}
                    }
                }
                polyline points=(path) {}
                @for step in &synthesis.critical_path { circle cx={ (step.x) ".5" } cy={ (step.y) ".5" } r=(letter / 2.0) {} }
                @for unit in &synthesis.placement {
                    text x=(unit.x) y=(unit.y) font-size=(letter) stroke-width=(letter / 4.0) { (self.unit_label(unit)) }
                }
            }
        }
    }

    /// The kernel's name if it has one compute unit, and else the unit's id.
    fn unit_label(&self, unit: &Placement) -> String {
        match unit.compute_id {
            _ if self.report.kernels.iter().any(|kernel| kernel.name == unit.kernel && kernel.compute_units == 1) => {
                unit.kernel.clone()
            }
            [x, y, 0] => format!("{x},{y}"),
            [x, y, z] => format!("{x},{y},{z}"),
        }
    }
}
