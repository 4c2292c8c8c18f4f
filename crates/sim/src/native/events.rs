//! Runs a procedure without compiling it, and evaluates only what has changed. Most of a large design is at rest in
//! most cycles, so a short run ends before LLVM would have.
//!
//! A change sets marks: one for each node that uses the value, or for each store and its group. Nodes come after their
//! operands, so one sweep over the marks settles them.

use super::procedure::{Buffer, Op, Place, Procedure, Store};
use super::words::{blend, in_many, in_one, last_mask, set_to_number, words_for};
use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;
use sluice_ir::{Operator, Value};
use std::ops::Range;

/// Some marks in one word.
#[derive(Clone, Copy)]
struct Marks {
    word: u32,
    bits: u64,
}

#[derive(Clone, Copy)]
enum Action {
    /// The operands and the result are each one word. The first operand has `from` bits.
    Narrow {
        operator: Operator,
        args: [u32; 3],
        from: u8,
        width: u8,
    },
    /// A row of one word.
    Row {
        offset: u32,
        row: u32,
        bytes: u8,
        width: u8,
    },
    /// Bits from within one word of a wide value, or from it and the next.
    Extract {
        word: u32,
        low: u8,
        width: u8,
    },
    /// A register of one word.
    Register {
        offset: u32,
        width: u8,
    },
    Other,
}

struct Step {
    action: Action,
    /// Its first word among the values.
    slot: u32,
    users: Range<u32>,
}

/// A store, with the slots of its operands.
struct Write {
    place: Place,
    row: Option<u32>,
    value: u32,
    readers: Range<u32>,
}

/// Up to 64 stores with one enable. Those whose operands have changed keep their marks until it is set.
struct Group {
    enable: u32,
    writes: Vec<Write>,
    /// Those whose place others may write too, which must be repeated for as long as the enable is set.
    repeated: u64,
}

/// What equal regions share.
pub struct Schedule {
    steps: Vec<Step>,
    groups: Vec<Group>,
    marks: Vec<Marks>,
    /// The nodes that read what the procedure does not write, and are evaluated in every cycle.
    polled: Range<u32>,
    /// Where the marks of groups start, and those of stores, which have a word for each group.
    first_group: usize,
    first_store: usize,
    /// With the constants in place.
    initial: Vec<u64>,
}

/// One region's values, and the marks of what is to be evaluated next.
#[derive(Default)]
pub struct Events {
    values: Vec<u64>,
    marks: Vec<u64>,
    result: Vec<u64>,
}

/// Appends the marks with these numbers, and gives where they stand.
fn append(marks: &mut Vec<Marks>, numbers: &[usize]) -> Range<u32> {
    let start = marks.len() as u32;
    marks.extend(numbers.chunk_by(|a, b| a / 64 == b / 64).map(|near| Marks {
        word: (near[0] / 64) as u32,
        bits: near.iter().fold(0, |bits, number| bits | 1 << (number % 64)),
    }));
    start..marks.len() as u32
}

