//! Writes the regions of a design's compute units as constraints for nextpnr and for Quartus.

use crate::{harness, origin};
use serde_json::{Map, Value};
use sluice_board::{Device, Family};
use sluice_report::Region;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Write;

/// The registers that hold each unit in its region, and those that hold the rest of the design in its own.
const ANCHORS: usize = 8;
const PORT_ANCHORS: usize = 24;

/// Each region, by the name of its unit's instance in the top module.
fn by_instance<'a>(regions: &'a [Region], verilog: &'a [(String, String)]) -> BTreeMap<&'a str, &'a Region> {
    let regions: HashMap<_, _> = regions.iter().map(|region| ((&*region.kernel, region.compute_id), region)).collect();
    origin::compute_units(verilog)
        .filter_map(|unit| Some((unit.instance, *regions.get(&(unit.kernel, unit.id))?)))
        .collect()
}

/// Lines for the `.qsf` of a project whose top entity is the design's. No region is reserved.
pub fn quartus_assignments(regions: &[Region], verilog: &[(String, String)], device: &Device) -> String {
    let mut text = String::new();
    for (instance, region) in by_instance(regions, verilog) {
        let &Region { x, y, width, height, .. } = region;
        if matches!(device.family, Family::Cyclone5 | Family::Stratix5) {
            // The Standard edition's LogicLock regions can leave blocks out.
            let (origin, size) = (format!("X{x}_Y{y}"), [width, height].map(|tiles| tiles.to_string()));
            let fixed = [("ENABLED", "ON"), ("AUTO_SIZE", "OFF"), ("STATE", "LOCKED"), ("RESERVED", "OFF")];
            for (name, value) in
                fixed.into_iter().chain([("ORIGIN", &*origin), ("WIDTH", &size[0]), ("HEIGHT", &size[1])])
            {
                _ = writeln!(text, "set_global_assignment -name LL_{name} {value} -section_id {instance}");
            }
            for (name, value) in [("OF", instance), ("EXCEPTIONS", "\"MEMORY:DSP\"")] {
                _ = writeln!(
                    text,
                    "set_instance_assignment -name LL_MEMBER_{name} {value} -to {instance} -section_id {instance}"
                );
            }
        } else {
            let ([left, right], top) = (columns_with_blocks(region, device), y + height - 1);
            for (name, value) in
                [("PLACE_REGION", &*format!("\"X{left} Y{y} X{right} Y{top}\"")), ("CORE_ONLY_PLACE_REGION", "ON")]
            {
                _ = writeln!(text, "set_instance_assignment -name {name} {value} -to {instance}");
            }
        }
    }
    text
}

/// The first and last column of a region, widened by the mean gap between the columns of the blocks that it needs.
fn columns_with_blocks(region: &Region, device: &Device) -> [u32; 2] {
    let (fabric, capacity) = (&device.fabric, &device.capacity);
    let gap =
        |needed: u64, all: u64| if needed == 0 { 0 } else { (fabric.size[0] * fabric.size[1]).div_ceil(all as u32) };
    let margin = gap(region.dsps, capacity.dsps).max(gap(region.ram_blocks, capacity.ram_blocks));
    let end = fabric.origin[0] + fabric.size[0];
    [region.x.saturating_sub(margin).max(fabric.origin[0]), (region.x + region.width + margin).min(end) - 1]
}

/// Fixes a few registers of each unit in the middle of its region, in an ECP5 module of Yosys's JSON. The rest of the
/// unit gathers round them. nextpnr has regions only through Python, which not all of its builds include.
/// The rest of the design is held by the registers that the harness gave its ports.
pub(crate) fn anchor(module: &mut Value, regions: &[Region], verilog: &[(String, String)], device: &Device) {
    let rest = regions.iter().find(|region| region.kernel.is_empty());
    let mut regions = by_instance(regions, verilog);
    regions.extend(rest.map(|region| (harness::PREFIX, region)));
    let mut sites = Vec::new();
    for (instance, registers) in movable_registers(module, &regions) {
        let wanted = if instance == harness::PREFIX { PORT_ANCHORS } else { ANCHORS };
        let chosen = registers.iter().step_by(registers.len().div_ceil(wanted));
        for ((register, lut), [x, y]) in chosen.zip(middle_tiles(regions[instance], device)) {
            sites.push((register.to_string(), format!("X{x}/Y{y}/SLICEA.FF0")));
            sites.extend(lut.map(|lut| (lut.to_owned(), format!("X{x}/Y{y}/SLICEA.K0"))));
        }
    }
    sites.into_iter().for_each(|(cell, site)| module["cells"][cell]["attributes"]["BEL"] = site.into());
}

/// The tiles of a region that hold logic, from its middle outwards. A tile's registers share their controls, so each
/// anchor has a tile of its own.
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

