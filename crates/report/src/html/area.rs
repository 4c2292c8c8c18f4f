//! Area by kernel, line and purpose, and the ledger of every RAM.

use super::Page;
use super::widgets::*;
use crate::{Area, Place, Storage, Use, without_indices};
use maud::{Markup, html};
use streemap::Rect;

const SHARED: &str = "Shared by all kernels";
const MAP: Rect<f64> = Rect { x: 0.0, y: 0.0, w: 720.0, h: 240.0 };
/// A tile with less than this share of the map could not be seen, so it joins the rest.
const LEAST_SHARE: f64 = 0.002;

struct Branch<'a> {
    label: &'a str,
    place: Option<&'a Place>,
    amounts: [f64; 5],
    children: Vec<Branch<'a>>,
}

impl<'a> Branch<'a> {
    fn over(label: &'a str, place: Option<&'a Place>, mut children: Vec<Self>) -> Self {
        children.sort_by(|a, b| b.amounts[0].total_cmp(&a.amounts[0]));
        let amounts = std::array::from_fn(|at| children.iter().map(|child| child.amounts[at]).sum());
        Self { label, place, amounts, children }
    }
}

/// Rows that differ only in their instance, with their number.
pub fn merged_storage(storage: &[Storage]) -> Vec<(&Storage, u64)> {
    let mut rows = tally(storage, |&row| {
        (&row.place, without_indices(&row.purpose), row.width, row.depth, row.ram_blocks, &row.implementation)
    });
    rows.sort_by_key(|&(row, copies)| {
        std::cmp::Reverse((row.ram_blocks * copies, u64::from(row.width) * u64::from(row.depth)))
    });
    rows
}

