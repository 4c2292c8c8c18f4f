//! Dependences between global accesses that cannot hold. Each one kept would make a store wait for memory.

use sluice_ir::*;
use sluice_opt::affine::{Affine, Atom, Polynomial};
use sluice_opt::dependence::Dependence;

pub fn is_void(affine: &Affine, &Dependence { from, to, carrier, unless_distinct }: &Dependence) -> bool {
    let kernel = affine.kernel;
    let is_global = kernel[from].access().is_some_and(|access| kernel.memories[access.memory].is_global());
    is_global
        && kernel[from].scope == kernel[to].scope
        && (carrier.is_none() && are_exclusive(kernel, from, to)
            || !unless_distinct && rows_differ(affine, from, to) == Some(true))
}

/// Whether they are on branches of which an iteration takes at most one.
fn are_exclusive(kernel: &Kernel, a: Value, b: Value) -> bool {
    let [first, second] = [a, b].map(|access| kernel.conjuncts(kernel[access].args[0]));
    let denies = |terms: &[Value], others: &[Value]| {
        terms.iter().filter_map(|&term| kernel.operands(term, Operator::Not)).any(|[denied]| others.contains(&denied))
    };
    denies(&first, &second) || denies(&second, &first)
}

/// Whether their loop walks along rows of a width that is known only at launch, and they are never in the same row, as
/// with `a[2 * y * width + x]` and `a[(2 * y + 1) * width + x]` for `x < width`.
fn rows_differ(affine: &Affine, from: Value, to: Value) -> Option<bool> {
    let kernel = affine.kernel;
    let id = kernel[from].scope?;
    let varies = |atom: Atom| kernel.enclosing(Some(id)).any(|around| affine.varies_in(atom, around));
    let [(step, start), (other_step, other_start)] =
        [from, to].map(|access| affine.offset(access).factor_out(Atom::Iteration(id)));
    let step = i64::from(step.as_constant().filter(|&bytes| bytes > 0 && step == other_step)?);

    // The loop repeats `width` less some number of times, where `width` is a multiple of one launch constant.
    let repeats = affine.of(kernel.repeats(id)?);
    let width = repeats.without_constant();
    let (product, &factor) = width.0.first_key_value().filter(|_| width.0.len() == 1)?;
    let [unknown] = product[..] else { return None };
    let row_bytes = step * i64::from(factor);
    let in_rows = |bytes: &Polynomial| {
        let (multiple, rest) = bytes.factor_out(unknown);
        let divides = multiple.0.values().all(|&coefficient| i64::from(coefficient) % row_bytes == 0);
        (divides && rest.0.is_empty() && !varies(unknown)).then_some(multiple)
    };

    let gap = other_start.plus(&start, -1);
    let rows_apart = i64::from(in_rows(&gap.without_constant())?.as_constant()?) / row_bytes;
    let row_step = i64::from(in_rows(&start.partition(varies).0)?.granularity()) / row_bytes.abs();
    let margin = -step * i64::from(repeats.constant_term());
    let bytes = i64::from(kernel.access_bytes(from).max(kernel.access_bytes(to)));
    Some(
        rows_apart.checked_rem(row_step).unwrap_or(rows_apart) != 0
            && i64::from(gap.constant_term()).abs() + bytes <= margin,
    )
}
