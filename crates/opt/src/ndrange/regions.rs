//! Cuts a work-item's code at its barriers, and decides how each value gets from one region to another.
//!
//! A loop with a barrier in it is *shared*: the group goes round it together. Where its conditions can differ between
//! work-items it is also *divergent*, and goes round until no work-item is left in it.

use cranelift_entity::SecondaryMap;
use sluice_ir::*;
use std::collections::BTreeSet;

/// Up to this many additions are cheaper than a word of RAM for each work-item.
const MAX_RECOMPUTED_COST: u32 = 8;
const PRODUCT_COST: u32 = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Class {
    /// Dead, or inside a loop that one region holds whole.
    #[default]
    Inner,
    /// The same for the whole group.
    Uniform,
    /// Made again from the ids wherever it is needed, at this cost.
    Recomputed(u32),
    /// Made in this region, and kept in an array if another needs it.
    Pinned(usize),
    /// Carried round a shared loop, or the result of one. It is always in the array of this value.
    Stored(Value),
}

/// Code that each work-item runs without waiting.
#[derive(Default)]
pub struct Region {
    pub scope: Scope,
    pub values: Vec<Value>,
    /// The barrier or shared loop that follows it. `None` is the end of its scope.
    pub before: Option<Value>,
    /// What it needs of the values that it does not make.
    pub imports: BTreeSet<Value>,
    /// The stores that end it: the array's value, and what goes in.
    pub exports: Vec<(Value, Value)>,
}

pub struct Regions<'k> {
    kernel: &'k Kernel,
    live: SecondaryMap<Value, bool>,
    is_shared: SecondaryMap<LoopId, bool>,
    pub classes: SecondaryMap<Value, Class>,
    /// In program order.
    pub all: Vec<Region>,
}

/// The bodies where a group's work-items wait for each other: at a barrier, and round a blocking channel call, since
/// the vendor has each of them make one iteration of such a loop before any makes the next.
pub fn meeting_places(kernel: &Kernel) -> impl Iterator<Item = Scope> {
    let stays = |id: &LoopId| kernel.loops[*id].pragmas.get("unroll").is_none_or(|factor| !factor.numbers.is_empty());
    kernel.insts.values().filter_map(move |inst| match inst.op {
        Op::Barrier => Some(inst.scope),
        Op::Send(call) | Op::Receive(call) if call.blocks => kernel.enclosing(inst.scope).find(stays).map(Some),
        _ => None,
    })
}

impl<'k> Regions<'k> {
    pub fn of(kernel: &'k Kernel) -> Self {
        let (live, mut is_shared) = (kernel.liveness(), SecondaryMap::new());
        meeting_places(kernel).flat_map(|scope| kernel.enclosing(scope)).for_each(|id| is_shared[id] = true);
        let mut regions = Self { kernel, live, is_shared, classes: SecondaryMap::new(), all: Vec::new() };
        regions.find_uniform();
        regions.cut(None);
        regions.connect();
        regions
    }

    pub fn is_divergent(&self, id: LoopId) -> bool {
        self.kernel[self.kernel.loop_inst(id)].args[..2].iter().any(|&arg| self.classes[arg] != Class::Uniform)
    }

    /// Whether every region can make it for itself.
    pub fn is_free(&self, value: Value) -> bool {
        matches!(self.classes[value], Class::Uniform | Class::Recomputed(_))
    }

    pub fn carried(&self, id: LoopId) -> Vec<Value> {
        let body = self.kernel.loops[id].body.iter().copied();
        body.filter(|&value| self.live[value] && self.kernel[value].op == Op::Carried).collect()
    }

    /// The live instructions of a region, with those of its loops.
    pub fn walk(&self, region: &Region) -> Vec<Value> {
        let with_body = |&value: &Value| match self.kernel[value].op {
            Op::Loop(id) => [self.kernel.walk(Some(id)), vec![value]].concat(),
            _ => vec![value],
        };
        region.values.iter().flat_map(with_body).filter(|&value| self.live[value]).collect()
    }

    /// Takes all that could be uniform to be so, then withdraws that until nothing contradicts it.
    fn find_uniform(&mut self) {
        let kernel = self.kernel;
        let mut candidates = kernel.walk(None);
        candidates.retain(|&value| {
            let is_outer = kernel[value].scope.is_none_or(|id| self.is_shared[id]);
            is_outer
                && match kernel[value].op {
                    Op::Const(_) | Op::Input(_) | Op::WorkId(WorkId::Group, _) | Op::Pure(_) | Op::Carried => true,
                    Op::Result(id) => self.is_shared[id],
                    _ => false,
                }
        });
        candidates.iter().for_each(|&value| self.classes[value] = Class::Uniform);
        let mut count = usize::MAX;
        while std::mem::replace(&mut count, candidates.len()) > candidates.len() {
            candidates.retain(|&value| {
                let holds = kernel[value].args.iter().all(|&arg| self.classes[arg] == Class::Uniform)
                    && !matches!(kernel[value].op, Op::Result(id) if self.is_divergent(id));
                if !holds {
                    self.classes[value] = Class::Inner;
                }
                holds
            });
        }
    }

