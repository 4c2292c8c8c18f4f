//! Code for a steady state. In a pipeline that is full or empty, most flags keep their values for many cycles. With
//! those as constants, enables fold away, and so does all the logic of an idle island.
//!
//! A version is entered only when its flags have their values and all that it leaves out has come to rest. It is left
//! as soon as a flag changes. So it computes exactly what the general code does.

use super::layout::VERSION;
use super::procedure::{Buffer, Draft, Op, Place, Procedure, Store};
use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use sluice_ir::{Graph, Value};

pub const SAMPLES: usize = 1024;
/// The shares of the remaining samples that one more flag may rule out, in each round of choosing.
const TOLERANCES: [f64; 8] = [0.0, 0.002, 0.005, 0.01, 0.02, 0.05, 0.2, 0.5];

/// A bit for each sample.
type Bits = [u64; SAMPLES / 64];

/// The values that the one-bit registers and inputs of a procedure have had.
pub struct Samples {
    flags: Vec<(Place, Bits)>,
    pub taken: usize,
}

fn count(bits: &Bits) -> f64 {
    bits.iter().map(|word| word.count_ones()).sum::<u32>().into()
}

impl Samples {
    pub fn new(procedure: &Procedure) -> Self {
        let flags = procedure.nodes.values().filter_map(|node| match node.op {
            Op::Load(place @ Place { width: 1, rows: 1, .. }) => Some((place, Bits::default())),
            _ => None,
        });
        Self { flags: flags.collect(), taken: 0 }
    }

    pub fn take(&mut self, block: &[u64], pins: &[u64]) {
        for (place, bits) in &mut self.flags {
            let word = (if place.buffer == Buffer::Pins { pins } else { block })[place.offset as usize / 8];
            bits[self.taken / 64] |= (word >> (place.offset % 8 * 8) & 1) << (self.taken % 64);
        }
        self.taken += 1;
    }

    /// The flags to fix, the least steady first. They give the greatest product of their number and of the cycles in
    /// which all hold. Those count twice, as each change of version costs time too.
    pub fn steady(&self) -> Vec<(Place, bool)> {
        let (mut left, mut open) = ([u64::MAX; SAMPLES / 64], self.flags.iter().collect::<Vec<_>>());
        let (mut chosen, mut best) = (Vec::new(), (0.0, 0));
        for tolerance in TOLERANCES {
            open.retain(|(place, bits)| {
                let with = |flip: u64| -> Bits { std::array::from_fn(|at| left[at] & (bits[at] ^ flip)) };
                let usual = count(&with(0)) * 2.0 > count(&left);
                let narrowed = with(if usual { 0 } else { u64::MAX });
                let is_steady = count(&narrowed) >= count(&left) * (1.0 - tolerance);
                if is_steady {
                    left = narrowed;
                    chosen.push((*place, usual));
                    let gain = count(&left).powi(2) * chosen.len() as f64;
                    best = if gain > best.0 { (gain, chosen.len()) } else { best };
                }
                !is_steady
            });
        }
        chosen.drain(..best.1).rev().collect()
    }
}

/// The edge with the flags as constants. A store that changes one also leaves the version.
fn fold(edge: &Procedure, flags: &FxHashMap<Place, bool>) -> Procedure {
    let draft = Draft::default();
    let new = draft.include(edge, |place| flags.get(place).copied());
    for store in &edge.stores {
        let (enable, value) = (new[store.enable], new[store.value]);
        match flags.get(&store.place) {
            Some(&usual) => {
                draft.store_rarely(store.place, enable & (value ^ draft.flag(usual)), draft.flag(!usual));
            }
            None if store.row.is_none() && value == draft.load(store.place, None) => {}
            None => {
                let row = store.row.map(|row| new[row].value);
                draft.push(Store { enable: enable.value, row, value: value.value, ..*store });
            }
        }
    }
    draft.finish()
}

/// Whether a store is to the ring of a unit, so that it writes each row in turn.
fn fills_ring(procedure: &Procedure, store: &Store) -> bool {
    let is_cycle = |row: Value| procedure.nodes[row].args.iter().any(|&arg| procedure.nodes[arg].op == Op::Cycle);
    store.row.is_some_and(is_cycle)
}

/// The places whose stores come to rest, as all that they read does. `own` are those that only this edge writes.
fn resting(folded: &Procedure, own: &FxHashSet<Place>) -> FxHashSet<Place> {
    let mut moving: FxHashSet<Place> = folded.stores.iter().map(|store| store.place).collect();
    let rings: FxHashSet<Place> = folded.stores.iter().filter(|it| fills_ring(folded, it)).map(|it| it.place).collect();
    let mut resting = FxHashSet::default();
    loop {
        let mut is_fixed = SecondaryMap::<Value, bool>::new();
        for (value, node) in &folded.nodes {
            let has_fixed_args = node.args.iter().all(|&arg| is_fixed[arg]);
            is_fixed[value] = match &node.op {
                Op::Cycle => false,
                Op::Load(place) => {
                    own.contains(place) && !moving.contains(place) && (has_fixed_args || rings.contains(place))
                }
                _ => has_fixed_args,
            };
        }
        let before = resting.len();
        for store in folded.stores.iter().filter(|store| own.contains(&store.place)) {
            let has_fixed_row = store.row.is_none_or(|row| is_fixed[row] || rings.contains(&store.place));
            if is_fixed[store.enable] && has_fixed_row && is_fixed[store.value] && moving.remove(&store.place) {
                resting.insert(store.place);
            }
        }
        if resting.len() == before {
            return resting;
        }
    }
}

/// Two procedures: one whose conditions say that the version may be entered, and the version's edge.
pub fn version(edge: &Procedure, flags: &[(Place, bool)]) -> [Procedure; 2] {
    let own: FxHashSet<Place> = edge.stores.iter().map(|it| it.place).filter(|it| it.buffer == Buffer::State).collect();
    let known: FxHashMap<Place, bool> = flags.iter().copied().collect();
    let folded = fold(edge, &known);
    let resting = resting(&folded, &own);
    let (entry, steady) = (Draft::default(), Draft::default());
    for &(place, usual) in flags {
        // Inputs can change at any cycle, so the edge tests them too.
        for draft in [&entry, &steady].into_iter().take(if own.contains(&place) { 1 } else { 2 }) {
            draft.require(draft.load(place, None) ^ draft.flag(!usual));
        }
    }
    let (tested, new) = (entry.include(&folded, |_| None), steady.include(&folded, |_| None));
    for store in &folded.stores {
        if !resting.contains(&store.place) {
            let (enable, row) = (new[store.enable], store.row.map(|row| new[row].value));
            steady.push(Store { enable: enable.value, row, value: new[store.value].value, ..*store });
            if known.contains_key(&store.place) {
                steady.store_rarely(Place::word(Buffer::State, VERSION, 64), enable, steady.constant(0u8, 64));
            }
            continue;
        }
        let rows = match fills_ring(&folded, store) {
            true => (0..store.place.rows).map(|row| Some(entry.constant(row, 64))).collect(),
            false => vec![store.row.map(|row| tested[row])],
        };
        for row in rows {
            entry.require(!tested[store.enable] | entry.load(store.place, row).equals(tested[store.value]));
        }
    }
    [entry.finish(), steady.finish()]
}
