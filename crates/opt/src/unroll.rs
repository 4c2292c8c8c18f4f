//! `#pragma unroll`, in full or by a factor.

use crate::cycles::Cycles;
use crate::reduction::Reduction;
use crate::shift;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use sluice_ir::*;
use std::cell::OnceCell;

type Accesses = SecondaryMap<MemoryId, Vec<Value>>;

/// Twice the longest shift register in public designs.
const MAX_COPIES: u64 = 1 << 19;
const MAX_INSTRUCTIONS: usize = 4_000_000;
/// How far to follow a loop that has no trip count, in the hope that its test becomes constant.
const MAX_TRIAL_ITERATIONS: u64 = 4096;
/// From this factor, a count of the iterations left is less logic than each copy's own exit test.
const LEAST_FACTOR_TO_COUNT: u64 = 3;

/// With `spares_shifts`, long loops that may turn out to be shift registers are left as they are.
pub fn run(kernel: &Kernel, spares_shifts: bool) -> Result<Option<Kernel>, Diagnostic> {
    let accesses = kernel.accesses();
    let requests: FxHashMap<_, _> =
        kernel.all_loops().into_iter().filter_map(|id| Some((id, request(kernel, &accesses, id)?))).collect();
    if requests.is_empty() {
        return Ok(None);
    }
    let mut pass = Unroll { requests, cycles: OnceCell::new(), spares_shifts, changed: false, error: None };
    let unrolled = kernel.rewritten(|rewriter| rewriter.body(&mut pass, None));
    pass.error.map_or(Ok(pass.changed.then_some(unrolled)), Err)
}

/// Warnings for the loops that still wait to be unrolled in full.
pub fn refusals(kernel: &Kernel) -> Vec<Diagnostic> {
    let asks = |id: &LoopId| kernel.loops[*id].pragmas.get("unroll").is_some_and(|pragma| pragma.numbers.is_empty());
    let warn = |id: LoopId| {
        let message = "this loop is not unrolled, because the number of its iterations is not a constant";
        Diagnostic::warning(
            "no-effect",
            kernel.loops[id].pos,
            message,
            "give it a constant bound, or write `#pragma unroll N`",
        )
    };
    let mut warnings: Vec<_> = kernel.all_loops().into_iter().filter(asks).map(warn).collect();
    warnings.dedup();
    warnings
}

/// The factor asked for, where `u64::MAX` is in full.
fn request(kernel: &Kernel, accesses: &Accesses, id: LoopId) -> Option<u64> {
    let info = &kernel.loops[id];
    if info.kind == LoopKind::Copy {
        return feeds_registers(kernel, accesses, id).then_some(u64::MAX);
    }
    let factor = info.pragmas.get("unroll")?.numbers.first().map_or(u64::MAX, |&factor| factor.max(0) as u64);
    (factor > 1).then_some(factor)
}

/// Whether a copy loop is all that keeps one of its arrays from becoming registers.
fn feeds_registers(kernel: &Kernel, accesses: &Accesses, id: LoopId) -> bool {
    let is_copy = |value: Value| kernel[value].scope.is_some_and(|id| kernel.loops[id].kind == LoopKind::Copy);
    kernel.loops[id].body.iter().filter_map(|&value| kernel[value].access()).any(|Access { memory, .. }| {
        let mut others = accesses[memory].iter().filter(|&&value| !is_copy(value)).peekable();
        matches!(kernel.memories[memory].space, Space::Private | Space::Lasting(_))
            && others.peek().is_some()
            && others.all(|&value| kernel.constant(kernel[value].args[1]).is_some())
    })
}

/// Which copies of a body run.
#[derive(Clone, Copy)]
enum Runs<'a> {
    All,
    WhileTestHolds,
    /// This many iterations are left after that of the first copy.
    Counted(Expr<'a>),
}

/// `count > limit`, for a limit of so many bits. Such tests share all but those bits.
fn exceeds(count: Expr, limit: u64, bits: u32) -> Expr {
    let low = count.slice(0, bits);
    count.shift_down(bits).any() | low.like(limit).below(low)
}

struct Unroll {
    requests: FxHashMap<LoopId, u64>,
    cycles: OnceCell<Cycles>,
    spares_shifts: bool,
    changed: bool,
    error: Option<Diagnostic>,
}

