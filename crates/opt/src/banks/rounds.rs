//! Gathers accesses into rounds. Those of a round are sure to be in different banks, so each bank serves the round with
//! one port.

use super::scheme::{Motion, Placement, Usage};
use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use sluice_ir::*;

pub struct Round {
    /// Indices into the array's accesses.
    pub members: Vec<usize>,
    /// The access in whose place it is made: the first of its loads, or a store at or after the last of its own.
    pub at: Value,
}

/// Where each instruction stands in its body.
pub struct Order {
    position: SecondaryMap<Value, u32>,
    /// The position of the last instruction that it depends on and that cannot be moved up.
    ready: SecondaryMap<Value, u32>,
    /// Differs between two instructions that accesses must not be moved between.
    pub stretch: SecondaryMap<Value, u32>,
}

impl Order {
    pub fn new(kernel: &Kernel) -> Self {
        let mut order =
            Self { position: SecondaryMap::new(), ready: SecondaryMap::new(), stretch: SecondaryMap::new() };
        let (mut stretch, mut scope) = (0, None);
        for (value, position) in kernel.walk(None).into_iter().zip(1..) {
            let inst = &kernel[value];
            let is_fence = matches!(inst.op, Op::Loop(_) | Op::Declare(_))
                || inst.is_fence()
                || inst.access().is_some_and(|access| access.ordered);
            stretch += u32::from(is_fence || std::mem::replace(&mut scope, inst.scope) != inst.scope);
            (order.position[value], order.stretch[value]) = (position, stretch);
            stretch += u32::from(is_fence);
            order.ready[value] = match inst.op {
                Op::Pure(_) | Op::Const(_) | Op::Input(_) => {
                    inst.args.iter().map(|&arg| order.ready[arg]).max().unwrap_or(0)
                }
                Op::Carried => 0,
                _ => position,
            };
        }
        order
    }
}

/// A run of accesses whose loads can all go before its stores.
#[derive(Default)]
struct Phase<'p> {
    stretch: u32,
    /// The rounds of loads or of stores with some motions, and the first of those in which each place is free.
    rounds: FxHashMap<(bool, &'p [Motion]), Vec<usize>>,
    free: FxHashMap<(bool, &'p [Motion], &'p [u32]), usize>,
    /// All stores of a phase move together, so they meet only where their places are equal.
    stores: Option<(&'p [Motion], Value)>,
    written: FxHashSet<&'p [u32]>,
}

impl Phase<'_> {
    fn close(self, rounds: &mut [Round]) {
        if let Some((motions, last)) = self.stores {
            self.rounds[&(true, motions)].iter().for_each(|&round| rounds[round].at = last);
        }
    }
}

/// Rounds that are made in one place are listed in the order to make them.
pub fn gather(usage: &Usage, order: &Order, placements: &[Placement]) -> Vec<Round> {
    let (kernel, mut rounds, mut phase) = (usage.affine.kernel, Vec::<Round>::new(), Phase::default());
    for (member, (&(value, ..), Placement { motions, places })) in usage.accesses.iter().zip(placements).enumerate() {
        let (is_store, is_fixed) = (kernel[value].is_store(), motions.iter().all(|&motion| motion == Motion::Fixed));
        let may_meet =
            |(moving, _): (&[Motion], Value)| moving != motions || !is_store && phase.written.contains(&places[..]);
        if phase.stretch != order.stretch[value] || phase.stores.is_some_and(may_meet) || is_fixed && is_store {
            std::mem::replace(&mut phase, Phase { stretch: order.stretch[value], ..Phase::default() })
                .close(&mut rounds);
        }
        if is_fixed {
            rounds.push(Round { members: vec![member], at: value });
            continue;
        }
        let (open, free) = (
            phase.rounds.entry((is_store, motions)).or_default(),
            phase.free.entry((is_store, motions, places)).or_default(),
        );
        let ready = kernel[value].args.iter().map(|&arg| order.ready[arg]).max().unwrap_or(0);
        let admits = |&round: &usize| is_store || ready < order.position[rounds[round].at];
        *free = (*free..open.len()).find(|&at| admits(&open[at])).unwrap_or(open.len());
        if *free == open.len() {
            open.push(rounds.len());
            rounds.push(Round { members: Vec::new(), at: value });
        }
        rounds[open[*free]].members.push(member);
        *free += 1;
        if is_store {
            phase.stores = Some((motions, value));
            phase.written.insert(places);
        }
    }
    phase.close(&mut rounds);
    rounds
}
