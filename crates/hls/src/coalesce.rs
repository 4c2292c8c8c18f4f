//! Merges global accesses that are a constant distance apart into one wide access. Each lane keeps its own predicate.

use crate::facts::Pattern;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use sluice_board::GlobalMemory;
use sluice_ir::*;
use sluice_opt::affine::{Affine, Atom, Polynomial};
use sluice_opt::dependence::Dependence;
use std::collections::BTreeSet;

const MAX_BYTES: u32 = 256;
/// Lanes further apart than this and than a bus word get separate units.
const MAX_GAP: u32 = 32;

pub struct Group {
    pub memory: MemoryId,
    pub is_store: bool,
    /// In program order. Loads all happen where the first stands, and stores where the last does.
    pub lanes: Vec<Lane>,
    pub bytes: u32,
    pub align: u32,
    pub stride: Option<i32>,
    /// Whether the address moves only with loop counters.
    pub is_affine: bool,
    /// Whether a lane is volatile or atomic.
    pub is_ordered: bool,
    /// The variables that keep the start from being a multiple of the bus word.
    pub misaligned_by: Vec<String>,
}

pub struct Lane {
    pub access: Value,
    /// From the start of the group.
    pub offset: i64,
    pub bytes: u32,
}

impl Group {
    /// The lane in whose place the whole group stands.
    pub fn leader(&self) -> &Lane {
        &self.lanes[if self.is_store { self.lanes.len() - 1 } else { 0 }]
    }
}

fn extent(lanes: &[Lane]) -> (i64, i64) {
    lanes.iter().fold((i64::MAX, i64::MIN), |(low, high), lane| {
        (low.min(lane.offset), high.max(lane.offset + i64::from(lane.bytes)))
    })
}

pub fn is_affine(affine: &Affine, offset: &Polynomial) -> bool {
    offset
        .products()
        .flatten()
        .all(|&atom| !matches!(atom, Atom::Opaque(value) if affine.kernel[value].scope.is_some()))
}

fn misaligned_by(affine: &Affine, offset: &Polynomial, word_bytes: u32) -> Vec<String> {
    let loose = offset.0.iter().filter(|(_, coefficient)| coefficient.trailing_zeros() < word_bytes.ilog2());
    let name = |atom: &Atom| if let Atom::Opaque(value) = *atom { affine.kernel[value].name.as_deref() } else { None };
    let names: BTreeSet<_> = loose.flat_map(|(product, _)| product).filter_map(name).collect();
    names.into_iter().map(str::to_owned).collect()
}

pub fn groups(
    kernel: &Kernel,
    dependences: &[Dependence],
    pattern: impl Fn(Value) -> Pattern,
    affine: &Affine,
    bus: &GlobalMemory,
) -> Vec<Group> {
    let order = kernel.walk(None);
    // `known_from` is the position after which a value needs no further load, channel or loop.
    let (mut position, mut known_from) = (SecondaryMap::<Value, usize>::new(), SecondaryMap::<Value, usize>::new());
    for (at, &value) in order.iter().enumerate() {
        position[value] = at;
        known_from[value] = match kernel[value].op {
            Op::Pure(_) => kernel[value].args.iter().map(|&arg| known_from[arg]).max().unwrap_or(0),
            Op::Load(_) | Op::Result(_) | Op::Receive(_) | Op::Send(_) => at + 1,
            _ => 0,
        };
    }
    let (mut earlier, mut later) = (SecondaryMap::<Value, Vec<Value>>::new(), SecondaryMap::<Value, Vec<Value>>::new());
    for dependence in dependences.iter().filter(|dependence| dependence.carrier.is_none()) {
        earlier[dependence.to].push(dependence.from);
        later[dependence.from].push(dependence.to);
    }
    let (max_bytes, max_gap) =
        (MAX_BYTES.min(bus.word_bytes() * bus.max_burst / 2).into(), MAX_GAP.max(bus.word_bytes()).into());
    let mut groups: Vec<Group> = Vec::new();
    for is_store in [false, true] {
        let mut alike: FxHashMap<(Scope, MemoryId, Polynomial), Vec<usize>> = FxHashMap::default();
        for &value in &order {
            // No access moves across a fence.
            if kernel[value].is_fence() {
                alike.clear();
            }
            let is_wanted =
                |access: &Access| kernel[value].is_store() == is_store && kernel.memories[access.memory].is_global();
            let Some(access) = kernel[value].access().filter(is_wanted) else { continue };
            let Pattern { offset, stride, .. } = pattern(value);
            let lane = Lane { access: value, offset: offset.constant_term().into(), bytes: kernel.access_bytes(value) };
            let (start, end) = (lane.offset, lane.offset + i64::from(lane.bytes));
            let accepts = |group: &Group| {
                let ((low, high), first) = (extent(&group.lanes), position[group.lanes[0].access]);
                let overlaps =
                    group.lanes.iter().any(|other| other.offset < end && start < other.offset + i64::from(other.bytes));
                let can_move = match is_store {
                    true => group
                        .lanes
                        .iter()
                        .flat_map(|other| &later[other.access])
                        .all(|&waiter| position[waiter] > position[value]),
                    false => {
                        known_from[kernel[value].args[0]] <= first
                            && earlier[value].iter().all(|&store| position[store] < first)
                    }
                };
                can_move
                    && !(overlaps && (group.is_ordered || access.ordered))
                    && high.max(end) - low.min(start) <= max_bytes
                    && (start - high).max(low - end) <= max_gap
            };
            let candidates = alike.entry((kernel[value].scope, access.memory, offset.without_constant())).or_default();
            if let Some(&index) = candidates.iter().rfind(|&&index| accepts(&groups[index])) {
                if !is_store {
                    position[value] = position[groups[index].lanes[0].access];
                }
                groups[index].lanes.push(lane);
                groups[index].is_ordered |= access.ordered;
            } else {
                candidates.push(groups.len());
                groups.push(Group {
                    memory: access.memory,
                    is_store,
                    lanes: vec![lane],
                    bytes: 0,
                    align: 1,
                    stride,
                    is_affine: is_affine(affine, &offset),
                    is_ordered: access.ordered,
                    misaligned_by: misaligned_by(affine, &offset, bus.word_bytes()),
                });
            }
        }
    }
    for group in &mut groups {
        let (low, high) = extent(&group.lanes);
        group.bytes = (high - low) as u32;
        for lane in &mut group.lanes {
            lane.offset -= low;
            let Pattern { offset, align, .. } = pattern(lane.access);
            let proven = affine.alignment(&offset.plus(&Polynomial::constant(lane.offset as i32), -1));
            group.align =
                group.align.max(proven).max(1 << (align | lane.offset as u32).trailing_zeros()).min(BUFFER_ALIGNMENT);
        }
    }
    groups
}
