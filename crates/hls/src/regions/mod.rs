//! Gives the autorun kernels that channels join a region of the chip each, so that neighbours adjoin. The rest of the
//! design gets one region beside them, or the placer would put it in their midst.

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
/// A unit this many times the size of the usual one gets no region of its own, as all those have one size.
const MAX_SIZE_RATIO: f64 = 3.0;
/// The share of a region's LUTs that its unit fills, loosest first.
const DENSITIES: [f64; 2] = [0.6, 0.75];
/// The share of a tile that a LUT RAM takes.
const LUT_RAM_TILES: f64 = 0.75;

/// A channel's writer and reader, and its width.
type Link = ([usize; 2], u32);

struct Planner<'a> {
    program: &'a Program,
    device: &'a Device,
    /// Of each kernel, with the channels that it reads.
    areas: Vec<Area>,
    total: Area,
    links: Vec<Link>,
}

pub fn regions(program: &Program, plans: &[Plan], device: &Device, built: &Built, ledger: &Ledger) -> Vec<Region> {
    let mut by_module = SecondaryMap::<ModuleId, Area>::new();
    for (&(module, _), &area) in &ledger.by_place {
        built.netlist.holder(module).iter().for_each(|&holder| by_module[holder] += area);
    }
    let mut ends = SecondaryMap::<ChannelId, [Option<usize>; 2]>::new();
    for (kernel, plan) in plans.iter().enumerate() {
        plan.facts.sites.iter().for_each(|site| ends[site.call.channel][usize::from(site.is_send)] = Some(kernel));
    }
    let areas = built.kernel_modules.iter().map(|&module| by_module[module]).collect();
    let mut planner = Planner { program, device, areas, total: ledger.total, links: Vec::new() };
    for ((id, channel), &module) in program.channels.iter().zip(&built.channel_modules) {
        let [reader, writer] = ends[id];
        reader.iter().for_each(|&kernel| planner.areas[kernel] += by_module[module]);
        let joined = writer.zip(reader).filter(|(writer, reader)| writer != reader);
        planner.links.extend(joined.map(|ends| (ends.into(), channel.width)));
    }
    DENSITIES.into_iter().find_map(|density| planner.plan(density)).unwrap_or_default()
}

/// The width and height of the squarest rectangle of this many tiles.
fn rectangle(tiles: f64) -> [u32; 2] {
    let width = tiles.sqrt().ceil().max(1.0);
    [width, (tiles / width).ceil().max(1.0)].map(|side| side as u32)
}