impl<'a> Pass<'a> for Unroll {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        let kernel = rewriter.old;
        let Op::Loop(id) = kernel[value].op else { return rewriter.copy(self, value) };
        let Some(&factor) = self.requests.get(&id).filter(|_| self.error.is_none()) else {
            return rewriter.copy(self, value);
        };
        if rewriter.skip_if_never_run(value) {
            self.changed = true;
            return;
        }
        let repeats = kernel.repeats(id).map(|repeats| rewriter.get(repeats));
        let exact = repeats.and_then(Expr::as_u64).map(|repeats| repeats.saturating_add(1));
        if self.spares_shifts && exact.is_some_and(|count| count <= factor && shift::is_promising(kernel, id, count)) {
            self.spares_shifts = false;
            rewriter.copy(self, value);
            self.spares_shifts = true;
            return;
        }
        let bound = exact.or_else(|| most_iterations(rewriter, id)).filter(|&iterations| iterations <= factor);
        let copies = bound.unwrap_or(factor);
        if bound.is_none() && factor == u64::MAX {
            return rewriter.copy(self, value);
        }
        if copies > MAX_COPIES {
            self.refuse(
                kernel,
                id,
                format!("unrolling makes {copies} copies of this loop, above the limit of {MAX_COPIES}"),
            );
            return rewriter.copy(self, value);
        }
        self.changed = true;
        if bound.is_some() {
            let outer = rewriter.guard;
            rewriter.guard = rewriter.predicate(value);
            rewriter
                .carried(id)
                .iter()
                .for_each(|&carried| rewriter.set(carried, rewriter.get(kernel[carried].args[0])));
            self.repeat_body(rewriter, id, copies, if exact.is_some() { Runs::All } else { Runs::WhileTestHolds });
            rewriter.guard = outer;
            let unrolled = &mut rewriter.new.kernel_mut().unrolled;
            if kernel.loops[id].kind == LoopKind::Source && !unrolled.contains(&kernel.loops[id].pos) {
                unrolled.push(kernel.loops[id].pos);
            }
        } else {
            self.by_factor(rewriter, id, factor, exact.is_some_and(|iterations| iterations % factor == 0));
        }
    }
}

impl Unroll {
    fn refuse(&mut self, kernel: &Kernel, id: LoopId, message: String) {
        self.error.get_or_insert(Diagnostic::error(
            "limit",
            kernel.loops[id].pos,
            message,
            "unroll it by a smaller factor",
        ));
    }

    fn by_factor(&mut self, rewriter: &mut Rewriter, id: LoopId, factor: u64, divides: bool) {
        let (kernel, ir, value) = (rewriter.old, rewriter.new, rewriter.old.loop_inst(id));
        let (outer, predicate) = (std::mem::replace(&mut rewriter.guard, ir.flag(true)), kernel[value].args[0]);
        let mut pragmas = kernel.loops[id].pragmas.clone();
        for pragma in &mut pragmas.0 {
            match pragma.name.as_str() {
                "unroll" => pragma.name = "unrolled".into(),
                // Iterations that were `safelen` apart are now closer.
                "ivdep" => {
                    pragma.numbers.iter_mut().for_each(|distance| *distance = (*distance / factor as i64).max(1))
                }
                _ => {}
            }
        }
        ir.open_loop(kernel.loops[id].pos, kernel.loops[id].kind, pragmas);
        let carried: Vec<_> =
            rewriter.carried(id).into_iter().map(|old| (old, ir.carried(rewriter.get(kernel[old].args[0])))).collect();
        carried.iter().for_each(|&(old, new)| rewriter.set(old, new));
        let repeats = kernel.repeats(id).map(|repeats| rewriter.get(repeats));
        let repeats = repeats.map(|repeats| repeats.resize(repeats.width().max(bits_for(factor))));
        let runs = match repeats {
            _ if divides => Runs::All,
            Some(repeats) if factor >= LEAST_FACTOR_TO_COUNT => {
                let left = ir.carried(repeats);
                ir.set_next(left, left - left.like(factor));
                Runs::Counted(left)
            }
            _ => Runs::WhileTestHolds,
        };
        let (again, next) = self.repeat_body(rewriter, id, factor, runs);
        carried.iter().zip(next).for_each(|(&(_, new), next)| ir.set_next(new, next));
        rewriter.guard = outer;
        let repeats = repeats.map(|repeats| repeats.binary(Operator::UDiv, repeats.like(factor)));
        ir.close_loop(outer & rewriter.get(predicate), again, repeats);
    }

    /// The variables that a copy which does not run should leave alone, as their results then need no choice of their own.
    fn reductions(&self, kernel: &Kernel, id: LoopId) -> Vec<Value> {
        // Any other loop's test might join their recurrences.
        let cycles = kernel.repeats(id).map(|_| self.cycles.get_or_init(|| Cycles::new(kernel)));
        let found = cycles.into_iter().flat_map(|cycles| Reduction::find(kernel, cycles, id));
        found.filter(|reduction| !reduction.is_counter(kernel)).map(|reduction| reduction.carried).collect()
    }