    fn cut(&mut self, scope: Scope) {
        let kernel = self.kernel;
        self.all.push(Region { scope, ..Region::default() });
        for &value in kernel.body_of(scope) {
            if !self.live[value] || self.classes[value] == Class::Uniform {
                continue;
            }
            let (inst, current) = (&kernel[value], self.all.len() - 1);
            let inner = if let Op::Loop(id) = inst.op { Some(id).filter(|&id| self.is_shared[id]) } else { None };
            if inner.is_some() || inst.op == Op::Barrier {
                self.all[current].before = Some(value);
                inner.into_iter().for_each(|id| self.cut(Some(id)));
                self.all.push(Region { scope, ..Region::default() });
                continue;
            }
            self.classes[value] = match inst.op {
                Op::Carried => Class::Stored(value),
                Op::Result(id) if self.is_shared[id] => {
                    let holds_it = |&carried: &Value| {
                        self.classes[carried] != Class::Uniform && kernel[carried].args[1] == inst.args[0]
                    };
                    Class::Stored(self.carried(id).into_iter().find(holds_it).unwrap_or(value))
                }
                // A result may stand after a barrier that its loop stands before.
                Op::Result(id) => self.classes[kernel.loop_inst(id)],
                _ => self.cost(inst).map_or(Class::Pinned(current), Class::Recomputed),
            };
            if let Class::Pinned(region) = self.classes[value] {
                self.all[region].values.push(value);
            }
        }
    }

    fn cost(&self, inst: &Inst) -> Option<u32> {
        let own = match inst.op {
            Op::WorkId(..) => 0,
            Op::Pure(operator) if operator.is_wiring() => 0,
            Op::Pure(Operator::Mul | Operator::SMul) => PRODUCT_COST,
            Op::Pure(operator) if !operator.is_float() && !operator.is_division() => 1,
            _ => return None,
        };
        let add = |sum, &arg: &Value| match self.classes[arg] {
            Class::Uniform => Some(sum),
            Class::Recomputed(cost) => Some(sum + cost),
            _ => None,
        };
        inst.args.iter().try_fold(own, add).filter(|&cost| cost <= MAX_RECOMPUTED_COST)
    }

    fn connect(&mut self) {
        let kernel = self.kernel;
        for at in 0..self.all.len() {
            for value in self.walk(&self.all[at]) {
                kernel[value].args.iter().for_each(|&arg| self.import(at, arg));
            }
        }
        // Inner loops come first, so all readers of a carried value are known before it is overwritten.
        for id in kernel.all_loops() {
            if self.is_shared[id] {
                self.connect_loop(id);
            }
        }
    }

    fn connect_loop(&mut self, id: LoopId) {
        let (kernel, inst) = (self.kernel, self.kernel.loop_inst(id));
        let entry = self.all.iter().position(|region| region.before == Some(inst)).expect("a region precedes it");
        let last = self.all.iter().rposition(|region| region.scope == Some(id)).expect("a region ends it");
        if self.is_divergent(id) {
            self.import(entry, kernel[inst].args[0]);
            self.import(last, kernel[inst].args[1]);
        }
        for &value in kernel.body_of(kernel.loops[id].parent) {
            if kernel[value].op == Op::Result(id) && self.classes[value] == Class::Stored(value) {
                self.export(last, value, kernel[value].args[0]);
            }
        }
        let mut early = Vec::new();
        for carried in self.carried(id) {
            let [initial, next] = [0, 1].map(|at| kernel[carried].args[at]);
            match (self.classes[carried], self.classes[next]) {
                (Class::Uniform, _) => continue,
                (_, Class::Pinned(made)) if self.all[made].scope == Some(id) => early.push((carried, next, made)),
                _ => self.export(last, carried, next),
            }
            if !self.is_free(initial) {
                self.export(entry, carried, initial);
            }
        }
        for (carried, next, made) in early {
            let is_read_later = self.all[made + 1..=last].iter().any(|region| region.imports.contains(&carried));
            self.export(if is_read_later { last } else { made }, carried, next);
        }
    }

    pub fn import(&mut self, region: usize, value: Value) {
        match self.classes[value] {
            Class::Inner => return,
            Class::Pinned(made) if made == region => return,
            Class::Pinned(made) if !self.all[made].exports.contains(&(value, value)) => {
                self.all[made].exports.push((value, value))
            }
            _ => {}
        }
        self.all[region].imports.insert(value);
    }

    fn export(&mut self, region: usize, array: Value, value: Value) {
        self.import(region, value);
        self.all[region].exports.push((array, value));
    }
}
