//! Writes the regions of a design's compute units as constraints for Quartus.

use crate::origin;
use sluice_board::{Device, Family};
use sluice_report::Region;
use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;

/// Each region, by the name of its unit's instance in the top module.
pub(crate) fn by_instance<'a>(regions: &'a [Region], verilog: &'a [(String, String)]) -> BTreeMap<&'a str, &'a Region> {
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

#[cfg(test)]
pub(crate) mod tests {
    use super::*;
    use sluice_board::Board;

    pub fn one_cell(dsps: u64) -> ([Region; 1], [(String, String); 1]) {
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

    pub fn device(board: &str) -> Device {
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
}
