//! The kernels, and the channels, memory units and banks that join them.

use super::Page;
use super::graph::{Graph, Node};
use super::widgets::*;
use crate::profile::{Launch, percent};
use crate::{Access, Bandwidth, Channel, Place};
use maud::{Markup, html};
use std::collections::{BTreeMap, HashMap};

impl Page<'_> {
    pub(super) fn system(&self) -> Markup {
        let report = self.report;
        let accesses = tally(&report.accesses, |&row| {
            (stem(&row.kernel), &row.place, &row.buffer, &row.kind, row.width_bits, &row.unit)
        });
        let bandwidths = tally(&report.bandwidths, |&row| (stem(&row.kernel), &row.place, row.bytes_per_iteration));
        let channels = tally(&report.channels, |&row| (stem(&row.name), row.depth));
        html! {
            h2 { "System" }
            (self.graph(&accesses).draw())
            @if !report.bandwidths.is_empty() {
                h2 #bandwidth { "Each loop against the banks' peak" }
                (table(&["Kernel", "Source", "#Bytes a cycle", "#Peak", "Share", "Bound"], bandwidths.iter().map(|(row, _)| self.bandwidth_row(row))))
            }
            @if !accesses.is_empty() {
                h2 #accesses { "Global memory units" }
                (table(&["Access", "Source", "Unit", "#Bits", "#Number", "#RAM", "Notes"], accesses.iter().map(|row| self.access_row(row))))
            }
            @if !channels.is_empty() {
                h2 { "Channels" }
                (table(&["Name", "Source", "Built from", "#Bits", "#Depth", "#Number"], channels.iter().map(|row| self.channel_row(row))))
            }
        }
    }

    fn access_row(&self, &(access, number): &(&Access, u64)) -> Markup {
        let cells = html! {
            td.tight { (access.kind) " " code { (access.buffer) } } td { (self.link(&access.place)) } td { (access.unit) }
            (number_cell(access.width_bits)) (number_cell(number)) (number_cell(access.ram_blocks * number))
            td { @for note in &access.notes { small { (sentence(note)) " " } } }
        };
        self.row(
            &access.place,
            &format!("A {}-bit {} unit for {}", access.width_bits, access.kind, access.buffer),
            cells,
        )
    }

    fn bandwidth_row(&self, row: &Bandwidth) -> Markup {
        let cells = html! {
            td { (stem(&row.kernel)) } td { (self.link(&row.place)) }
            @for bytes in [row.bytes_per_cycle, row.peak_bytes_per_cycle] { td.number { (format!("{bytes:.1}")) } }
            td { (meter(row.bytes_per_cycle / row.peak_bytes_per_cycle)) }
            td { @if row.is_limit { (sentence(row)) } @else { small { "Memory keeps up." } } }
        };
        self.row(&row.place, &format!("Asks memory for {:.1} bytes a cycle", row.bytes_per_cycle), cells)
    }

    fn channel_row(&self, &(channel, number): &(&Channel, u64)) -> Markup {
        let cells = html! {
            td { code { (stem(&channel.name)) } } td { (self.link(&channel.place)) } td { (built_from(&channel.implementation)) }
            (number_cell(channel.width_bits)) (number_cell(channel.depth)) (number_cell(number))
        };
        self.row(&channel.place, &format!("Channel {}", stem(&channel.name)), cells)
    }

    /// An array of kernels or of channels is one box, so a large design stays readable.
    fn graph(&self, accesses: &[(&Access, u64)]) -> Graph {
        let (mut graph, mut kernels) = (Graph::default(), HashMap::new());
        let times =
            |name: &str, number: u64| if number > 1 { format!("{name} × {}", count(number)) } else { name.to_owned() };
        let stalls: Vec<_> = self.stall_percentages().collect();
        let stall = |name: &str, at: Option<&Place>| {
            let rows = stalls.iter().filter(|&&(place, subject, _)| subject == name && at.is_none_or(|at| at == place));
            rows.map(|&(.., percent)| percent).reduce(f64::max)
        };
        let mut banks = BTreeMap::new();
        let mut bank = |graph: &mut Graph, is_store: bool| {
            let number = self.report.bandwidths.iter().map(|row| row.banks).max().unwrap_or(1);
            let node = Node {
                title: times("Memory bank", number.into()),
                detail: if is_store { "writes" } else { "reads" }.into(),
                class: "plain".into(),
                ..Node::default()
            };
            *banks.entry(is_store).or_insert_with(|| graph.add(node))
        };
        for kernel in &self.report.kernels {
            let node = Node {
                title: times(&kernel.name, kernel.compute_units.into()),
                detail: format!("{} kernel", kernel.kind),
                anchor: self.anchor(&kernel.place),
                ..Node::default()
            };
            let idle = |(_, launch): (usize, &Launch)| 100.0 - percent(launch.working_cycles, launch.cycles);
            kernels.insert(&*kernel.name, graph.add(node.stalling(self.longest_launch(&kernel.name).map(idle))));
        }
        for &(access, number) in accesses {
            let is_store = access.kind == "store";
            let node = Node {
                title: times(&format!("{} {}", access.kind, access.buffer), number),
                detail: format!("{} bits, {}", access.width_bits, access.unit),
                class: "plain".into(),
                anchor: self.anchor(&access.place),
                is_rounded: true,
            };
            let unit = graph.add(node.stalling(stall(&access.buffer, Some(&access.place))));
            let mut chain = [bank(&mut graph, is_store), unit, kernels[stem(&access.kernel)]];
            if is_store {
                chain.reverse();
            }
            chain.windows(2).for_each(|pair| graph.join(pair[0], pair[1]));
        }
        let mut nodes = HashMap::new();
        for (channel, number) in tally(&self.report.channels, |&row| stem(&row.name)) {
            let node = Node {
                title: times(stem(&channel.name), number),
                detail: channel
                    .io
                    .as_ref()
                    .map_or(format!("channel, {} deep", channel.depth), |port| format!("I/O port {port}")),
                class: "c3".into(),
                anchor: self.anchor(&channel.place),
                is_rounded: true,
            };
            nodes.insert(stem(&channel.name), graph.add(node.stalling(stall(stem(&channel.name), None))));
        }
        for channel in &self.report.channels {
            for end in &channel.ends {
                let (kernel, channel) = (kernels[stem(&end.kernel)], nodes[stem(&channel.name)]);
                if end.kind == "write" { graph.join(kernel, channel) } else { graph.join(channel, kernel) }
            }
        }
        graph
    }
}
