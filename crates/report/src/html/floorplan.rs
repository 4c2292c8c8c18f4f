//! Where each compute unit is meant to go, where the router put it, and the slowest path.

use super::Page;
use super::widgets::*;
use crate::{Link, Region, Synthesis};
use maud::{Markup, html};

/// Past this many units, their labels would hide each other.
const MOST_LABELS: usize = 100;

impl Page<'_> {
    fn routed(&self) -> Option<(&Synthesis, f64)> {
        self.synthesis.and_then(|synthesis| Some((synthesis, synthesis.fmax_mhz?)))
    }

    pub(super) fn floorplan(&self) -> Markup {
        let Some((synthesis, fmax)) = self.routed() else {
            let advice = match self.report.device.starts_with("ECP5") {
                true => "Run `sluice synth DIR --route`, then reload.",
                false => {
                    "No open tool routes this device: build with `--board ecp5-ddr`, and run `sluice synth DIR --route`."
                }
            };
            return html! {
                h2 { "Floorplan" }
                @if let Some(neighbours) = self.neighbours() {
                    p { (neighbours) } (self.chip(&self.report.regions, &Synthesis::default()))
                }
                (nothing(&format!("This build has not been routed. {advice}")))
            };
        };
        let steps = synthesis.critical_path.iter().zip(1u32..).map(|(step, number)| {
            // The Verilog names files without their folders.
            let mut place = step.place.clone();
            self.report.adopt(&mut place);
            let cells = html! {
                (number_cell(number)) td { (self.link(&place)) }
                td { @if let Some(text) = self.report.line_text(&place) { code { (text.trim()) } br; } small { (step.what) } }
                td.number { (format!("{:.2}", step.delay_ns)) } td.tight { (step.x) ", " (step.y) }
            };
            self.row(&place, &format!("Step {number} of the slowest path"), cells)
        });
        html! {
            h2 { "Floorplan" }
            p { "Routed at " b { (format!("{fmax:.1}")) " MHz" } ". " @if let Some(neighbours) = self.neighbours() { (neighbours) } }
            (self.chip(if synthesis.uses_regions { &self.report.regions } else { &[] }, synthesis))
            p { small { "Each colour is a compute unit. Thin lines are channels, and the red line is the slowest path." } }
            h2 { "The slowest path" }
            (table(&["#Step", "Source", "Through", "#ns", "Tile"], steps))
            @if !synthesis.links.is_empty() { h2 { "Tiles between the ends of each channel" } (self.link_table(&synthesis.links)) }
        }
    }

    /// How near to each other the units of an array are, if there is an array.
    pub(super) fn neighbours(&self) -> Option<Markup> {
        let regions: Vec<_> = self.report.regions.iter().filter(|region| !region.kernel.is_empty()).collect();
        if let Some(measured) = self.synthesis.and_then(Synthesis::links_summary) {
            return Some(prose(measured));
        }
        let Region { width, height, .. } = regions.first()?;
        let units = counted(regions.len() as u64, "compute unit");
        Some(
            html! { (units) " have regions of " (width) " × " (height) " tiles, laid out so that channels join neighbours." },
        )
    }

    fn link_table(&self, links: &[Link]) -> Markup {
        let rows = tally(links, |&link| stem(&link.channel)).into_iter().map(|(first, number)| {
            let name = stem(&first.channel);
            let lengths = || links.iter().filter(|link| stem(&link.channel) == name).map(|link| link.tiles);
            let longest = lengths().fold(0.0, f64::max);
            let cells = html! {
                td { code { (name) } } td { (self.link(&first.place)) } (number_cell(number))
                @for tiles in [lengths().sum::<f64>() / number as f64, longest] { td.number { (format!("{tiles:.1}")) } }
            };
            self.row(&first.place, &format!("Links of up to {longest:.1} tiles"), cells)
        });
        table(&["Channel", "Source", "#Number", "#Mean", "#Longest"], rows)
    }

    fn chip(&self, regions: &[Region], synthesis: &Synthesis) -> Markup {
        let tiles = || synthesis.placement.iter().flat_map(|unit| &unit.tiles).map(|tile| [tile[0], tile[1]]);
        let corners = || regions.iter().flat_map(|at| [[at.x, at.y], [at.x + at.width - 1, at.y + at.height - 1]]);
        let points = || tiles().chain(corners()).chain(synthesis.critical_path.iter().map(|step| [step.x, step.y]));
        let least = [0, 1].map(|axis| points().map(|point| point[axis]).min().unwrap_or(0).saturating_sub(2));
        let size = [0, 1].map(|axis| points().map(|point| point[axis]).max().unwrap_or(0) + 3 - least[axis]);
        let path: String = synthesis.critical_path.iter().map(|step| format!("{}.5,{}.5 ", step.x, step.y)).collect();
        let letter = f64::from(size[0].max(size[1] * 3 / 2)) / 60.0;
        let centre =
            |unit: usize| synthesis.placement.get(unit).map(|unit| format!("{:.1} {:.1}", unit.x + 0.5, unit.y + 0.5));
        let links =
            synthesis.links.iter().filter_map(|link| Some(format!("M{}L{}", centre(link.from)?, centre(link.to)?)));

        let planned = regions.iter().filter(|_| synthesis.placement.is_empty()).map(|at| {
            let middle =
                [(at.x, at.width), (at.y, at.height)].map(|(first, tiles)| f64::from(first) + f64::from(tiles) / 2.0);
            (self.unit_label(&at.kernel, at.compute_id), middle)
        });
        let placed =
            synthesis.placement.iter().map(|at| (self.unit_label(&at.kernel, at.compute_id), [at.x + 0.5, at.y + 0.5]));
        let labels: Vec<_> = planned.chain(placed).collect();
        let kernel = |name: &str| self.report.kernels.iter().position(|kernel| kernel.name == name);
        let href = |name: &str| self.href(&self.report.kernels[kernel(name)?].place);
        html! {
            svg.chip viewBox={ (least[0]) " " (least[1]) " " (size[0]) " " (size[1]) } role="group" aria-label="The chip" {
                @for (first, _) in tally(regions, |&region| &region.kernel) {
                    a.regions.(kernel(&first.kernel).map_or("plain".into(), colour)) href=[href(&first.kernel)] {
                        @for at in regions.iter().filter(|region| region.kernel == first.kernel) {
                            rect x=(at.x) y=(at.y) width=(at.width) height=(at.height) {}
                        }
                    }
                }
                @for (at, unit) in synthesis.placement.iter().enumerate() {
                    a.unit.(colour(at)) href=[href(&unit.kernel)] {
                        title { (unit.kernel) " " (self.unit_label(&unit.kernel, unit.compute_id)) }
                        path d=(unit.tiles.iter().map(|[x, y, _]| format!("M{x} {y}h.9v.9h-.9z")).collect::<String>()) {}
                    }
                }
                path.links d=(links.collect::<String>()) {}
                polyline points=(path) {}
                @for step in &synthesis.critical_path { circle cx={ (step.x) ".5" } cy={ (step.y) ".5" } r=(letter / 2.0) {} }
                @for (label, [x, y]) in labels.iter().filter(|_| labels.len() <= MOST_LABELS) {
                    text x=(x) y=(y + letter / 3.0) font-size=(letter) stroke-width=(letter / 4.0) { (label) }
                }
            }
        }
    }

    /// The kernel's name if it has one compute unit, and else as much of the unit's id as tells the units apart.
    fn unit_label(&self, name: &str, id: [u32; 3]) -> String {
        let Some(kernel) = self.report.kernels.iter().find(|kernel| kernel.name == name) else {
            return "the rest".into();
        };
        if kernel.compute_units == 1 {
            return kernel.name.clone();
        }
        let planned = self.report.regions.iter().map(|unit| (&unit.kernel, unit.compute_id));
        let placed = self
            .synthesis
            .iter()
            .flat_map(|synthesis| &synthesis.placement)
            .map(|unit| (&unit.kernel, unit.compute_id));
        let ids = planned.chain(placed).filter(|(kernel, _)| *kernel == name);
        let axes = ids.filter_map(|(_, id)| id.iter().rposition(|&index| index > 0)).max().unwrap_or(0);
        id[..=axes].iter().map(u32::to_string).collect::<Vec<_>>().join(",")
    }
}
