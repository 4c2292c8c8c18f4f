//! Traces routed nets and cells back to the user's source, through the comments in the Verilog.

use crate::nextpnr::{Hop, Routed};
use serde_json::Value;
use sluice_report::{PathStep, Place, Placement};
use std::collections::{BTreeMap, HashMap};

/// The slowest path, with one step for each run of nets from the same line. `module` is the mapped design.
pub fn critical_path(verilog: &[(String, String)], module: &Value, routed: &Routed) -> Vec<PathStep> {
    let statements: HashMap<&str, Place> =
        verilog.iter().flat_map(|(_, text)| text.lines()).filter_map(statement).collect();
    let (mut bit_of, mut names_of) = (HashMap::new(), HashMap::<u64, Vec<&str>>::new());
    for (name, net) in module["netnames"].as_object().into_iter().flatten() {
        let bits = net["bits"].as_array().map_or(&[][..], Vec::as_slice);
        for (index, bit) in bits.iter().enumerate().filter_map(|(index, bit)| Some((index, bit.as_u64()?))) {
            bit_of.insert(if bits.len() == 1 { name.clone() } else { format!("{name}[{index}]") }, bit);
            names_of.entry(bit).or_default().push(name);
        }
    }
    let mut steps: Vec<PathStep> = Vec::new();
    let mut unnamed = 0.0;
    for Hop { net, sources, delay_ns, tile: [x, y] } in routed.critical_path() {
        let names = bit_of.get(net).map_or(&[][..], |bit| &names_of[bit]).iter().copied().chain([net]);
        // Yosys names a net of its own after a neighbour, so such a name is the last resort.
        let origins = names.filter_map(|name| origin(name, &statements));
        let written = sources.into_iter().filter_map(|source| statement(line_at(verilog, source)?));
        let written = written.filter(|(_, place)| place.line != 0).map(|(name, place)| (1, name, place));
        let origins = origins.map(|(suffix, name, place)| (suffix, name, place.clone())).chain(written);
        unnamed += delay_ns;
        let Some((_, signal, place)) = origins.min_by_key(|(suffix, _, place)| (*suffix, place.line == 0)) else {
            continue;
        };
        match steps.last_mut().filter(|last| last.place == place && (place.line != 0 || last.what == signal)) {
            Some(last) => (last.delay_ns, last.x, last.y) = (last.delay_ns + unnamed, x, y),
            None => steps.push(PathStep { place, what: signal.into(), delay_ns: unnamed, x, y }),
        }
        unnamed = 0.0;
    }
    steps.last_mut().into_iter().for_each(|last| last.delay_ns += unnamed);
    steps.iter_mut().for_each(|step| step.delay_ns = (step.delay_ns * 1e3).round() / 1e3);
    steps
}

fn line_at<'a>(verilog: &'a [(String, String)], source: &str) -> Option<&'a str> {
    let (file, span) = source.strip_prefix("rtl/")?.split_once(':')?;
    let line: usize = span.split('.').next()?.parse().ok()?;
    verilog.iter().find(|(name, _)| name == file)?.1.lines().nth(line.checked_sub(1)?)
}

/// The signal or operator that a line of Verilog drives, and the line of source that it comes from.
fn statement(line: &str) -> Option<(&str, Place)> {
    let (code, place) = line.split_once(" // at ").unwrap_or((line, ":0"));
    let (file, line) = place.rsplit_once(':')?;
    let target = match code.trim_start().strip_prefix("assign ") {
        Some(assignment) => assignment.split_once(" = ")?.0,
        None => code.split_once(" <= ").or_else(|| code.split_once(" (.clock(clock)"))?.0,
    };
    let name = target.split('[').next()?.rsplit(' ').next()?;
    // Statements with no place include those inside operators, whose numbers repeat the design's.
    (line != "0" || !name.starts_with("n_")).then_some((name, Place { file: file.into(), line: line.parse().ok()? }))
}

/// For a hierarchical name: the length of what Yosys appended, the path of the signal or operator, and its place.
fn origin<'a>(name: &'a str, statements: &'a HashMap<&str, Place>) -> Option<(usize, &'a str, &'a Place)> {
    let name = name.find("_unit.").map_or(name, |at| &name[..at + "_unit".len()]);
    let start = name.rfind('.').map_or(0, |dot| dot + 1);
    let ends = name.rmatch_indices(['_', '[', '$']).map(|(at, _)| at).take_while(|&at| at > start);
    std::iter::once(name.len())
        .chain(ends)
        .find_map(|end| Some((name.len() - end, &name[..end], statements.get(&name[start..end])?)))
}

/// An instance that the Verilog marks as a compute unit.
pub struct ComputeUnit<'a> {
    pub instance: &'a str,
    pub kernel: &'a str,
    pub id: [u32; 3],
}

pub fn compute_units(verilog: &[(String, String)]) -> impl Iterator<Item = ComputeUnit<'_>> {
    verilog.iter().flat_map(|(_, text)| text.lines()).filter_map(|line| {
        let (code, mark) = line.split_once(" ( // Compute unit ")?;
        let (id, kernel) = mark.split_once(" of ")?;
        Some(ComputeUnit { instance: code.rsplit(' ').next()?, kernel, id: serde_json::from_str(id).ok()? })
    })
}

/// The tiles and the centre of each compute unit.
pub fn placement(verilog: &[(String, String)], routed: &Routed) -> Vec<Placement> {
    let mut by_instance = HashMap::<&str, BTreeMap<[u32; 2], u32>>::new();
    for (instance, tile) in routed.places().filter_map(|(name, tile)| Some((name.split_once('.')?.0, tile))) {
        *by_instance.entry(instance).or_default().entry(tile).or_default() += 1;
    }
    let place = |unit: ComputeUnit| {
        let tiles: Vec<_> = by_instance.get(unit.instance)?.iter().map(|(&[x, y], &cells)| [x, y, cells]).collect();
        let sum =
            |weight: &dyn Fn(&[u32; 3]) -> u32| tiles.iter().map(|tile| f64::from(weight(tile) * tile[2])).sum::<f64>();
        let [x, y] = [0, 1].map(|axis| sum(&|tile| tile[axis]) / sum(&|_| 1));
        Some(Placement { kernel: unit.kernel.into(), compute_id: unit.id, x, y, tiles })
    };
    compute_units(verilog).filter_map(place).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_net_leads_to_the_line_that_drives_it() {
        let verilog = "  assign sum_12 = a_3 + b_4; // at k.cl:7
  always @(posedge clock) if (reset) fill_5 <= 3'd0; else fill_5 <= n_9; // at k.cl:2
  k_fadd32 x_20_unit (.clock(clock), .reset(reset), .a(a_3), .result(x_20)); // at k.cl:9";
        let statements = verilog.lines().filter_map(statement).collect();
        let line = |name| origin(name, &statements).map(|(_, signal, place)| (signal, place.line));
        assert_eq!(line("u_k.sum_12"), Some(("u_k.sum_12", 7)));
        assert_eq!(line("u_k.u_link.fill_5_LUT4_Z_B[2]"), Some(("u_k.u_link.fill_5", 2)));
        assert_eq!(line("u_k.x_20_unit.sum_12"), Some(("u_k.x_20_unit", 9)));
        assert_eq!(line("u_k.sum_123"), None);
    }
}
