//! Cuts a shift loop that treats its ends apart, as in `a[k] = k == LAST ? x : a[k + 1]`, into loops that do not.

use super::sweep::{MIN_TRIPS, can_shift, trips};
use crate::affine::{Affine, Atom};
use rustc_hash::FxHashMap;
use sluice_ir::{Operator::*, *};
use std::collections::BTreeSet;

const MAX_TESTS: usize = 8;

/// A comparison whose sides differ by `start + step * iteration`.
struct Test {
    value: Value,
    is_equality: bool,
    start: i64,
    step: i64,
}

struct Cuts {
    trips: i64,
    tests: Vec<Test>,
    /// Each carried value, with its step.
    counters: Vec<(Value, i64)>,
}

pub fn cut_off(kernel: &Kernel) -> Option<Kernel> {
    let affine = Affine::new(kernel);
    let loops: FxHashMap<_, _> =
        kernel.all_loops().into_iter().filter_map(|id| Some((id, cuts(&affine, id)?))).collect();
    (!loops.is_empty()).then(|| {
        kernel.rewritten(|rewriter| rewriter.body(&mut Cut { loops: &loops, known: FxHashMap::default() }, None))
    })
}

fn cuts(affine: &Affine, id: LoopId) -> Option<Cuts> {
    let (kernel, info) = (affine.kernel, &affine.kernel.loops[id]);
    info.pragmas.get("unroll").filter(|pragma| pragma.numbers.is_empty())?;
    let trips = i32::try_from(trips(kernel, id).filter(|&trips| trips >= MIN_TRIPS)?).ok()?.into();
    let tests: Vec<Test> = info.body.iter().filter_map(|&value| test(affine, id, value)).collect();
    let again = kernel[kernel.loop_inst(id)].args[1];
    let only_ends_loop = |test: &Test| test.value == again || kernel.operands(again, Not) == Some([test.value]);
    let moves = |value: Value| {
        !kernel[value].has_effect() || kernel[value].access().is_some_and(|access| can_shift(kernel, access))
    };
    let has_result = kernel.body_of(info.parent).iter().any(|&value| kernel[value].op == Op::Result(id));
    let is_used_inside = |test: &Test| {
        kernel.walk(Some(id)).iter().any(|&user| user != again && kernel[user].args.contains(&test.value))
    };
    let matters = |test: &Test| !only_ends_loop(test) || is_used_inside(test);
    if has_result
        || tests.len() > MAX_TESTS
        || !tests.iter().any(matters)
        || !kernel.walk(Some(id)).into_iter().all(moves)
    {
        return None;
    }
    let counter = |&value: &Value| Some((value, progression(affine, id, value)?.1));
    let counters =
        info.body.iter().filter(|&&value| kernel[value].op == Op::Carried).map(counter).collect::<Option<_>>()?;
    Some(Cuts { trips, tests, counters })
}

/// The first value and the step of a 32-bit number that moves evenly and does not overflow.
fn progression(affine: &Affine, id: LoopId, value: Value) -> Option<(i64, i64)> {
    let number =
        Some(affine.of(value)).filter(|number| affine.kernel[value].width == 32 && affine.range(number).is_some())?;
    let (step, start) = number.factor_out(Atom::Iteration(id));
    Some((start.as_constant()?.into(), step.as_constant()?.into()))
}

fn test(affine: &Affine, id: LoopId, value: Value) -> Option<Test> {
    let inst = &affine.kernel[value];
    let is_positive = |&side: &Value| affine.range(&affine.of(side)).is_some_and(|(low, _)| low >= 0);
    let right = match inst.op {
        Op::Pure(Eq | SLt) => progression(affine, id, inst.args[1])?,
        Op::Pure(ULt) if inst.args.iter().all(is_positive) => progression(affine, id, inst.args[1])?,
        Op::Pure(Slice(31)) => (0, 0),
        _ => return None,
    };
    let left = progression(affine, id, inst.args[0]).filter(|left| left.1 != right.1)?;
    Some(Test { value, is_equality: inst.op == Op::Pure(Eq), start: left.0 - right.0, step: left.1 - right.1 })
}

struct Cut<'c> {
    loops: &'c FxHashMap<LoopId, Cuts>,
    /// The outcome of each test in the part that is being built.
    known: FxHashMap<Value, bool>,
}

impl<'a> Pass<'a> for Cut<'_> {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        match (&rewriter.old[value].op, self.known.get(&value)) {
            (_, Some(&holds)) => rewriter.set(value, rewriter.new.flag(holds)),
            (&Op::Loop(id), _) if self.loops.contains_key(&id) => {
                let cuts = &self.loops[&id];
                // A test can change only next to the iteration in which its sides are equal.
                let near = cuts.tests.iter().flat_map(|test| (0..2).map(|after| -test.start / test.step + after));
                let edges: BTreeSet<i64> = near.map(|edge| edge.clamp(0, cuts.trips)).chain([0, cuts.trips]).collect();
                edges.iter().zip(edges.iter().skip(1)).for_each(|(&from, &to)| self.part(rewriter, id, cuts, from..to));
            }
            _ => rewriter.copy(self, value),
        }
    }
}

impl Cut<'_> {
    fn part(&mut self, rewriter: &mut Rewriter, id: LoopId, cuts: &Cuts, iterations: std::ops::Range<i64>) {
        let (kernel, ir, info) = (rewriter.old, rewriter.new, &rewriter.old.loops[id]);
        for test in &cuts.tests {
            let difference = test.start + test.step * iterations.start;
            self.known.insert(test.value, if test.is_equality { difference == 0 } else { difference < 0 });
        }
        ir.open_loop(info.pos, info.kind, info.pragmas.clone());
        let (index, repeats) =
            (ir.carried(ir.constant(0u8, 32)), ir.constant((iterations.end - iterations.start - 1) as u32, 32));
        ir.set_next(index, index.plus(1));
        for &(counter, step) in
            cuts.counters.iter().filter(|(counter, _)| rewriter.is_live(*counter)).collect::<Vec<_>>()
        {
            rewriter.set(
                counter,
                rewriter.get(kernel[counter].args[0]) + index.plus(iterations.start) * index.like(0).plus(step),
            );
        }
        rewriter.body(self, Some(id));
        ir.close_loop(rewriter.predicate(kernel.loop_inst(id)), !index.equals(repeats), Some(repeats));
    }
}
