//! Joins stores to one RAM of which at most one can happen, as in the arms of an `if`, so that they need one port.

use crate::affine::Affine;
use crate::banks::Order;
use rustc_hash::{FxHashMap, FxHashSet};
use sluice_ir::*;

const MAX_ARMS: usize = 64;

/// With `same_word`, only stores with equal offsets are joined, which keeps their pattern in view.
pub fn run(kernel: &Kernel, same_word: bool) -> Option<Kernel> {
    let (affine, order) = (Affine::new(kernel), Order::new(kernel));
    let mut joined: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
    for (_, accesses) in kernel.accesses().iter().filter(|(id, _)| !kernel.memories[*id].is_global()) {
        let mut arms: Vec<Value> = Vec::new();
        for &value in accesses {
            let suits = |&arm: &Value| {
                order.stretch[arm] == order.stretch[value]
                    && excludes(kernel, kernel[arm].args[0], kernel[value].args[0])
                    && (!same_word || affine.offset(arm) == affine.offset(value))
            };
            if !kernel[value].is_store() || arms.len() == MAX_ARMS || !arms.iter().all(suits) {
                arms.clear();
            }
            if let Some(last) = arms.last() {
                joined.remove(last);
                joined.insert(value, arms.clone());
            }
            arms.extend(kernel[value].is_store().then_some(value));
        }
    }
    let delayed: FxHashSet<Value> = joined.values().flatten().copied().collect();
    (!delayed.is_empty())
        .then(|| kernel.rewritten(|rewriter| rewriter.body(&mut Join { joined, delayed, same_word }, None)))
}

fn excludes(kernel: &Kernel, a: Value, b: Value) -> bool {
    let equality = |term: Value| {
        kernel.operands(term, Operator::Eq).and_then(|[subject, number]| Some((subject, kernel.constant(number)?)))
    };
    let negates = |x: Value, y: Value| kernel.operands(x, Operator::Not) == Some([y]);
    let differ = |x: Value, y: Value| equality(x).zip(equality(y)).is_some_and(|(x, y)| x.0 == y.0 && x.1 != y.1);
    let others = kernel.conjuncts(b);
    kernel.conjuncts(a).into_iter().any(|x| others.iter().any(|&y| negates(x, y) || negates(y, x) || differ(x, y)))
}

struct Join {
    /// The last store of each set, with the others.
    joined: FxHashMap<Value, Vec<Value>>,
    delayed: FxHashSet<Value>,
    same_word: bool,
}

impl<'a> Pass<'a> for Join {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        match (self.joined.get(&value), rewriter.old[value].access()) {
            (Some(arms), Some(access)) => {
                let mut args = rewriter.args(value);
                for arm in arms.iter().rev().map(|&arm| rewriter.args(arm)) {
                    let offset = if self.same_word { args[1] } else { arm[0].select(arm[1], args[1]) };
                    args = vec![arm[0] | args[0], offset, arm[0].select(arm[2], args[2])];
                }
                rewriter.new.store(access, args[0], args[1], args[2]);
            }
            _ if self.delayed.contains(&value) => {}
            _ => rewriter.copy(self, value),
        }
    }
}
