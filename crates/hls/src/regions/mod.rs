//! Gives the autorun kernels that channels join a region of the chip each, so that neighbours adjoin.

mod grid;

use crate::lower::Built;
use crate::plan::Plan;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use sluice_board::Device;
use sluice_ir::{ChannelId, Program};
use sluice_netlist::ModuleId;
use sluice_netlist::area::{Area, Ledger};
use sluice_report::Region;

/// Fewer units than this are left to the placer.
const MIN_UNITS: usize = 4;
/// A unit this many times the size of the usual one gets no region, as all regions have one size.
const MAX_SIZE_RATIO: f64 = 3.0;
/// The share of a region's LUTs that its unit fills, loosest first.
const DENSITIES: [f64; 2] = [0.6, 0.75];
/// The share of a tile that a LUT RAM takes.
const LUT_RAM_TILES: f64 = 0.75;

pub fn regions(program: &Program, plans: &[Plan], device: &Device, built: &Built, ledger: &Ledger) -> Vec<Region> {
    let mut areas = SecondaryMap::<ModuleId, Area>::new();
    for (&(module, _), &area) in &ledger.by_place {
        built.netlist.holder(module).iter().for_each(|&holder| areas[holder] += area);
    }
    let mut sizes: Vec<Area> = built.kernel_modules.iter().map(|&module| areas[module]).collect();
    let mut ends = SecondaryMap::<ChannelId, [Option<usize>; 2]>::new();
    for (kernel, plan) in plans.iter().enumerate() {
        plan.facts.sites.iter().for_each(|site| ends[site.call.channel][usize::from(site.is_send)] = Some(kernel));
    }
    let mut links = Vec::new();
    for (id, &module) in program.channels.keys().zip(&built.channel_modules) {
        let [reader, writer] =
            ends[id].map(|end| end.filter(|&kernel| program.kernels[kernel].signature.compute_id.is_some()));
        reader.or(writer).iter().for_each(|&kernel| sizes[kernel] += areas[module]);
        links.extend(writer.zip(reader).filter(|(writer, reader)| writer != reader).map(<[usize; 2]>::from));
    }
    let mut units: Vec<usize> = links.iter().flatten().copied().collect();
    units.sort_unstable();
    units.dedup();
    let arrange = |density: f64| {
        let mut tiles: Vec<f64> = units.iter().map(|&unit| tiles(&sizes[unit], device, density)).collect();
        tiles.sort_by(f64::total_cmp);
        let most = tiles.get(tiles.len() / 2)? * MAX_SIZE_RATIO;
        let largest = tiles.into_iter().rfind(|&tiles| tiles <= most)?;
        let units: Vec<usize> =
            units.iter().copied().filter(|&unit| self::tiles(&sizes[unit], device, density) <= most).collect();
        let width = largest.sqrt().ceil().max(1.0);
        let size = [width, (largest / width).ceil().max(1.0)].map(|tiles| tiles as u32);
        (units.len() >= MIN_UNITS).then(|| place(program, device, &sizes, &units, &links, size))?
    };
    DENSITIES.into_iter().find_map(arrange).unwrap_or_default()
}

/// The tiles that hold this much logic, and that are its share of the chip's RAM and DSP blocks.
fn tiles(area: &Area, device: &Device, density: f64) -> f64 {
    let (fabric, capacity) = (&device.fabric, &device.capacity);
    let (all, per_tile) = (f64::from(fabric.size[0] * fabric.size[1]), f64::from(fabric.luts_per_tile));
    let registers = area.registers / (per_tile * capacity.registers as f64 / capacity.luts as f64);
    let logic = (area.luts / per_tile + area.lut_rams * LUT_RAM_TILES).max(registers) / density;
    logic.max(all * area.dsps / capacity.dsps as f64).max(all * area.ram_blocks / capacity.ram_blocks as f64)
}

/// Puts the array in the middle of the chip, in regions of this `size`, if it fits.
fn place(
    program: &Program,
    device: &Device,
    sizes: &[Area],
    units: &[usize],
    links: &[[usize; 2]],
    size: [u32; 2],
) -> Option<Vec<Region>> {
    let (fabric, signature) = (&device.fabric, |unit: usize| &program.kernels[unit].signature);
    let numbered = |ends: &[usize; 2]| Some([units.binary_search(&ends[0]).ok()?, units.binary_search(&ends[1]).ok()?]);
    let mut by_kernel: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    units.iter().zip(0..).for_each(|(&unit, at)| by_kernel.entry(&signature(unit).name).or_default().push(at));
    let core = by_kernel.into_values().max_by_key(|copies| (copies.len(), copies[0]))?;
    let room = [0, 1].map(|axis| fabric.size[axis] / size[axis]);
    let slots = grid::arrange(units.len(), &links.iter().filter_map(numbered).collect::<Vec<_>>(), &core, room)?;
    let corner = [0, 1].map(|axis| {
        let used = slots.iter().map(|slot| slot[axis] + 1).max().unwrap_or(0) * size[axis];
        fabric.origin[axis] + (fabric.size[axis] - used) / 2
    });
    let region = |(&unit, [column, row]): (&usize, [u32; 2])| Region {
        kernel: signature(unit).name.clone(),
        compute_id: signature(unit).compute_id.unwrap_or_default(),
        x: corner[0] + column * size[0],
        y: corner[1] + row * size[1],
        width: size[0],
        height: size[1],
        ram_blocks: sizes[unit].ram_blocks.ceil() as u64,
        dsps: sizes[unit].dsps.ceil() as u64,
    };
    Some(units.iter().zip(slots).map(region).collect())
}
