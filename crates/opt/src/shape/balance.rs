//! Turns chains of one associative operator into trees. What a loop carries joins last, so that a reduction
//! has a single operator in its recurrence.

use cranelift_entity::SecondaryMap;
use sluice_ir::{Operator::*, *};

pub type Users = SecondaryMap<Value, Vec<Value>>;

pub fn users(kernel: &Kernel) -> Users {
    let (mut users, live) = (Users::new(), kernel.liveness());
    for value in kernel.walk(None).into_iter().filter(|&value| live[value]) {
        kernel[value].args.iter().for_each(|&arg| users[arg].push(value));
    }
    users
}

pub fn is_exact(inst: &Inst) -> bool {
    matches!(inst.op, Op::Pure(Add | And | Or | Xor))
}

pub fn run(kernel: &Kernel, is_associative: fn(&Inst) -> bool) -> Kernel {
    kernel.rewritten(|rewriter| rewriter.body(&mut Balance { users: users(kernel), is_associative }, None))
}

struct Balance {
    users: Users,
    is_associative: fn(&Inst) -> bool,
}

impl<'a> Pass<'a> for Balance {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        let kernel = rewriter.old;
        match kernel[value].op {
            _ if self.is_interior(kernel, value) => {}
            Op::Pure(operator) if (self.is_associative)(&kernel[value]) => {
                rewriter.set(value, self.tree(rewriter, value, operator))
            }
            _ => rewriter.copy(self, value),
        }
    }
}

impl Balance {
    fn is_interior(&self, kernel: &Kernel, value: Value) -> bool {
        let inst = &kernel[value];
        let joins = |user: &Inst| user.op == inst.op && user.scope == inst.scope && (self.is_associative)(user);
        (self.is_associative)(inst) && matches!(self.users[value][..], [user] if joins(&kernel[user]))
    }

    /// Whether `root` is the next value of `carried`, perhaps under a condition.
    fn feeds(&self, kernel: &Kernel, root: Value, carried: Value) -> bool {
        let next = kernel[carried].args[1];
        next == root || kernel.operands::<3>(next, Select).is_some_and(|choice| choice.contains(&root))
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
        let rank =
            |&leaf: &Value| (kernel[leaf].scope, kernel[leaf].op == Op::Carried && self.feeds(kernel, root, leaf));
        leaves.sort_by_key(|leaf| (rank(leaf), *leaf));
        let groups = leaves.chunk_by(|a, b| rank(a) == rank(b));
        let combined = groups.fold(None, |earlier: Option<Expr>, group| {
            let terms: Vec<_> = group.iter().map(|&leaf| rewriter.get(leaf)).chain(earlier).collect();
            Some(Expr::reduce(operator, &terms))
        });
        combined.expect("an operation has operands")
    }
}