impl Schedule {
    /// The procedure has no conditions.
    pub fn new(procedure: &Procedure) -> Self {
        let (nodes, stores) = (&procedure.nodes, procedure.stores_by_enable(|_| 64));
        let first_group = nodes.len().div_ceil(64);
        let first_store = first_group + stores.len().div_ceil(64);
        let (mut users, mut writers) = (SecondaryMap::<Value, Vec<usize>>::new(), FxHashMap::<Place, u32>::default());
        for (at, group) in stores.iter().enumerate() {
            users[group[0].enable].push(first_group * 64 + at);
            for (bit, store) in group.iter().enumerate() {
                *writers.entry(store.place).or_default() += 1;
                let marks = [first_group * 64 + at, (first_store + at) * 64 + bit];
                store.data().for_each(|value| users[value].extend(marks));
            }
        }
        let is_own = |place: &Place| place.buffer == Buffer::State && writers.contains_key(place);
        let (mut readers, mut polled) = (FxHashMap::<Place, Vec<usize>>::default(), Vec::new());
        for (value, node) in nodes.iter().rev() {
            if users[value].is_empty() {
                continue;
            }
            users[value].sort_unstable();
            node.args.iter().for_each(|&arg| users[arg].push(value.index()));
            match &node.op {
                Op::Load(place) if is_own(place) => readers.entry(*place).or_default().push(value.index()),
                // A ROM changes only with its row.
                Op::Load(_) | Op::Cycle if node.args.is_empty() => polled.push(value.index()),
                _ => {}
            }
        }
        let (mut steps, mut marks, mut initial) = (Vec::<Step>::new(), Vec::new(), Vec::new());
        for (value, node) in nodes {
            let slot = initial.len();
            initial.resize(slot + words_for(node.width).max(1), 0);
            let is_narrow = node.args.iter().chain([&value]).all(|&it| nodes[it].width <= 64);
            let action = match node.op {
                Op::Pure(operator) if is_narrow => {
                    let args = [0, 1, 2].map(|at| node.args.get(at).map_or(0, |arg| steps[arg.index()].slot));
                    Action::Narrow { operator, args, from: nodes[node.args[0]].width as u8, width: node.width as u8 }
                }
                Op::Load(Place { buffer: Buffer::State, offset, width, .. }) if is_narrow && node.args.is_empty() => {
                    Action::Register { offset: offset as u32, width: width as u8 }
                }
                Op::Load(place @ Place { buffer: Buffer::State, offset, width, .. }) if is_narrow => {
                    let row = steps[node.args[0].index()].slot;
                    Action::Row { offset: offset as u32, row, bytes: place.bytes() as u8, width: width as u8 }
                }
                Op::Pure(Operator::Slice(low)) if node.width <= 64 => {
                    let word = steps[node.args[0].index()].slot + low / 64;
                    Action::Extract { word, low: (low % 64) as u8, width: node.width as u8 }
                }
                _ => Action::Other,
            };
            if let Op::Const(bits) = &node.op {
                set_to_number(&mut initial[slot..], bits);
            }
            steps.push(Step { action, slot: slot as u32, users: append(&mut marks, &users[value]) });
        }
        let slot = |value: Value| steps[value.index()].slot;
        let mut group = |stores: &Vec<&Store>| {
            let write = |store: &&Store| Write {
                place: store.place,
                row: store.row.map(slot),
                value: slot(store.value),
                readers: append(&mut marks, readers.get(&store.place).map_or(&[], |readers| readers)),
            };
            let is_shared = |store: &Store| !is_own(&store.place) || writers[&store.place] > 1;
            let repeated = stores.iter().rfold(0, |bits, store| bits << 1 | u64::from(is_shared(store)));
            Group { enable: slot(stores[0].enable), writes: stores.iter().map(write).collect(), repeated }
        };
        let groups = stores.iter().map(&mut group).collect();
        let polled = append(&mut marks, &polled);
        Self { steps, groups, marks, polled, first_group, first_store, initial }
    }

    #[inline(always)]
    fn mark(&self, which: &Range<u32>, marks: &mut [u64]) {
        self.marks[which.start as usize..which.end as usize].iter().for_each(|it| marks[it.word as usize] |= it.bits);
    }

    /// With everything marked.
    fn start(&self) -> Events {
        let counts =
            [self.steps.len(), self.groups.len()].into_iter().chain(self.groups.iter().map(|it| it.writes.len()));
        let words = |count: usize| (0..count).step_by(64).map(move |done| last_mask((count - done).min(64) as u32));
        Events { values: self.initial.clone(), marks: counts.flat_map(words).collect(), result: Vec::new() }
    }

    /// One clock edge. Gives how many nodes and stores it took. `events` start empty, and must be emptied whenever
    /// something else has written the block.
    pub fn run(&self, procedure: &Procedure, events: &mut Events, mut buffers: [&mut [u64]; 2], cycle: u64) -> u64 {
        if events.marks.is_empty() {
            *events = self.start();
        }
        self.mark(&self.polled, &mut events.marks);
        self.settle(procedure, events, &buffers, cycle) + self.commit(events, &mut buffers)
    }

    /// The first word of each node, with nothing stored.
    pub fn evaluate_all(&self, procedure: &Procedure, buffers: &[&mut [u64]], cycle: u64) -> impl Fn(Value) -> u64 {
        let mut events = self.start();
        self.settle(procedure, &mut events, buffers, cycle);
        move |value| events.values[self.steps[value.index()].slot as usize]
    }

