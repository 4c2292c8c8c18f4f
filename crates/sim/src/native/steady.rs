//! Code for a steady state. In a pipeline that is full or empty, most flags, and wider registers of control, keep their
//! values for many cycles. With those as constants, enables fold away, and so does all the logic of an idle island.
//!
//! A version is entered only when its flags have their values and all that it leaves out has come to rest. It is left
//! as soon as a flag changes. So it computes exactly what the general code does.

use super::layout::IS_STEADY;
use super::order::cost;
use super::procedure::{Buffer, Draft, Op, Place, Procedure, Store};
use super::samples::{Cycles, Samples};
use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use sluice_ir::{Graph, Value};

/// In nodes, as are the costs below: a test for entering that fails, and a change of version beyond its test.
const POLL: f64 = 25.0;
const SWITCH: f64 = 600.0;
/// Each version must leave no more than this share of the time, to pay for its compilation.
const LEAST_GAIN: f64 = 0.95;

/// What a version assumes and costs.
pub struct Terms {
    flags: FxHashMap<Place, u64>,
    /// Of a cycle, without and with its share of entering and leaving.
    edge: f64,
    whole: f64,
}

impl Terms {
    /// What is saved in a cycle by changing to the other version, if it can hold when this one does.
    pub fn gain_from(&self, other: &Self) -> Option<f64> {
        let agrees = other.flags.iter().all(|(place, value)| self.flags.get(place).is_none_or(|own| own == value));
        Some(self.edge * LEAST_GAIN - POLL - other.whole).filter(|&gain| agrees && gain > 0.0)
    }
}

/// The entry and the edge of up to two versions. If there are two, the second holds in all cycles of the first.
pub fn worthwhile(edge: &Procedure, samples: &Samples) -> Vec<([Procedure; 2], Terms)> {
    let states = samples.steady_states();
    let build = |at: usize| version(&samples.weigh(edge, states[at].cycles), &states[at].fixed);
    let costs: Vec<_> = (0..states.len()).map(|at| build(at).each_ref().map(cost)).collect();
    let general = cost(&samples.weigh(edge, Cycles::ALL));
    let time = |chosen: &Vec<usize>| {
        let (mut time, mut covered, mut polls) = (0.0, 0.0, 0.0);
        for (rank, &at) in chosen.iter().enumerate() {
            let (share, entries) =
                (states[at].cycles.share(), chosen[rank..].iter().map(|&it| costs[it][0]).sum::<f64>());
            time += (share - covered) * (costs[at][1] + polls) + states[at].exit_rate() * (entries + SWITCH);
            (covered, polls) = (share, polls + POLL);
        }
        (time + (1.0 - covered) * (general + polls)) / LEAST_GAIN.powi(chosen.len() as i32)
    };
    let with_looser = |at: usize| (0..at).map(move |looser| vec![at, looser]).chain([vec![at]]);
    let choices = (0..states.len()).flat_map(with_looser).chain([Vec::new()]);
    let best = choices.min_by(|a, b| time(a).total_cmp(&time(b))).unwrap_or_default();
    let terms = |at: usize| {
        let (state, [entry, edge]) = (&states[at], costs[at]);
        let whole = edge + state.exit_rate() / state.cycles.share() * (entry + SWITCH);
        Terms { flags: state.fixed.iter().copied().collect(), edge, whole }
    };
    best.into_iter().map(|at| (build(at), terms(at))).collect()
}

/// The edge with the flags as constants. A store that changes one also leaves the version.
fn fold(edge: &Procedure, flags: &FxHashMap<Place, u64>) -> Procedure {
    let draft = Draft::default();
    let new = draft.include(edge, |place| flags.get(place).copied());
    for store in &edge.stores {
        let (enable, value) = (new[store.enable], new[store.value]);
        match flags.get(&store.place) {
            Some(&usual) => {
                let other = if value.width() == 1 { draft.flag(usual == 0) } else { value };
                draft.store_rarely(store.place, enable & !value.is(usual), other);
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
fn version(edge: &Procedure, flags: &[(Place, u64)]) -> [Procedure; 2] {
    let own: FxHashSet<Place> = edge.stores.iter().map(|it| it.place).filter(|place| !place.is_fault()).collect();
    let known: FxHashMap<Place, u64> = flags.iter().copied().collect();
    let folded = fold(edge, &known);
    let resting = resting(&folded, &own);
    let (entry, steady) = (Draft::default(), Draft::default());
    for &(place, usual) in flags {
        // Inputs can change at any cycle, so the edge tests them too.
        for draft in [&entry, &steady].into_iter().take(if own.contains(&place) { 1 } else { 2 }) {
            draft.require(draft.load(place, None).is(usual));
        }
    }
    let (tested, new) = (entry.include(&folded, |_| None), steady.include(&folded, |_| None));
    for store in &folded.stores {
        if !resting.contains(&store.place) {
            let (enable, row) = (new[store.enable], store.row.map(|row| new[row].value));
            steady.push(Store { enable: enable.value, row, value: new[store.value].value, ..*store });
            if known.contains_key(&store.place) {
                steady.store_rarely(Place::word(Buffer::State, IS_STEADY, 64), enable, steady.constant(0u8, 64));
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