    /// Copies the body, leaving each value used after the loop as that of the last copy to run. Returns whether a further
    /// iteration would run, and the carried values for it.
    fn repeat_body<'a>(
        &mut self,
        rewriter: &mut Rewriter<'a>,
        id: LoopId,
        copies: u64,
        which: Runs<'a>,
    ) -> (Expr<'a>, Vec<Expr<'a>>) {
        let kernel = rewriter.old;
        let escaping: Vec<Value> = rewriter.results(id).iter().map(|&result| kernel[result].args[0]).collect();
        let (carried, again) = (rewriter.carried(id), kernel[kernel.loop_inst(id)].args[1]);
        let (entered, mut runs, mut results, mut next) =
            (rewriter.guard, rewriter.new.flag(true), Vec::new(), Vec::new());
        let reductions = if matches!(which, Runs::All) { Vec::new() } else { self.reductions(kernel, id) };
        for copy in 0..copies {
            carried.iter().zip(next).for_each(|(&carried, next)| rewriter.set(carried, next));
            rewriter.guard = entered & runs;
            rewriter.body(self, Some(id));
            let merge = |(at, &value): (usize, &Value)| {
                results.get(at).map_or(rewriter.get(value), |&earlier| runs.select(rewriter.get(value), earlier))
            };
            results = escaping.iter().enumerate().map(merge).collect();
            let advance = |&carried: &Value| match rewriter.get(kernel[carried].args[1]) {
                next if reductions.contains(&carried) => runs.select(next, rewriter.get(carried)),
                next => next,
            };
            next = carried.iter().map(advance).collect();
            runs = match which {
                Runs::All if copy + 1 < copies => runs,
                Runs::Counted(left) => runs & exceeds(left, copy, bits_for(copies - 1)),
                _ => runs & rewriter.get(again),
            };
            if rewriter.new.kernel().insts.len() > MAX_INSTRUCTIONS {
                self.refuse(
                    kernel,
                    id,
                    format!("unrolling makes more than {MAX_INSTRUCTIONS} operations, the limit for a kernel"),
                );
            }
            if self.error.is_some() {
                break;
            }
        }
        escaping.iter().zip(results).for_each(|(&value, result)| rewriter.set(value, result));
        (runs, next)
    }
}

/// Runs the loop on constants alone, until its test is sure to fail.
fn most_iterations(rewriter: &Rewriter, id: LoopId) -> Option<u64> {
    let kernel = rewriter.old;
    let (carried, again) = (rewriter.carried(id), kernel[kernel.loop_inst(id)].args[1]);
    let mut state: Vec<_> = carried.iter().map(|&value| rewriter.get(kernel[value].args[0]).as_constant()).collect();
    for iteration in 1..=MAX_TRIAL_ITERATIONS {
        let mut known = carried.iter().copied().zip(state.clone()).collect();
        if fold(rewriter, id, again, &mut known) == Some(BigUint::ZERO) {
            return Some(iteration);
        }
        let next: Vec<_> = carried.iter().map(|&value| fold(rewriter, id, kernel[value].args[1], &mut known)).collect();
        if std::mem::replace(&mut state, next) == state {
            break;
        }
    }
    None
}

fn fold(
    rewriter: &Rewriter,
    id: LoopId,
    value: Value,
    known: &mut FxHashMap<Value, Option<BigUint>>,
) -> Option<BigUint> {
    let inst = &rewriter.old[value];
    if inst.scope != Some(id) {
        return rewriter.get(value).as_constant();
    }
    if let Some(bits) = known.get(&value) {
        return bits.clone();
    }
    let Op::Pure(operator) = inst.op else { return None };
    let args: Vec<_> = inst.args.iter().map(|&arg| fold(rewriter, id, arg, known)).collect();
    let operands: Option<Vec<_>> =
        args.iter().zip(&inst.args).map(|(bits, &arg)| Some((bits.as_ref()?, rewriter.old[arg].width))).collect();
    let bits = match operator {
        Operator::And if args.contains(&Some(BigUint::ZERO)) => Some(BigUint::ZERO),
        Operator::Or if args.contains(&Some(mask(inst.width))) => Some(mask(inst.width)),
        _ => operands.map(|operands| operator.evaluate(&operands, inst.width)),
    };
    known.insert(value, bits.clone());
    bits
}
