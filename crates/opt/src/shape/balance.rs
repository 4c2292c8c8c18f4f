//! Turns chains of one associative integer operator into trees. What a loop carries joins last, so that a reduction
//! has a single operator in its recurrence.

use cranelift_entity::SecondaryMap;
use sluice_ir::{Operator::*, *};

pub fn run(kernel: &Kernel) -> Kernel {
    let (mut users, live): (SecondaryMap<Value, Vec<Value>>, _) = (SecondaryMap::new(), kernel.liveness());
    for value in kernel.walk(None).into_iter().filter(|&value| live[value]) {
        kernel[value].args.iter().for_each(|&arg| users[arg].push(value));
    }
    kernel.rewritten(|rewriter| rewriter.body(&mut Balance { users }, None))
}

struct Balance {
    users: SecondaryMap<Value, Vec<Value>>,
}

impl<'a> Pass<'a> for Balance {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        let kernel = rewriter.old;
        match kernel[value].op {
            Op::Pure(Add | And | Or | Xor) if self.is_interior(kernel, value) => {}
            Op::Pure(operator @ (Add | And | Or | Xor)) => rewriter.set(value, self.tree(rewriter, value, operator)),
            _ => rewriter.copy(self, value),
        }
    }
}

impl Balance {
    fn is_interior(&self, kernel: &Kernel, value: Value) -> bool {
        let inst = &kernel[value];
        matches!(self.users[value][..], [user] if kernel[user].op == inst.op && kernel[user].scope == inst.scope)
    }

    fn tree<'a>(&self, rewriter: &Rewriter<'a>, root: Value, operator: Operator) -> Expr<'a> {
        let kernel = rewriter.old;
        let (mut pending, mut leaves) = (kernel[root].args.to_vec(), Vec::new());
        while let Some(value) = pending.pop() {
            if kernel[value].op == kernel[root].op && self.is_interior(kernel, value) {
                pending.extend(&kernel[value].args);
            } else {
                leaves.push(value);
            }
        }
        // Terms from outer loops combine there, once.
        let rank = |&leaf: &Value| (kernel[leaf].scope, kernel[leaf].op == Op::Carried && kernel[leaf].args[1] == root);
        leaves.sort_by_key(|leaf| (rank(leaf), *leaf));
        let groups = leaves.chunk_by(|a, b| rank(a) == rank(b));
        let combined = groups.fold(None, |earlier: Option<Expr>, group| {
            let terms: Vec<_> = group.iter().map(|&leaf| rewriter.get(leaf)).chain(earlier).collect();
            Some(Expr::reduce(operator, &terms))
        });
        combined.expect("an operation has operands")
    }
}
