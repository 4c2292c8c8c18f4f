//! The order in which the simulator works through a netlist, and where it keeps each value.
//!
//! Registers are read from one buffer and written to another, so each can be stored as soon as its input is known.
//! The work is cut into parts of bounded size, which keeps LLVM's time linear; a value that crosses between them goes
//! through the shared buffer, which also holds the RAMs and the results inside each unit's pipeline.
//!
//! Each large module under the top is a region, which evaluates for itself all the logic that it needs. So an idle
//! kernel's region can be skipped.

use crate::Pins;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use sluice_ir::Value;
use sluice_netlist::{Kind, ModuleId, Netlist, RamId};
use std::collections::BTreeMap;

const TASKS_PER_PART: usize = 600;
/// A module with fewer cells that have state is not worth a region.
const LEAST_REGION: usize = 100;
/// An idle kernel has long come to rest after this many cycles, and one for each row of a RAM that it may be clearing.
const SETTLING_CYCLES: u64 = 1024;

pub enum Task {
    /// Logic whose operands are known.
    Evaluate(Value),
    /// Gives a cell with state its input, or performs a write or a check.
    Clock(Value),
    /// The same for a wide cell, which costs nothing, nor does the logic that only it needs, unless it is enabled.
    Guarded { sink: Value, enable: Value, logic: Vec<Value> },
}

pub struct Part {
    /// The shared buffer's word of this number holds the cycle until which the part runs.
    pub region: usize,
    pub tasks: Vec<Task>,
}

pub struct Layout {
    pub pins: Pins,
    pub parts: Vec<Part>,
    /// The module of each region. One has all that the others do not.
    pub regions: Vec<Option<ModuleId>>,
    pub settling_cycles: u64,
    /// Byte offsets: of registers in their buffer, and of units and crossing values in the shared one.
    pub slots: SecondaryMap<Value, Option<u64>>,
    pub rams: SecondaryMap<RamId, u64>,
    pub register_words: usize,
    shared_words: usize,
}

/// The bytes that hold a value: a machine integer, or whole words.
pub fn bytes_for(width: u32) -> u64 {
    u64::from(if width <= 64 { width.div_ceil(8).next_power_of_two() } else { width.div_ceil(64) * 8 })
}

/// Every address has a row, and one more takes the writes that are not enabled.
pub fn rows(netlist: &Netlist, ram: RamId) -> u64 {
    u64::from(netlist.rams[ram].depth.max(2).next_power_of_two())
}

pub fn ring_size(latency: u32) -> u64 {
    (u64::from(latency) + 1).next_power_of_two()
}

impl Layout {
    pub fn of(netlist: &Netlist) -> Self {
        let (regions, sinks): (Vec<_>, Vec<_>) = regions(netlist).into_iter().unzip();
        let parts = parts(netlist, sinks);
        let (mut slots, mut rams) = (SecondaryMap::new(), SecondaryMap::new());
        let (mut register_bytes, mut shared_bytes) = (0u64, regions.len() as u64 * 8);
        let take = |end: &mut u64, width: u32, count: u64| {
            let start = end.next_multiple_of(bytes_for(width).min(8));
            *end = start + bytes_for(width) * count;
            start
        };
        for part in &parts {
            let mut known = FxHashSet::default();
            for task in &part.tasks {
                let (value, logic) = match task {
                    Task::Evaluate(value) | Task::Clock(value) => (*value, &[][..]),
                    Task::Guarded { sink, logic, .. } => (*sink, &logic[..]),
                };
                let cell = &netlist.cells[value];
                match &cell.kind {
                    Kind::Register { .. } | Kind::Read(_) => {
                        slots[value] = Some(take(&mut register_bytes, cell.width, 1))
                    }
                    Kind::Unit(unit) if unit.latency > 0 => {
                        slots[value] = Some(take(&mut shared_bytes, cell.width, ring_size(unit.latency)))
                    }
                    _ => _ = known.insert(value),
                }
                let own: FxHashSet<Value> = logic.iter().copied().collect();
                for &arg in logic.iter().chain([&value]).flat_map(|&user| &netlist.cells[user].args) {
                    if !netlist.cells[arg].is_source() && !known.contains(&arg) && !own.contains(&arg) {
                        slots[arg] = slots[arg].or_else(|| Some(take(&mut shared_bytes, netlist.cells[arg].width, 1)));
                    }
                }
            }
        }
        for (id, ram) in &netlist.rams {
            rams[id] = take(&mut shared_bytes, ram.width, rows(netlist, id) + 1);
        }
        Self {
            pins: Pins::of(netlist),
            parts,
            regions,
            settling_cycles: SETTLING_CYCLES + netlist.rams.values().map(|ram| u64::from(ram.depth)).max().unwrap_or(0),
            slots,
            rams,
            register_words: register_bytes.div_ceil(8) as usize,
            shared_words: shared_bytes.div_ceil(8) as usize,
        }
    }

