//! How each array is built: its banks, replicas and copies, and the accesses that reach each.

use super::Page;
use super::widgets::*;
use crate::{Memory, Place, Port};
use maud::{Markup, html};

/// The picture shows this many, and says what it leaves out.
const MOST_BANKS: u32 = 32;
const MOST_REPLICAS: u32 = 4;
const MOST_COPIES: u32 = 8;

const LABELS: u32 = 170;
const WIDTH: u32 = 660;
const WIRE: u32 = 20;
const BANK: u32 = 44;

enum Row<'a> {
    Access(&'a Port),
    Replica(u32),
}

impl Page<'_> {
    /// The compute units of one kernel share a row, which has their number.
    pub(super) fn distinct_memories(&self) -> Vec<(&Memory, u64)> {
        tally(&self.report.memories, |&row| (stem(&row.kernel), &row.name, &row.place, row.banks, row.ram_blocks))
    }

    pub(super) fn memories(&self) -> Markup {
        let memories = self.distinct_memories();
        let row = |(at, &(memory, units)): (usize, &(&Memory, u64))| {
            let cells = html! {
                td { a href={ "#memory-" (at) } { code { (memory.name) } } @if units > 1 { " × " (count(units)) } }
                td { (self.link(&memory.place)) } td.tight { (built_from(&memory.implementation)) }
                (number_cell(memory.banks)) (number_cell(memory.bank_width_bits)) (number_cell(memory.bank_depth))
                (number_cell(memory.replicates)) (number_cell(memory.copies)) (number_cell(memory.ram_blocks * units))
            };
            self.row(&memory.place, &format!("{}, in {}", memory.name, built_from(&memory.implementation)), cells)
        };
        let headings = ["Name", "Source", "Built from", "#Banks", "#Bits", "#Depth", "#Replicas", "#Copies", "#Blocks"];
        html! {
            h2 { "On-chip memories" }
            @if memories.is_empty() { (nothing("This design has no arrays or lasting variables.")) } @else {
                (table(&headings, memories.iter().enumerate().map(row)))
            }
            @for (at, (memory, _)) in memories.iter().enumerate() {
                @let lines: Vec<_> = memory.ports.iter().filter_map(|port| self.anchor(&place_of(memory, port))).collect();
                @let lines: Vec<_> = tally(lines, String::clone).into_iter().map(|(line, _)| line).collect();
                article.card id={ "memory-" (at) } data-at=(lines.join(" ")) data-what={ "A port of " (memory.name) } {
                    h3 {
                        code { (memory.name) } ": " (memory.kind) " in kernel " code { (stem(&memory.kernel)) } ", " (self.link(&memory.place))
                        @if !memory.stall_free { " " span.badge.warn { "accesses take turns" } }
                    }
                    @if !memory.ports.is_empty() { (self.picture(memory)) }
                    @for reason in &memory.why { p { (sentence(reason)) } }
                }
            }
        }
    }

    /// A column for each bank. Stores come in above all replicas, and each load leaves below its own.
    fn picture(&self, memory: &Memory) -> Markup {
        let ports =
            |replica: Option<u32>| memory.ports.iter().filter(move |port| port.replica == replica).map(Row::Access);
        let replicas = (0..memory.replicates.min(MOST_REPLICAS))
            .flat_map(|at| [Row::Replica(at)].into_iter().chain(ports(Some(at))));
        let (mut rows, mut height) = (Vec::new(), 0);
        for row in ports(None).chain(replicas) {
            let step = if let Row::Access(_) = row { WIRE } else { BANK };
            rows.push((row, height));
            height += step;
        }
        let (banks, copies) = (memory.banks.clamp(1, MOST_BANKS), memory.copies.clamp(1, MOST_COPIES));
        let pitch = ((WIDTH - LABELS) / banks).min(90);
        let middle = |bank: u32| LABELS + bank * pitch + pitch / 2;
        html! {
            svg.drawing viewBox={ "0 0 " (WIDTH) " " (height) } style={ "max-width:" (WIDTH) "px" } role="group" aria-label="Banks and ports" {
                @for bank in 0..banks { path d={ "M" (middle(bank)) " " (WIRE / 2) "V" (height - WIRE / 2) } {} }
                @for (row, top) in rows { @match row {
                    Row::Access(port) => {
                        @let (place, y) = (place_of(memory, port), top + WIRE / 2);
                        @let reached = || port.banks.iter().copied().filter(|&bank| bank < banks);
                        a class=(if port.replica.is_some() { "c2" } else { "c1" }) href=[self.href(&place)] {
                            text.start x="0" y=(y + 4) { (port.kind) ", line " (port.line) }
                            path.wire d={ "M" (LABELS - 50) " " (y) "H" (middle(reached().max().unwrap_or(0))) } {}
                            @for bank in reached() { circle cx=(middle(bank)) cy=(y) r="3.5" {} }
                        }
                    }
                    Row::Replica(at) => {
                        text.start x="0" y=(top + 19) font-weight="600" { @if memory.replicates > 1 { "Replica " (at) } @else { (counted(memory.banks, "bank")) } }
                        text.start.detail x="0" y=(top + 33) { (count(memory.bank_depth)) " × " (memory.bank_width_bits) " bits each" }
                        @for bank in 0..banks {
                            @let left = LABELS + bank * pitch + 2;
                            @let slice = f64::from(BANK - 12) / f64::from(copies);
                            @for copy in 0..copies { rect x=(left) y=(f64::from(top + 6) + slice * f64::from(copy)) width=(pitch - 4) height=(slice) {} }
                            @if pitch > 20 && copies < 3 { text x=(middle(bank)) y=(top + if copies == 1 { 26 } else { 18 }) { (bank) } }
                        }
                    }
                } }
            }
            p { small {
                @if memory.copies > 1 { "Each slice of a bank is a copy. " }
                @if memory.banks > banks { "The first " (banks) " of " (counted(memory.banks, "bank")) " are drawn. " }
                @if memory.replicates > MOST_REPLICAS { "The first " (MOST_REPLICAS) " of " (memory.replicates) " replicas are drawn. " }
                @if memory.copies > copies { "The first " (copies) " of " (memory.copies) " copies are drawn." }
            } }
        }
    }
}

fn place_of(memory: &Memory, port: &Port) -> Place {
    Place { line: port.line, ..memory.place.clone() }
}
