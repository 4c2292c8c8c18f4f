//! Dependences between global accesses that cannot hold. Each one kept would make a store wait for memory.

use crate::affine::{Affine, Atom, Polynomial};
use cranelift_entity::SecondaryMap;
use sluice_ir::*;

/// For each global access, the conditions that must be set for it to happen, and those that must be clear.
pub struct Branches(SecondaryMap<Value, [Vec<Value>; 2]>);

impl Branches {
    pub fn of(kernel: &Kernel, accesses: &[Value]) -> Self {
        let conditions = |&access: &Value| {
            let mut set = kernel.conjuncts(kernel[access].args[0]);
            let clear = set.iter().filter_map(|&term| kernel.operands::<1>(term, Operator::Not)).flatten().collect();
            set.sort_unstable();
            (access, [set, clear])
        };
        Self(accesses.iter().map(conditions).collect())
    }

    /// Whether they are on branches of which an iteration takes at most one.
    pub fn are_exclusive(&self, kernel: &Kernel, a: Value, b: Value) -> bool {
        let denies = |a: Value, b: Value| self.0[a][1].iter().any(|clear| self.0[b][0].binary_search(clear).is_ok());
        kernel[a].scope == kernel[b].scope && (denies(a, b) || denies(b, a))
    }
}

pub fn are_in_other_rows(affine: &Affine, from: Value, to: Value) -> bool {
    let kernel = affine.kernel;
    let is_global = kernel[from].access().is_some_and(|access| kernel.memories[access.memory].is_global());
    is_global && kernel[from].scope == kernel[to].scope && rows_differ(affine, from, to) == Some(true)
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
    let (unknown, factor) = width.as_multiple()?;
    let row_bytes = step * i64::from(factor);
    let in_rows = |bytes: &Polynomial| {
        let (multiple, rest) = bytes.factor_out(unknown);
        let divides = multiple.coefficients().all(|coefficient| i64::from(coefficient) % row_bytes == 0);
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
