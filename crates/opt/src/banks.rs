//! Splits an on-chip memory into banks, in any number, where each access is known to stay in one of them.

use crate::affine::{Affine, Atom, Polynomial, gcd};
use rustc_hash::FxHashMap;
use sluice_ir::*;
use std::collections::BTreeMap;

pub fn run(kernel: &Kernel) -> Option<Kernel> {
    let affine = Affine::new(kernel);
    let mut sites = FxHashMap::default();
    let mut memories = kernel.memories.clone();
    let mut banks_of: FxHashMap<MemoryId, Vec<MemoryId>> = FxHashMap::default();
    for (id, accesses) in
        kernel.accesses().iter().filter(|(id, accesses)| !accesses.is_empty() && !kernel.memories[*id].is_global())
    {
        let (memory, word) = (&kernel.memories[id], kernel.access_bytes(accesses[0]));
        let period = accesses.iter().fold(0, |period, &value| gcd(period, affine.offset(value).granularity()));
        if period <= word || !period.is_multiple_of(word) {
            continue;
        }
        let mut banks = BTreeMap::new();
        for &value in accesses {
            let offset = affine.offset(value);
            let column = i64::from(offset.constant_term()).rem_euclid(period.into()) as u32;
            let bank = *banks.entry(column).or_insert_with(|| memories.push(column_of(memory, column, period, word)));
            let row = offset.plus(&Polynomial::constant(column as i32), -1).0.into_iter();
            sites.insert(
                value,
                (
                    bank,
                    Polynomial(row.map(|(product, bytes)| (product, bytes / period as i32 * word as i32)).collect()),
                ),
            );
        }
        banks_of.insert(id, banks.into_values().collect());
    }
    (!sites.is_empty()).then(|| {
        kernel.rewritten(|rewriter| {
            rewriter.new.kernel_mut().memories = memories;
            rewriter.body(&mut Banks { sites, banks_of, counters: FxHashMap::default() }, None);
        })
    })
}

/// The word at `column` of every `period` bytes.
fn column_of(memory: &Memory, column: u32, period: u32, word: u32) -> Memory {
    let starts = (column..=memory.bytes.saturating_sub(word)).step_by(period as usize);
    let space = match &memory.space {
        Space::Constant(table) => {
            Space::Constant(starts.clone().flat_map(|at| &table[at as usize..][..word as usize]).copied().collect())
        }
        other => other.clone(),
    };
    Memory { space, bytes: starts.count() as u32 * word, strides: Vec::new(), ..memory.clone() }
}

struct Banks<'a> {
    /// The bank of each access, and its offset there.
    sites: FxHashMap<Value, (MemoryId, Polynomial)>,
    banks_of: FxHashMap<MemoryId, Vec<MemoryId>>,
    counters: FxHashMap<LoopId, Expr<'a>>,
}

impl<'a> Pass<'a> for Banks<'a> {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        let (inst, ir) = (&rewriter.old[value], rewriter.new);
        match (&inst.op, self.sites.get(&value)) {
            (&Op::Loop(id), _) => {
                let new = rewriter.open_loop(id);
                for pragma in &mut ir.kernel_mut().loops[new].pragmas.0 {
                    let banks = pragma.memories.iter().filter_map(|memory| self.banks_of.get(memory)).flatten();
                    pragma.memories.extend(banks.copied().collect::<Vec<_>>());
                }
                let counter = ir.carried(ir.constant(0u8, OFFSET_BITS));
                ir.set_next(counter, counter.plus(1));
                self.counters.insert(id, counter);
                rewriter.body(self, Some(id));
                rewriter.close_loop(value);
            }
            (Op::Declare(memory), _) if self.banks_of.contains_key(memory) => {
                for &bank in &self.banks_of[memory] {
                    ir.push(Op::Declare(bank), &rewriter.args(value), 0);
                }
            }
            (&Op::Load(access), Some((memory, offset))) => {
                let access = Access { memory: *memory, ..access };
                rewriter
                    .set(value, ir.load(access, rewriter.predicate(value), self.build(rewriter, offset), inst.width));
            }
            (&Op::Store(access), Some((memory, offset))) => {
                let access = Access { memory: *memory, ..access };
                ir.store(access, rewriter.predicate(value), self.build(rewriter, offset), rewriter.get(inst.args[2]));
            }
            _ => rewriter.copy(self, value),
        }
    }
}

impl<'a> Banks<'a> {
    fn build(&self, rewriter: &Rewriter<'a>, polynomial: &Polynomial) -> Expr<'a> {
        let atom = |atom: &Atom| match *atom {
            Atom::Iteration(id) => self.counters[&id],
            Atom::Opaque(value) => rewriter.get(value).resize(OFFSET_BITS),
        };
        let zero = rewriter.new.constant(0u8, OFFSET_BITS);
        let terms = polynomial
            .0
            .iter()
            .rev()
            .map(|(product, &factor)| product.iter().map(atom).fold(zero.plus(factor.into()), |a, b| a * b));
        terms.fold(zero, |sum, term| sum + term)
    }
}
