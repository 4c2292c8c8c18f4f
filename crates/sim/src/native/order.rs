//! Orders a procedure so that it can store in place. Stores with one enable share a branch, which also holds the logic
//! that only they need. Readers go before writers; where they cannot, the old value is loaded early.

use super::procedure::{Op, Place, Procedure, Store};
use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;
use sluice_ir::Value;

/// Functions of bounded size keep LLVM's time linear.
const NODES_PER_PART: usize = 1500;
/// All values of a step are computed before any is stored, so they should fit the processor's registers.
const STORES_PER_STEP: usize = 8;

pub struct Step<'a> {
    /// What is computed whatever the enable is, and what only if it is set.
    pub before: Vec<Value>,
    pub inside: Vec<Value>,
    pub enable: Value,
    /// With none, the enable is one of the procedure's conditions.
    pub stores: Vec<&'a Store>,
}

impl Step<'_> {
    fn size(&self) -> usize {
        1 + self.before.len() + self.inside.len() + self.stores.len()
    }
}

#[derive(Default)]
pub struct Part<'a> {
    pub steps: Vec<Step<'a>>,
    /// Its values that later parts need.
    pub kept: Vec<Value>,
}

/// Which steps need a node.
#[derive(Clone, Copy, Default, PartialEq)]
enum Need {
    #[default]
    None,
    InsideOf(usize),
    Always,
}

impl Need {
    fn join(self, other: Self) -> Self {
        if self == Self::None || self == other { other } else { Self::Always }
    }
}

fn steps(procedure: &Procedure) -> Vec<Step<'_>> {
    let most = |enable: Value| if matches!(procedure.nodes[enable].op, Op::Const(_)) { 1 } else { STORES_PER_STEP };
    let conditions = procedure.conditions.iter().map(|&condition| (condition, Vec::new()));
    let groups = procedure.stores_by_enable(most).into_iter().map(|stores| (stores[0].enable, stores));
    conditions
        .chain(groups)
        .map(|(enable, stores)| Step { before: Vec::new(), inside: Vec::new(), enable, stores })
        .collect()
}

struct Orderer<'a> {
    procedure: &'a Procedure,
    needs: SecondaryMap<Value, Need>,
    /// The nodes that use each node, and after their numbers, the steps.
    users: SecondaryMap<Value, Vec<usize>>,
    loads: FxHashMap<Place, Vec<Value>>,
    /// The uses that are still to come.
    pending: SecondaryMap<Value, usize>,
    is_done: SecondaryMap<Value, bool>,
}

impl<'a> Orderer<'a> {
    fn new(procedure: &'a Procedure, steps: &[Step]) -> Self {
        let (mut needs, mut users) = (SecondaryMap::<_, Need>::new(), SecondaryMap::<_, Vec<usize>>::new());
        let mut loads = FxHashMap::<_, Vec<Value>>::default();
        for (at, step) in steps.iter().enumerate() {
            let data = step.stores.iter().flat_map(|store| store.data()).map(|value| (value, Need::InsideOf(at)));
            for (value, need) in data.chain([(step.enable, Need::Always)]) {
                needs[value] = needs[value].join(need);
                users[value].push(procedure.nodes.len() + at);
            }
        }
        for (value, node) in procedure.nodes.iter().rev() {
            if needs[value] == Need::None {
                continue;
            }
            for &arg in &node.args {
                needs[arg] = needs[arg].join(needs[value]);
                users[arg].push(value.index());
            }
            if let Op::Load(place) = node.op {
                loads.entry(place).or_default().push(value);
            }
        }
        let pending = users.iter().map(|(value, users)| (value, users.len())).collect();
        Self { procedure, needs, users, loads, pending, is_done: SecondaryMap::new() }
    }

    fn overwritten(&self, step: &Step) -> Vec<Value> {
        step.stores.iter().filter_map(|store| self.loads.get(&store.place)).flatten().copied().collect()
    }

    /// Each step after those that read what it overwrites, as far as cycles allow. Conditions and checks, which
    /// overwrite nothing, come first and keep their order.
    fn sequence(&self, steps: &[Step]) -> Vec<usize> {
        let nodes = self.procedure.nodes.len();
        let mut roots: Vec<usize> = (0..steps.len()).collect();
        roots.sort_by_key(|&at| !steps[at].stores.iter().all(|store| store.place.is_fault()));
        let mut stack: Vec<_> = roots.into_iter().rev().map(|at| (nodes + at, false)).collect();
        let (mut is_seen, mut sequence) = (vec![false; nodes + steps.len()], Vec::new());
        while let Some((item, is_finished)) = stack.pop() {
            if is_finished {
                sequence.push(item - nodes);
            } else if std::mem::replace(&mut is_seen[item], true) {
                continue;
            } else if item < nodes {
                stack.extend(self.users[Value::new(item)].iter().map(|&user| (user, false)));
            } else {
                stack.push((item, true));
                stack.extend(self.overwritten(&steps[item - nodes]).iter().map(|load| (load.index(), false)));
            }
        }
        sequence
    }

    /// Lists a node after its operands. A register is loaded again at each use, so it is not listed.
    fn compute(&mut self, value: Value, step: &mut Step, inside: Option<Need>) {
        let args = &self.procedure.nodes[value].args;
        if !args.is_empty() && !std::mem::replace(&mut self.is_done[value], true) {
            for &arg in args {
                self.compute(arg, step, inside);
                self.pending[arg] -= 1;
            }
            if inside == Some(self.needs[value]) { &mut step.inside } else { &mut step.before }.push(value);
        }
    }

    fn fill(&mut self, at: usize, step: &mut Step) {
        let data: Vec<_> = step.stores.iter().flat_map(|store| store.data()).collect();
        for value in [step.enable].into_iter().chain(data) {
            self.compute(value, step, Some(Need::InsideOf(at)));
            self.pending[value] -= 1;
        }
        let overwritten = self.overwritten(step);
        overwritten.iter().for_each(|&load| self.compute(load, step, None));
        for load in overwritten {
            if self.pending[load] > 0 && !std::mem::replace(&mut self.is_done[load], true) {
                step.before.push(load);
            }
        }
    }
}

/// The nodes and stores that a run takes on average.
pub fn cost(procedure: &Procedure) -> f64 {
    let cost = |step: &Step| {
        let share = step.stores.first().map_or(0.0, |store| f64::from(store.percent) / 100.0);
        (1 + step.before.len()) as f64 + share * (step.inside.len() + step.stores.len()) as f64
    };
    parts(procedure).iter().flat_map(|part| &part.steps).map(cost).sum()
}

pub fn parts(procedure: &Procedure) -> Vec<Part<'_>> {
    let steps = steps(procedure);
    let mut orderer = Orderer::new(procedure, &steps);
    let sequence = orderer.sequence(&steps);
    let mut steps: Vec<_> = steps.into_iter().map(Some).collect();
    let (mut parts, mut part, mut size) = (Vec::new(), Part::default(), 0);
    for at in sequence {
        if size >= NODES_PER_PART {
            let computed = part.steps.iter().flat_map(|step| &step.before);
            part.kept = computed.copied().filter(|&value| orderer.pending[value] > 0).collect();
            parts.push(std::mem::take(&mut part));
            size = 0;
        }
        let mut step = steps[at].take().expect("each step comes once");
        orderer.fill(at, &mut step);
        size += step.size();
        part.steps.push(step);
    }
    parts.push(part);
    parts
}
