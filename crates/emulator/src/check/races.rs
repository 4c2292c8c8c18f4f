//! Accesses of different work-items that nothing puts in order, and barriers that only some reach.

use super::{Finding, Touch, element, verb};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use sluice_ir::*;

const PAGE_GRANULES: u64 = 256;

#[derive(Clone, Copy)]
struct Record {
    /// The count of accesses before it.
    time: u64,
    site: Value,
    /// Counted through all groups.
    item: u32,
}

#[derive(Clone, Copy, Default)]
struct History {
    write: Option<Record>,
    /// Two work-items' reads are enough, since a later write is by at most one of them.
    reads: [Option<Record>; 2],
}

/// What puts an earlier access before those of the current work-item.
#[derive(Clone, Copy, Default)]
struct Clock {
    now: u64,
    item: u32,
    group_start: u64,
    barrier: u64,
    /// Atomics may hand data over, so all before the last atomic write that this group could have read is in order.
    released: u64,
    acquired: u64,
}

pub struct Races<'a> {
    kernel: &'a Kernel,
    range: NdRange,
    granule: u64,
    is_watched: SecondaryMap<MemoryId, bool>,
    pages: FxHashMap<u64, Vec<History>>,
    clock: Clock,
    group: u32,
    /// How many work-items have reached the coming barrier, and the first of the group that has not.
    arrived: u32,
    absent: u32,
}

impl<'a> Races<'a> {
    pub fn new(kernel: &'a Kernel, launch: &Launch, granule: u64) -> Self {
        let is_shared =
            |memory: &Memory| kernel.signature.is_ndrange && (memory.is_global() || memory.space == Space::Local);
        let accesses = kernel.accesses();
        let may_be_written = |id: MemoryId| {
            let is_written = |other: MemoryId| accesses[other].iter().any(|&site| kernel[site].is_store());
            is_written(id) || kernel.memories[id].is_global() && launch.input(kernel, Input::Distinct) == BigUint::ZERO
        };
        let is_watched =
            kernel.memories.iter().map(|(id, memory)| (id, is_shared(memory) && may_be_written(id))).collect();
        let (pages, clock) = Default::default();
        Self { kernel, range: launch.range, granule, is_watched, pages, clock, group: 0, arrived: 0, absent: 0 }
    }

    fn group_items(&self) -> u32 {
        self.range.local.iter().product()
    }

    pub fn iterate(&mut self, id: LoopId, number: u64) {
        match self.kernel.loops[id].kind {
            LoopKind::Groups => {
                self.group += u32::from(self.clock.now > 0);
                self.clock.now += 1;
                (self.clock.group_start, self.clock.acquired) = (self.clock.now, 0);
            }
            LoopKind::Items => self.clock.item = self.group * self.group_items() + number as u32,
            _ => {}
        }
    }

    /// Each work-item that reaches a barrier passes one of its own, and then the group passes one.
    pub fn barrier(&mut self, site: Value) -> Finding {
        let (kernel, items) = (self.kernel, self.group_items());
        if !kernel.signature.is_ndrange {
            return Ok(());
        }
        if kernel[site].scope.is_some_and(|id| kernel.loops[id].kind == LoopKind::Items) {
            self.arrived += 1;
            self.absent += u32::from(self.absent == self.clock.item % items);
            return Ok(());
        }
        match (std::mem::take(&mut self.arrived), std::mem::take(&mut self.absent)) {
            (0, _) => {}
            (arrived, _) if arrived == items => self.clock.barrier = self.clock.now,
            (arrived, absent) => {
                let absent = self.describe(self.group * items + absent);
                let message =
                    format!("only {arrived} of a group's {items} work-items reach this barrier; {absent} does not");
                let fix = "move the barrier out of the condition, and let no work-item return before it";
                return Err(Diagnostic::error("barrier-divergence", kernel[site].pos, message, fix));
            }
        }
        Ok(())
    }

    pub fn touch(&mut self, touch: Touch) -> Finding {
        if !self.is_watched[touch.memory] {
            return Ok(());
        }
        let (kernel, is_global) = (self.kernel, self.kernel.memories[touch.memory].is_global());
        let is_ordered = |site: Value| kernel[site].access().is_some_and(|access| access.ordered);
        let record = Record { time: self.clock.now, site: touch.site, item: self.clock.item };
        self.clock.now += 1;
        match (is_ordered(touch.site), touch.is_store) {
            (true, true) => self.clock.released = record.time,
            (true, false) => self.clock.acquired = self.clock.released,
            _ => {}
        }
        let clock = self.clock;
        let is_past = |earlier: &Record| match earlier.time < clock.group_start {
            _ if earlier.time < clock.acquired => true,
            true => !is_global,
            false => earlier.time < clock.barrier,
        };
        let races = |earlier: &Record| {
            earlier.item != clock.item && !is_past(earlier) && !(is_ordered(earlier.site) && is_ordered(touch.site))
        };
        for granule in touch.granules(self.granule) {
            let page = self
                .pages
                .entry(granule / PAGE_GRANULES)
                .or_insert_with(|| vec![History::default(); PAGE_GRANULES as usize]);
            let history = &mut page[(granule % PAGE_GRANULES) as usize];
            // Work-items may all set one flag.
            let write = history.write.filter(|_| !touch.is_store || touch.differs);
            let reads = history.reads.into_iter().flatten().filter(|_| touch.is_store);
            if let Some(earlier) = reads.chain(write).find(races) {
                return Err(self.explain(touch, earlier));
            }
            match &mut history.reads {
                _ if touch.is_store => history.write = Some(record),
                [Some(first), second] if first.item != clock.item && !is_past(first) => *second = Some(record),
                [first, _] => *first = Some(record),
            }
        }
        Ok(())
    }

    fn explain(&self, touch: Touch, earlier: Record) -> Diagnostic {
        let kernel = self.kernel;
        let message = format!(
            "data race on `{}`: {} {} `{}`",
            kernel.memories[touch.memory].name,
            self.describe(self.clock.item),
            verb(touch.is_store),
            element(kernel, touch.site, touch.offset)
        );
        let (between, fix) = match earlier.time < self.clock.group_start {
            true => ("in another group", "groups cannot wait for each other: use atomics, or two launches"),
            false => ("with no barrier between", "put a barrier between the two accesses, or use atomics"),
        };
        let note =
            format!("{} {} it here, {between}", self.describe(earlier.item), verb(kernel[earlier.site].is_store()));
        Diagnostic::error("data-race", kernel[touch.site].pos, message, fix).with_note(kernel[earlier.site].pos, note)
    }

    /// A work-item by its global id.
    fn describe(&self, item: u32) -> String {
        let NdRange { dimensions, offset, global, local } = self.range;
        let (mut group, mut place) = (item / self.group_items(), item % self.group_items());
        let id = |axis: usize| {
            let groups = global[axis] / local[axis];
            let id = offset[axis] + group % groups * local[axis] + place % local[axis];
            (group, place) = (group / groups, place / local[axis]);
            id.to_string()
        };
        format!("work-item ({})", (0..dimensions as usize).map(id).collect::<Vec<_>>().join(", "))
    }
}