impl<'a> Page<'a> {
    fn area_tree(&self) -> Vec<Branch<'a>> {
        let uses = &self.report.uses;
        let line = |rows: &'a [Use]| {
            let leaf =
                |row: &'a Use| Branch { label: &row.purpose, place: None, amounts: row.amounts, children: Vec::new() };
            let text = self.report.line_text(&rows[0].place).unwrap_or("No one line");
            Branch::over(text.trim(), Some(&rows[0].place), rows.iter().map(leaf).collect())
        };
        let kernel = |rows: &'a [Use]| {
            let name = if rows[0].kernel.is_empty() { SHARED } else { &rows[0].kernel };
            Branch::over(name, None, rows.chunk_by(|a, b| a.place == b.place).map(line).collect())
        };
        Branch::over("", None, uses.chunk_by(|a, b| a.kernel == b.kernel).map(kernel).collect()).children
    }

    pub(super) fn area(&self) -> Markup {
        let (tree, labels) = (self.area_tree(), Area::default().rows().map(|(label, _)| label));
        let used = self.report.area.rows();
        html! {
            h2 { "Area" }
            (self.totals())
            h2 { "Where it goes" }
            div.maps {
                @for (at, label) in labels.iter().enumerate().filter(|&(at, _)| used[at].1 > 0) {
                    label { input type="radio" name="map" checked[at == 0]; (label) }
                    (self.treemap(&tree, at, label))
                }
            }
            div.tree {
                div.branch.heading { span { "Kernel, line, purpose" } @for label in labels { button type="button" { (label) } } }
                div.children { @for kernel in &tree { (self.branch(kernel, tree.len() <= 5 && kernel.label != SHARED)) } }
            }
            h2 #ledger { "Every RAM, queue and delay line" }
            p { "These rows add up to the design's " (counted(self.report.area.ram_blocks, "RAM block")) "." }
            (self.storage_table(&merged_storage(&self.report.storage), true))
        }
    }

    pub(super) fn totals(&self) -> Markup {
        let (used, capacity) = (self.report.area.rows(), self.report.capacity.rows());
        html! {
            table {
                thead { tr {
                    th { "Resource" } th.number { "Estimated" }
                    @if let Some(synthesis) = self.synthesis { th.number title=(synthesis.tool) { "Synthesised" } }
                    th.number { "Device" } th.number { "Used" } th {}
                } }
                tbody { @for (at, (label, used)) in used.into_iter().enumerate() {
                    @let share = used as f64 / capacity[at].1.max(1) as f64;
                    tr {
                        td { (label) } (number_cell(used))
                        @if let Some(synthesis) = self.synthesis { (number_cell(synthesis.area.rows()[at].1)) }
                        (number_cell(capacity[at].1)) td.number { (format!("{:.1}%", share * 100.0)) } td { (meter(share)) }
                    }
                } }
            }
        }
    }

    /// Lines link back only to the one table that is `complete`.
    pub(super) fn storage_table(&self, rows: &[(&Storage, u64)], complete: bool) -> Markup {
        let row = |&(row, copies): &(&Storage, u64)| {
            let cells = html! {
                td title=(row.instance) { (prose(if copies > 1 { without_indices(&row.purpose) } else { row.purpose.clone() })) } td { (self.link(&row.place)) }
                td.tight { (built_from(&row.implementation)) }
                (number_cell(row.width)) (number_cell(row.depth)) (number_cell(copies)) (number_cell(row.ram_blocks * copies))
            };
            let what = format!("{}, in {}", row.purpose.replace('`', ""), built_from(&row.implementation));
            if complete {
                self.row(&row.place, &what, cells)
            } else {
                html! { tr { (cells) } }
            }
        };
        table(&["Holds", "Source", "Built from", "#Bits", "#Depth", "#Number", "#Blocks"], rows.iter().map(row))
    }

    fn branch(&self, branch: &Branch, is_open: bool) -> Markup {
        let cells = html! {
            span { @match branch.place { Some(place) => { (self.link(place)) " " code { (branch.label) } }, None => (prose(branch.label)) } }
            @for value in branch.amounts { b { (amount(value)) } }
        };
        let used = Area::default().rows().into_iter().zip(branch.amounts).filter(|&(_, value)| value > 0.0);
        let what = used.map(|((label, _), value)| format!("{label}: {}", amount(value))).collect::<Vec<_>>().join("; ");
        html! {
            @if branch.children.is_empty() { div.branch { (cells) } } @else {
                details open[is_open] {
                    @let anchor = branch.place.and_then(|place| self.anchor(place));
                    summary.branch data-what=[anchor.as_ref().map(|_| &what)] data-at=[anchor] { (cells) }
                    div.children { @for child in &branch.children { (self.branch(child, false)) } }
                }
            }
        }
    }

    fn treemap(&self, kernels: &[Branch], resource: usize, label: &str) -> Markup {
        let least = LEAST_SHARE * kernels.iter().map(|kernel| kernel.amounts[resource]).sum::<f64>();
        html! {
            svg.treemap viewBox={ "0 0 " (MAP.w) " " (MAP.h) } role="group" aria-label={ (label) " by kernel and line" } {
                @for (kernel, frame) in tiles(kernels, resource, MAP, 0.0) {
                    g class=(self.kernel_colour(kernel.label)) {
                        rect x=(frame.x) y=(frame.y) width=(frame.w) height=(frame.h) { title { (kernel.label) ": smaller lines" } }
                        @for (line, tile) in tiles(&kernel.children, resource, frame, least) {
                            @let place = line.place.filter(|place| place.line > 0);
                            @let size = format!("{} {label}", amount(line.amounts[resource]));
                            a href=[place.and_then(|place| self.href(place))] tabindex="-1" {
                                title { (kernel.label) ": " (size) "\n" (line.label) }
                                svg x=(tile.x) y=(tile.y) width=(tile.w) height=(tile.h) {
                                    rect width="100%" height="100%" {}
                                    @if tile.w > 48.0 && tile.h > 18.0 {
                                        text x="5" y="14" font-weight="600" { (place.map_or("shared".into(), |place| self.short(place))) }
                                        @if tile.w > 80.0 && tile.h > 46.0 { text x="5" y="28" { (kernel.label) } text x="5" y="42" { (size) } }
                                    }
                                }
                            }
                        }
                    }
                }
            }
        }
    }

    pub(super) fn kernel_colour(&self, name: &str) -> String {
        self.report.kernels.iter().position(|kernel| kernel.name == name).map_or("plain".into(), colour)
    }
}

fn tiles<'a>(
    branches: &'a [Branch],
    resource: usize,
    frame: Rect<f64>,
    least: f64,
) -> Vec<(&'a Branch<'a>, Rect<f64>)> {
    let mut tiles: Vec<_> =
        branches.iter().filter(|branch| branch.amounts[resource] > 0.0).map(|branch| (branch, frame)).collect();
    tiles.sort_by(|a, b| b.0.amounts[resource].total_cmp(&a.0.amounts[resource]));
    streemap::squarify(frame, &mut tiles, |tile| tile.0.amounts[resource], |tile, rect| tile.1 = rect);
    tiles.retain(|tile| tile.0.amounts[resource] >= least);
    let round = |length: f64| (length * 10.0).round().max(0.0) / 10.0;
    let rounded = |Rect { x, y, w, h }| Rect { x: round(x), y: round(y), w: round(w), h: round(h) };
    tiles.into_iter().map(|(branch, rect)| (branch, rounded(rect))).collect()
}
