//! Holds compute units in their regions for nextpnr. It has regions only through Python, which not all of its
//! builds include. So LUTs that do nothing are fixed in the middle of each region, and read the unit's registers: the
//! placer shortens those wires like any others. They stay for routing, because nextpnr times carry chains too
//! slowly in a design that it has written and read back.

use crate::{harness, placement};
use serde_json::{Map, Value, json};
use sluice_board::Device;
use sluice_report::Region;
use std::collections::{BTreeMap, HashMap, HashSet};

/// The most registers of one unit that are read. Fewer lose to the pull of wide channels.
const MAX_REGISTERS: usize = 128;
const LUT_SITES: [&str; 8] = ["A.K0", "A.K1", "B.K0", "B.K1", "C.K0", "C.K1", "D.K0", "D.K1"];

/// Adds them to an ECP5 module of Yosys's JSON. The rest of the design is held only by the registers that the harness
/// gave its ports, because its own paths have no time to spare.
pub fn add(module: &mut Value, regions: &[Region], verilog: &[(String, String)], device: &Device) {
    let rest = regions.iter().find(|region| region.kernel.is_empty());
    let mut regions = placement::by_instance(regions, verilog);
    regions.extend(rest.map(|region| (harness::PREFIX, region)));
    let mut tethers = Map::new();
    for (instance, registers) in inner_registers(module, &regions) {
        let chosen: Vec<u64> = registers.iter().copied().step_by(registers.len().div_ceil(MAX_REGISTERS)).collect();
        let tiles = middle_tiles(regions[instance], device).into_iter();
        let sites = tiles.flat_map(|[x, y]| LUT_SITES.map(|site| format!("X{x}/Y{y}/SLICE{site}")));
        for (nets, site) in chosen.chunks(4).zip(sites) {
            let input = |at: usize| nets.get(at).map_or(json!(["0"]), |net| json!([net]));
            let lut = json!({
                "type": "LUT4",
                "parameters": { "INIT": "0110100110010110" },
                "attributes": { "BEL": site },
                "port_directions": { "A": "input", "B": "input", "C": "input", "D": "input" },
                "connections": { "A": input(0), "B": input(1), "C": input(2), "D": input(3) },
            });
            tethers.insert(format!("tether${}", tethers.len()), lut);
        }
    }
    module["cells"].as_object_mut().into_iter().for_each(|cells| cells.append(&mut tethers));
}

/// The tiles of a region that hold logic, from its middle outwards.
fn middle_tiles(region: &Region, device: &Device) -> Vec<[u32; 2]> {
    let rows = (region.y..region.y + region.height).filter(|row| !device.fabric.rows_without_logic.contains(row));
    let mut tiles: Vec<_> = rows.flat_map(|y| (region.x..region.x + region.width).map(move |x| [x, y])).collect();
    let offset = |at: u32, first: u32, count: u32| (2 * at + 1).abs_diff(2 * first + count).pow(2);
    tiles.sort_by_key(|&[x, y]| offset(x, region.x, region.width) + offset(y, region.y, region.height));
    tiles
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flat_map(Map::iter)
}

fn bits(list: &Value) -> impl Iterator<Item = u64> {
    list.as_array().into_iter().flatten().filter_map(Value::as_u64)
}

/// The outputs of each instance's registers. Those that leave it, or that meet a RAM or DSP block, are left free.
fn inner_registers<'r>(module: &Value, regions: &BTreeMap<&'r str, &Region>) -> BTreeMap<&'r str, Vec<u64>> {
    let known = |instance: &str| Some(*regions.get_key_value(instance)?.0);
    let mut owners: HashMap<u64, Option<&str>> = HashMap::new();
    // Only the names from the Verilog tell where a net is. Yosys makes the others from those of neighbours.
    let is_written =
        |(name, net): &(&String, &Value)| net["attributes"].get("hdlname").is_some() || !name.contains(['.', '$']);
    for (name, net) in entries(&module["netnames"]).filter(is_written) {
        let owner = name.split_once('.').and_then(|(instance, _)| known(instance));
        for bit in bits(&net["bits"]) {
            owners.entry(bit).and_modify(|other| *other = other.filter(|_| *other == owner)).or_insert(owner);
        }
    }
    let cells = |kinds: &'static [&str]| {
        entries(&module["cells"]).filter(|(_, cell)| kinds.iter().any(|&kind| cell["type"] == kind))
    };
    let blocks = cells(&["MULT18X18D", "DP16KD", "PDPW16KD"]);
    let at_blocks: HashSet<u64> =
        blocks.flat_map(|(_, cell)| entries(&cell["connections"])).flat_map(|(_, net)| bits(net)).collect();
    let mut registers = BTreeMap::<_, Vec<_>>::new();
    for (name, cell) in cells(&["TRELLIS_FF"]) {
        let [input, output] =
            ["DI", "Q"].map(|port| bits(&cell["connections"][port]).find(|bit| !at_blocks.contains(bit)));
        let Some(output) = input.and(output) else { continue };
        let owner = if name.starts_with(harness::PREFIX) {
            known(harness::PREFIX)
        } else {
            owners.get(&output).copied().flatten()
        };
        owner.into_iter().for_each(|owner| registers.entry(owner).or_default().push(output));
    }
    registers
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::placement::tests::{device, one_cell};

    #[test]
    fn only_inner_registers_are_read_from_a_row_of_logic() {
        let register =
            |input: u64, output: u64| json!({ "type": "TRELLIS_FF", "connections": { "DI": [input], "Q": [output] } });
        let named = |bit: u64| json!({ "bits": [bit], "attributes": { "hdlname": "" } });
        let mut design = json!({ "modules": { "top": {
            "netnames": { "u_cell_1.inner": named(3), "u_cell_1.sent": named(4), "sent": { "bits": [4] } },
            "cells": { "inner": register(2, 3), "sent": register(3, 4) },
        } } });
        let (regions, verilog) = one_cell(0);
        add(&mut design["modules"]["top"], &regions, &verilog, &device("ecp5-ddr"));
        let tether = &design["modules"]["top"]["cells"]["tether$0"];
        assert_eq!(tether["attributes"]["BEL"], "X52/Y45/SLICEA.K0");
        assert_eq!(tether["connections"], json!({ "A": [3], "B": ["0"], "C": ["0"], "D": ["0"] }));
    }
}