impl Planner<'_> {
    fn plan(&self, density: f64) -> Option<Vec<Region>> {
        let (fabric, tiles) = (&self.device.fabric, |unit: &usize| self.tiles(&self.areas[*unit], density));
        let units = self.array(&tiles)?;
        let size = rectangle(units.iter().map(tiles).fold(0.0, f64::max));
        let slots = self.arrange(&units, [0, 1].map(|axis| fabric.size[axis] / size[axis]))?;
        let corners: Vec<_> = slots.iter().map(|slot| [0, 1].map(|axis| slot[axis] * size[axis])).collect();
        let span = [0, 1].map(|axis| corners.iter().map(|corner| corner[axis] + size[axis]).max().unwrap_or(0));

        // The rest goes on the side where its channels are shortest, and the whole in the middle of the chip.
        let rest = rectangle(self.tiles(&self.total, density) - units.iter().map(tiles).sum::<f64>());
        let centre = |unit: &usize| {
            units.binary_search(unit).ok().map(|at| [0, 1].map(|axis| corners[at][axis] + size[axis] / 2))
        };
        let outer: Vec<_> =
            self.links.iter().filter_map(|([from, to], width)| Some((centre(from).xor(centre(to))?, width))).collect();
        let length = |[array, other]: &[[u32; 2]; 2]| {
            let along = |end: &[u32; 2], axis: usize| (array[axis] + end[axis]).abs_diff(other[axis] + rest[axis] / 2);
            outer.iter().map(|(end, width)| u64::from(along(end, 0) + along(end, 1)) * u64::from(**width)).sum::<u64>()
        };
        let beside = self.side_by_side(span, rest).min_by_key(length);
        let alone = [0, 1].map(|axis| fabric.origin[axis] + (fabric.size[axis] - span[axis]) / 2);
        let origin = beside.map_or(alone, |[array, _]| array);

        let region = |kernel: &str, compute_id, [x, y]: [u32; 2], [width, height]: [u32; 2], area: Area| Region {
            kernel: kernel.into(),
            compute_id,
            x,
            y,
            width,
            height,
            ram_blocks: area.ram_blocks.ceil() as u64,
            dsps: area.dsps.ceil() as u64,
        };
        let own = units.iter().zip(&corners).map(|(&unit, corner)| {
            let (signature, corner) =
                (&self.program.kernels[unit].signature, [0, 1].map(|axis| origin[axis] + corner[axis]));
            region(&signature.name, signature.compute_id.unwrap_or_default(), corner, size, self.areas[unit])
        });
        Some(own.chain(beside.map(|[_, corner]| region("", [0; 3], corner, rest, Area::default()))).collect())
    }

    /// The autorun kernels that are joined to another and are not far larger than the others, in order.
    fn array(&self, tiles: &impl Fn(&usize) -> f64) -> Option<Vec<usize>> {
        let is_autorun = |&kernel: &usize| self.program.kernels[kernel].signature.compute_id.is_some();
        let mut units: Vec<usize> =
            self.links.iter().map(|link| link.0).filter(|ends| ends.iter().all(is_autorun)).flatten().collect();
        units.sort_by(|a, b| tiles(a).total_cmp(&tiles(b)).then(a.cmp(b)));
        units.dedup();
        let most = tiles(units.get(units.len() / 2)?) * MAX_SIZE_RATIO;
        units.retain(|unit| tiles(unit) <= most);
        units.sort_unstable();
        (units.len() >= MIN_UNITS).then_some(units)
    }

    /// The tiles that hold this much logic, and that are its share of the chip's RAM and DSP blocks.
    fn tiles(&self, area: &Area, density: f64) -> f64 {
        let (fabric, capacity) = (&self.device.fabric, &self.device.capacity);
        let (all, per_tile) = (f64::from(fabric.size[0] * fabric.size[1]), f64::from(fabric.luts_per_tile));
        let registers = area.registers / (per_tile * capacity.registers as f64 / capacity.luts as f64);
        let logic = (area.luts / per_tile + area.lut_rams * LUT_RAM_TILES).max(registers) / density;
        logic.max(all * area.dsps / capacity.dsps as f64).max(all * area.ram_blocks / capacity.ram_blocks as f64)
    }

    /// The column and row of each unit.
    fn arrange(&self, units: &[usize], room: [u32; 2]) -> Option<Vec<[u32; 2]>> {
        let numbered = |([from, to], _): &Link| Some([units.binary_search(from).ok()?, units.binary_search(to).ok()?]);
        let mut by_kernel: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        for (at, &unit) in units.iter().enumerate() {
            by_kernel.entry(&self.program.kernels[unit].signature.name).or_default().push(at);
        }
        let core = by_kernel.into_values().max_by_key(|copies| (copies.len(), copies[0]))?;
        grid::arrange(units.len(), &self.links.iter().filter_map(numbered).collect::<Vec<_>>(), &core, room)
    }

    /// Each way in which two rectangles can adjoin in the middle of the chip, as the corner of each.
    fn side_by_side(&self, first: [u32; 2], second: [u32; 2]) -> impl Iterator<Item = [[u32; 2]; 2]> {
        let fabric = &self.device.fabric;
        let centred = |axis: usize, length: u32| Some(fabric.origin[axis] + fabric.size[axis].checked_sub(length)? / 2);
        [(0, false), (0, true), (1, false), (1, true)].into_iter().filter_map(move |(axis, is_swapped)| {
            let mut corners = [[centred(1 - axis, first[1 - axis])?; 2], [centred(1 - axis, second[1 - axis])?; 2]];
            let start = centred(axis, first[axis] + second[axis])?;
            (corners[0][axis], corners[1][axis]) =
                if is_swapped { (start + second[axis], start) } else { (start, start + first[axis]) };
            Some(corners)
        })
    }
}