/// For each instance, the registers that can be fixed, each with the LUT that nextpnr will pair it with. One that is
/// part of a larger group, that meets a RAM or DSP block, or whose value leaves the unit is best left to the placer.
fn movable_registers<'a, 'r>(
    module: &'a Value,
    regions: &BTreeMap<&'r str, &Region>,
) -> BTreeMap<&'r str, Vec<(&'a str, Option<&'a str>)>> {
    let mut owners: HashMap<u64, Option<&str>> = HashMap::new();
    for (name, net) in entries(&module["netnames"]) {
        let owner = name.split_once('.').and_then(|(instance, _)| Some(*regions.get_key_value(instance)?.0));
        for bit in
            bits(&net["bits"]).filter(|_| net["attributes"].get("hdlname").is_some() || !name.contains(['.', '$']))
        {
            owners.entry(bit).and_modify(|known| *known = known.filter(|_| *known == owner)).or_insert(owner);
        }
    }
    let (mut drivers, mut users, mut meets_block) = (HashMap::new(), HashMap::<u64, u32>::new(), HashSet::new());
    for (name, cell) in entries(&module["cells"]) {
        let kind = cell["type"].as_str().unwrap_or_default();
        for (port, bit) in entries(&cell["connections"]).flat_map(|(port, net)| bits(net).map(move |bit| (port, bit))) {
            match cell["port_directions"][port] == "output" {
                true => _ = drivers.insert(bit, (name.as_str(), kind)),
                false => *users.entry(bit).or_default() += 1,
            }
            meets_block.extend(matches!(kind, "MULT18X18D" | "DP16KD" | "PDPW16KD").then_some(bit));
        }
    }
    let movable = |(name, cell): (&'a String, &'a Value)| {
        let [input, output] =
            ["DI", "Q"].map(|port| bits(&cell["connections"][port]).next().filter(|bit| !meets_block.contains(bit)));
        let lut = match *drivers.get(&input?)? {
            (lut, "LUT4") if users[&input?] == 1 => Some(lut),
            (_, "TRELLIS_FF") => None,
            _ => return None,
        };
        let is_port = |cell: &str| cell.starts_with(harness::PREFIX);
        let owner = match is_port(name) && lut.is_none_or(is_port) {
            true => *regions.get_key_value(harness::PREFIX)?.0,
            false => (*owners.get(&output?)?)?,
        };
        Some((owner, (name.as_str(), lut)))
    };
    let mut registers = BTreeMap::<_, Vec<_>>::new();
    for (instance, register) in
        entries(&module["cells"]).filter(|(_, cell)| cell["type"] == "TRELLIS_FF").filter_map(movable)
    {
        registers.entry(instance).or_default().push(register);
    }
    registers
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;
    use sluice_board::Board;

    fn one_cell(dsps: u64) -> ([Region; 1], [(String, String); 1]) {
        let region = Region {
            kernel: "cell".into(),
            compute_id: [1, 0, 0],
            x: 50,
            y: 44,
            width: 5,
            height: 5,
            ram_blocks: 0,
            dsps,
        };
        ([region], [("k_top.v".into(), "  k_cell_0 u_cell_1 ( // Compute unit [1, 0, 0] of cell".into())])
    }

    fn device(board: &str) -> Device {
        Board::find(board).unwrap().device
    }

    #[test]
    fn each_edition_of_quartus_gets_its_own_kind_of_region() {
        let text = |board: &str, dsps: u64| {
            let (regions, verilog) = one_cell(dsps);
            quartus_assignments(&regions, &verilog, &device(board))
        };
        assert!(text("a10gx", 0).contains("-name PLACE_REGION \"X50 Y44 X54 Y48\" -to u_cell_1\n"));
        assert!(text("a10gx", 1).contains("-name PLACE_REGION \"X17 Y44 X87 Y48\" -to u_cell_1\n"));
        assert!(text("de5net", 1).contains("-name LL_ORIGIN X50_Y44 -section_id u_cell_1\n"));
    }

    #[test]
    fn an_inner_register_is_fixed_with_its_lut_and_off_a_row_of_blocks() {
        let register = |input: u64, output: u64| json!({ "type": "TRELLIS_FF", "port_directions": { "Q": "output" }, "connections": { "DI": [input], "Q": [output] } });
        let named = |bit: u64| json!({ "bits": [bit], "attributes": { "hdlname": "" } });
        let mut module = json!({
            "netnames": { "u_cell_1.inner": named(3), "u_cell_1.sent": named(4), "sent": { "bits": [4] } },
            "cells": {
                "lut": { "type": "LUT4", "port_directions": { "Z": "output" }, "connections": { "Z": [2] } },
                "inner": register(2, 3),
                "sent": register(3, 4),
            },
        });
        let (regions, verilog) = one_cell(0);
        anchor(&mut module, &regions, &verilog, &device("ecp5-ddr"));
        let site = |cell: &str| module["cells"][cell]["attributes"]["BEL"].as_str();
        assert_eq!(["lut", "inner", "sent"].map(site), [Some("X52/Y45/SLICEA.K0"), Some("X52/Y45/SLICEA.FF0"), None]);
    }
}
