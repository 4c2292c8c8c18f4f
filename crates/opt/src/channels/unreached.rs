//! Drops the channel calls whose conditions can never all hold. The copies at the edge of an array often have such
//! calls, to neighbours that do not exist.

use crate::affine::Affine;
use crate::apply;
use rustc_hash::FxHashMap;
use sluice_ir::{Operator::*, *};
use std::collections::{BTreeMap, BTreeSet};

/// A condition with more cases than this is taken to hold in some.
const MAX_CASES: usize = 4096;

pub fn run(kernel: &mut Kernel) {
    apply(kernel, crate::low_bits::run);
    apply(kernel, drop_calls);
}

fn drop_calls(kernel: &Kernel) -> Option<Kernel> {
    let counted = crate::trip_count::run(kernel).map(|counted| counted.simplified());
    let kernel = counted.as_ref().unwrap_or(kernel);
    let affine = Affine::new(kernel);
    let calls = kernel.walk(None).into_iter().filter(|&value| kernel[value].channel_call().is_some());
    let unreached = calls.filter(|&call| !can_hold(&affine, kernel[call].args[0]));
    crate::known::replace(kernel, unreached.map(|call| (call, 0)).collect())
}

/// A condition as logic on flags, and on comparisons of numbers with constants.
#[derive(Default)]
struct Condition {
    /// Each after its operands.
    steps: Vec<Value>,
    /// For each flag and number, enough values to give every outcome of the comparisons.
    samples: BTreeMap<Value, BTreeSet<u64>>,
}

fn can_hold(affine: &Affine, predicate: Value) -> bool {
    let (kernel, mut condition) = (affine.kernel, Condition::default());
    condition.add(affine, predicate);
    let cases = condition.samples.values().try_fold(1usize, |cases, samples| cases.checked_mul(samples.len()));
    let Some(cases) = cases.filter(|&cases| cases <= MAX_CASES) else { return true };
    (0..cases).any(|mut case| {
        let mut known: FxHashMap<Value, BigUint> = FxHashMap::default();
        for (&value, samples) in &condition.samples {
            known.extend(samples.iter().nth(case % samples.len()).map(|&sample| (value, sample.into())));
            case /= samples.len();
        }
        for &step in &condition.steps {
            let inst = &kernel[step];
            let args: Vec<_> = inst.args.iter().map(|arg| (&known[arg], kernel[*arg].width)).collect();
            let result = match &inst.op {
                Op::Pure(operator) => operator.evaluate(&args, inst.width),
                _ => kernel.constant(step).cloned().unwrap_or_default(),
            };
            known.insert(step, result);
        }
        known[&predicate].bit(0)
    })
}

impl Condition {
    fn add(&mut self, affine: &Affine, flag: Value) {
        let (kernel, inst) = (affine.kernel, &affine.kernel[flag]);
        if self.steps.contains(&flag) || self.samples.contains_key(&flag) {
            return;
        }
        let compared = || {
            let at = inst.args.iter().position(|&arg| kernel.constant_u64(arg).is_some())?;
            Some((inst.args[1 - at], inst.args[at])).filter(|&(number, _)| (2..=64).contains(&kernel[number].width))
        };
        match inst.op {
            Op::Const(_) => {}
            Op::Pure(And | Or | Xor | Not | Select) => inst.args.iter().for_each(|&arg| self.add(affine, arg)),
            Op::Pure(Eq | ULt | SLt) if compared().is_some() => {
                compared().into_iter().for_each(|(number, bound)| self.compare(affine, number, bound))
            }
            _ => return self.samples.entry(flag).or_default().extend([0, 1]),
        }
        self.steps.push(flag);
    }

    /// A comparison's outcome changes only beside its bound, or where a number wraps or changes its sign.
    fn compare(&mut self, affine: &Affine, number: Value, bound: Value) {
        let (kernel, width) = (affine.kernel, affine.kernel[number].width);
        let ones = u64::MAX >> (64 - width);
        let range = (width == 32).then(|| affine.range(&affine.of(number))).flatten();
        let edges = [kernel.constant_u64(bound).unwrap_or(0), 0, 1 << (width - 1)];
        let near = edges.into_iter().flat_map(|edge| [-1, 0, 1].map(|step| edge.wrapping_add_signed(step)));
        let within = |sample: u64| range.map_or(sample, |(low, high)| i64::from(sample as i32).clamp(low, high) as u64);
        self.samples.entry(number).or_default().extend(near.map(|sample| within(sample) & ones));
        self.steps.push(bound);
    }
}
