//! What a procedure's control has done at some random cycles.

use super::procedure::{Op, Place, Procedure};
use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use sluice_ir::Value;

pub const SAMPLES: usize = 1024;
/// The shares of the remaining samples that one more register may rule out, in each round of choosing.
const TOLERANCES: [f64; 10] = [0.0, 0.002, 0.005, 0.01, 0.02, 0.04, 0.08, 0.15, 0.3, 0.5];
const CLEARLY_FEWER: f64 = 0.94;
const LEAST_SHARE: f64 = 0.2;
/// A guess at how long an input stays at its rarer value.
const CYCLES_PER_PULSE: f64 = 4.0;
/// A value that a register has most of the time is all but sure to be among the first few.
const VALUES_KEPT: usize = 4;

/// A bit for each sample.
#[derive(Clone, Copy)]
pub struct Cycles([u64; SAMPLES / 64]);

impl Cycles {
    pub const ALL: Self = Self([u64::MAX; SAMPLES / 64]);
    const NONE: Self = Self([0; SAMPLES / 64]);

    fn count(self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    pub fn share(self) -> f64 {
        f64::from(self.count()) / SAMPLES as f64
    }

    fn or(self, other: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at] | other.0[at]))
    }

    fn within(self, other: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at] & other.0[at]))
    }

    fn add(&mut self, sample: usize) {
        self.0[sample / 64] |= 1 << (sample % 64);
    }
}

/// Values that some registers often have all at once.
#[derive(Clone)]
pub struct Steady {
    /// The least steady first.
    pub fixed: Vec<(Place, u64)>,
    pub cycles: Cycles,
    /// Those of its cycles at whose end a register changes, and the share of cycles that inputs have ruled out.
    exits: Cycles,
    lost_to_inputs: f64,
}

impl Steady {
    /// How often it is left, for each cycle.
    pub fn exit_rate(&self) -> f64 {
        self.exits.share() + self.lost_to_inputs / CYCLES_PER_PULSE
    }
}

struct Register {
    load: Value,
    place: Place,
    /// Its enable and its next value, unless it is an input.
    store: Option<[Value; 2]>,
    values: Vec<(u64, Cycles)>,
    changes: Cycles,
}

pub struct Samples {
    /// Those of one bit, and the wider ones that hold control and decide something.
    registers: Vec<Register>,
    /// For each store, when it was enabled.
    enables: Vec<(Value, Cycles)>,
    pub taken: usize,
}

impl Samples {
    pub fn new(procedure: &Procedure) -> Self {
        let mut decides = SecondaryMap::<Value, bool>::new();
        for (value, node) in procedure.nodes.iter().rev() {
            decides[value] |= node.width == 1;
            if decides[value] && matches!(node.op, Op::Pure(_)) {
                node.args.iter().for_each(|&arg| decides[arg] = true);
            }
        }
        let control: FxHashSet<_> = procedure.control.iter().collect();
        let stores: FxHashMap<_, _> = procedure.stores.iter().map(|it| (it.place, [it.enable, it.value])).collect();
        let registers = procedure.nodes.iter().filter_map(|(load, node)| match node.op {
            Op::Load(place @ Place { width: ..=64, rows: 1, .. })
                if place.width == 1 || decides[load] && control.contains(&place) =>
            {
                Some(Register {
                    load,
                    place,
                    store: stores.get(&place).copied(),
                    values: Vec::new(),
                    changes: Cycles::NONE,
                })
            }
            _ => None,
        });
        let enables = procedure.stores.iter().map(|store| (store.enable, Cycles::NONE)).collect();
        Self { registers: registers.collect(), enables, taken: 0 }
    }

    pub fn take(&mut self, value_of: impl Fn(Value) -> u64) {
        for Register { load, store, values, changes, .. } in &mut self.registers {
            let value = value_of(*load);
            if store.is_some_and(|[enable, next]| value_of(enable) != 0 && value_of(next) != value) {
                changes.add(self.taken);
            }
            if values.len() < VALUES_KEPT && values.iter().all(|&(known, _)| known != value) {
                values.push((value, Cycles::NONE));
            }
            values.iter_mut().filter(|(known, _)| *known == value).for_each(|(_, cycles)| cycles.add(self.taken));
        }
        let enabled = self.enables.iter_mut().filter(|(enable, _)| value_of(*enable) != 0);
        enabled.for_each(|(_, cycles)| cycles.add(self.taken));
        self.taken += 1;
    }

    /// The procedure, with how often each store was enabled in some of the samples.
    pub fn weigh(&self, procedure: &Procedure, cycles: Cycles) -> Procedure {
        let mut weighed = procedure.clone();
        for (store, (_, enabled)) in weighed.stores.iter_mut().zip(&self.enables) {
            store.percent = (100.0 * enabled.within(cycles).share() / cycles.share()).ceil() as u8;
        }
        weighed
    }

    /// Ever stricter steady states, each of which holds in clearly fewer samples than the one before.
    pub fn steady_states(&self) -> Vec<Steady> {
        let (mut state, mut states) =
            (Steady { fixed: Vec::new(), cycles: Cycles::ALL, exits: Cycles::NONE, lost_to_inputs: 0.0 }, Vec::new());
        let (mut open, mut noted) = (self.registers.iter().collect::<Vec<_>>(), 1.0);
        for tolerance in TOLERANCES {
            open.retain(|register| {
                let narrowed = register.values.iter().map(|&(value, cycles)| (value, cycles.within(state.cycles)));
                let usual = narrowed.max_by_key(|(_, cycles)| cycles.count());
                let Some((value, cycles)) = usual.filter(|it| it.1.share() >= state.cycles.share() * (1.0 - tolerance))
                else {
                    return true;
                };
                if cycles.share() < noted * CLEARLY_FEWER {
                    states.push(state.clone());
                    noted = cycles.share();
                }
                state.lost_to_inputs += register.store.map_or(state.cycles.share() - cycles.share(), |_| 0.0);
                state.fixed.insert(0, (register.place, value));
                (state.cycles, state.exits) = (cycles, state.exits.or(register.changes).within(cycles));
                false
            });
        }
        states.push(state);
        states.retain(|state| state.cycles.share() >= LEAST_SHARE);
        states
    }
}