    fn settle(&self, procedure: &Procedure, events: &mut Events, buffers: &[&mut [u64]], cycle: u64) -> u64 {
        let mut work = 0;
        for word in 0..self.first_group {
            while let Some(bit) = take_lowest(&mut events.marks[word]) {
                let (value, step) = (Value::new(word * 64 + bit), &self.steps[word * 64 + bit]);
                let result = match step.action {
                    Action::Narrow { operator, args, from, width } => {
                        in_one(operator, args.map(|arg| events.values[arg as usize]), from.into(), width.into())
                    }
                    Action::Register { offset, width } => Some(read(buffers[0], offset.into(), width.into())),
                    Action::Row { offset, row, bytes, width } => {
                        let offset = u64::from(offset) + events.values[row as usize] * u64::from(bytes);
                        Some(read(buffers[0], offset, width.into()))
                    }
                    Action::Extract { word, low, width } => {
                        let [below, above] = [0, 1].map(|at| u128::from(events.values[word as usize + at]));
                        Some(((above << 64 | below) >> low) as u64 & last_mask(width.into()))
                    }
                    Action::Other => None,
                };
                let has_changed = match result {
                    Some(result) => std::mem::replace(&mut events.values[step.slot as usize], result) != result,
                    None => self.evaluate(procedure, value, events, buffers, cycle),
                };
                if has_changed {
                    self.mark(&step.users, &mut events.marks);
                }
                work += 1;
            }
        }
        work
    }

    fn commit(&self, events: &mut Events, buffers: &mut [&mut [u64]]) -> u64 {
        let mut work = 0;
        for word in self.first_group..self.first_store {
            let mut marked = std::mem::take(&mut events.marks[word]);
            while let Some(bit) = take_lowest(&mut marked) {
                let at = (word - self.first_group) * 64 + bit;
                let group = &self.groups[at];
                if events.values[group.enable as usize] == 0 {
                    continue;
                }
                events.marks[word] |= u64::from(group.repeated != 0) << bit;
                let mut stores = std::mem::replace(&mut events.marks[self.first_store + at], group.repeated);
                while let Some(write) = take_lowest(&mut stores).map(|bit| &group.writes[bit]) {
                    if write.perform(&events.values, buffers) {
                        self.mark(&write.readers, &mut events.marks);
                    }
                    work += 1;
                }
            }
        }
        work
    }

    /// Any node. Gives whether it has changed.
    fn evaluate(
        &self,
        procedure: &Procedure,
        value: Value,
        events: &mut Events,
        buffers: &[&mut [u64]],
        cycle: u64,
    ) -> bool {
        let words = |value: Value| {
            let slot = self.steps[value.index()].slot as usize;
            slot..slot + words_for(procedure.nodes[value].width)
        };
        let (node, Events { values, result, .. }) = (&procedure.nodes[value], events);
        result.resize(words_for(node.width), 0);
        match node.op {
            Op::Const(_) => return false,
            Op::Cycle => result[0] = cycle,
            Op::Load(place) => {
                let row = node.args.first().map_or(0, |&row| values[words(row).start]);
                let (buffer, offset) = (&buffers[place.buffer as usize], place.offset_of(row));
                match &mut result[..] {
                    [word] => *word = read(buffer, offset, place.width),
                    many => many.copy_from_slice(&buffer[offset as usize / 8..][..words_for(place.width)]),
                }
            }
            Op::Table(ref entries) => result[0] = entries[values[words(node.args[0]).start] as usize],
            Op::Blend => blend([0, 1, 2].map(|at| &values[words(node.args[at])]), result),
            Op::Pure(operator) => {
                let args = node.args.iter().map(|&arg| (&values[words(arg)], procedure.nodes[arg].width));
                in_many(operator, args, result, node.width);
            }
        }
        replace(&mut values[words(value)], result)
    }
}

impl Write {
    /// Gives whether the place has changed.
    #[inline(always)]
    fn perform(&self, values: &[u64], buffers: &mut [&mut [u64]]) -> bool {
        let Place { buffer, width, .. } = self.place;
        let offset = self.place.offset_of(self.row.map_or(0, |row| values[row as usize])) as usize;
        let (place, value) = (&mut buffers[buffer as usize][offset / 8..], &values[self.value as usize..]);
        if width > 64 {
            return replace(&mut place[..words_for(width)], value);
        }
        let flips = (place[0] >> (offset % 8 * 8) ^ value[0]) & last_mask(width);
        place[0] ^= flips << (offset % 8 * 8);
        flips != 0
    }
}

fn read(buffer: &[u64], offset: u64, width: u32) -> u64 {
    buffer[offset as usize / 8] >> (offset % 8 * 8) & last_mask(width)
}

/// Gives whether any word differed.
fn replace(old: &mut [u64], new: &[u64]) -> bool {
    old.iter_mut().zip(new).fold(false, |differs, (old, &new)| differs | (std::mem::replace(old, new) != new))
}

fn take_lowest(bits: &mut u64) -> Option<usize> {
    let lowest = (*bits != 0).then_some(bits.trailing_zeros() as usize);
    *bits &= bits.wrapping_sub(1);
    lowest
}