    /// Every region is awake, each ROM has its contents, and the rest is zero.
    pub fn initial_shared(&self, netlist: &Netlist) -> Vec<u64> {
        let mut words = vec![0; self.shared_words];
        words[..self.regions.len()].fill(u64::MAX);
        for (id, ram) in &netlist.rams {
            for (entry, row) in ram.contents.iter().zip(0..) {
                for (byte, at) in entry.to_bytes_le().into_iter().zip(self.rams[id] + row * bytes_for(ram.width)..) {
                    words[at as usize / 8] |= u64::from(byte) << (at % 8 * 8);
                }
            }
        }
        words
    }
}

/// The cells of each region that act on the clock's edge.
fn regions(netlist: &Netlist) -> BTreeMap<Option<ModuleId>, Vec<Value>> {
    let mut by_module: BTreeMap<_, Vec<Value>> = BTreeMap::new();
    for value in netlist.live_cells(true) {
        let cell = &netlist.cells[value];
        if cell.width == 0 || cell.is_source() && !cell.args.is_empty() {
            let root = netlist.ancestors(cell.module).filter(|&module| netlist.modules[module].parent.is_some()).last();
            by_module.entry(root).or_default().push(value);
        }
    }
    let mut regions: BTreeMap<_, Vec<Value>> = BTreeMap::new();
    for (root, sinks) in by_module {
        regions.entry(root.filter(|_| sinks.len() >= LEAST_REGION)).or_default().extend(sinks);
    }
    regions
}

/// The enable of a cell that is wider than a machine word.
fn guard(netlist: &Netlist, sink: Value) -> Option<Value> {
    let cell = &netlist.cells[sink];
    let (enable, width) = match cell.kind {
        Kind::Register { .. } | Kind::Read(_) => (cell.args[1], cell.width),
        Kind::Write(ram) => (cell.args[0], netlist.rams[ram].width),
        _ => return None,
    };
    (width > 64 && netlist.constant(enable).is_none()).then_some(enable)
}

/// Each cell with state comes straight after the logic that it needs. All writes come after all reads.
fn parts(netlist: &Netlist, regions: Vec<Vec<Value>>) -> Vec<Part> {
    let (mut before, mut writes) = (Vec::new(), Vec::new());
    for (region, mut sinks) in regions.into_iter().enumerate() {
        let is_write = |sink: Value| matches!(netlist.cells[sink].kind, Kind::Write(_));
        sinks.sort_by_key(|&sink| (is_write(sink), guard(netlist, sink).is_some(), sink));
        let (others, writers) = sinks.split_at(sinks.partition_point(|&sink| !is_write(sink)));
        let mut orderer = Orderer { netlist, done: FxHashSet::default(), tasks: Vec::new() };
        others.iter().for_each(|&sink| orderer.clock(sink));
        writers.iter().for_each(|&sink| orderer.peek_ahead(sink));
        before.extend(cut(region, std::mem::take(&mut orderer.tasks)));
        writers.iter().for_each(|&sink| orderer.clock(sink));
        writes.extend(cut(region, orderer.tasks));
    }
    before.into_iter().chain(writes).collect()
}

fn cut(region: usize, tasks: Vec<Task>) -> impl Iterator<Item = Part> {
    let mut tasks = tasks.into_iter();
    let parts = std::iter::repeat_with(move || Part { region, tasks: tasks.by_ref().take(TASKS_PER_PART).collect() });
    parts.take_while(|part| !part.tasks.is_empty())
}

struct Orderer<'a> {
    netlist: &'a Netlist,
    done: FxHashSet<Value>,
    tasks: Vec<Task>,
}

impl Orderer<'_> {
    /// The logic that these values still need, each cell after its operands.
    fn missing(&self, values: &[Value]) -> Vec<Value> {
        let (mut stack, mut seen): (Vec<_>, _) =
            (values.iter().map(|&value| (value, false)).collect(), FxHashSet::default());
        let mut order = Vec::new();
        while let Some((value, has_operands)) = stack.pop() {
            if has_operands {
                order.push(value);
            } else if !self.netlist.cells[value].is_source() && !self.done.contains(&value) && seen.insert(value) {
                stack.push((value, true));
                stack.extend(self.netlist.cells[value].args.iter().map(|&arg| (arg, false)));
            }
        }
        order
    }

    fn evaluate(&mut self, values: &[Value]) {
        let logic = self.missing(values);
        self.done.extend(&logic);
        self.tasks.extend(logic.into_iter().map(Task::Evaluate));
    }

    /// Takes what a write needs from any RAM, before RAMs change.
    fn peek_ahead(&mut self, write: Value) {
        let mut logic = self.missing(&self.netlist.cells[write].args);
        logic.retain(|&value| matches!(self.netlist.cells[value].kind, Kind::Peek(_)));
        self.evaluate(&logic);
    }

    fn clock(&mut self, sink: Value) {
        let args = &self.netlist.cells[sink].args;
        if let Some(enable) = guard(self.netlist, sink) {
            self.evaluate(&[enable]);
            let logic = self.missing(args);
            if logic.len() < TASKS_PER_PART {
                return self.tasks.push(Task::Guarded { sink, enable, logic });
            }
        }
        self.evaluate(args);
        self.tasks.push(Task::Clock(sink));
    }
}
