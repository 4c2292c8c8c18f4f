//! Turns chains of one associative operator into trees. What a loop carries joins last, so that a reduction
//! has a single operator in its recurrence.

use crate::cycles::Cycles;
use cranelift_entity::SecondaryMap;
use sluice_ir::{Operator::*, *};

/// Each further product waits four cycles longer in delay lines, and each further chain takes a block for its sum.
const CHAINED_PRODUCTS: usize = 8;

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

/// With `chains_products`, sums of `float` products stay partly chains, as a hard block then makes a product and its sum.
pub fn run(kernel: &Kernel, is_associative: fn(&Inst) -> bool, chains_products: bool) -> Kernel {
    let mut pass = Balance { users: users(kernel), cycles: Cycles::new(kernel), is_associative, chains_products };
    kernel.rewritten(|rewriter| rewriter.body(&mut pass, None))
}

struct Balance {
    users: Users,
    cycles: Cycles,
    is_associative: fn(&Inst) -> bool,
    chains_products: bool,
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

    fn is_chained(&self, kernel: &Kernel, root: Value, leaf: Value) -> bool {
        let is_own_product = kernel[leaf].op == Op::Pure(FMul) && self.users[leaf].len() == 1;
        self.chains_products
            && kernel[root].op == Op::Pure(FAdd)
            && kernel[root].width == 32
            && is_own_product
            && !self.cycles.join(root, leaf)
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
        let rank = |&leaf: &Value| (kernel[leaf].scope, self.cycles.join(root, leaf));
        leaves.sort_by_key(|leaf| (rank(leaf), *leaf));
        let groups = leaves.chunk_by(|a, b| rank(a) == rank(b));
        let combined = groups.fold(None, |earlier: Option<Expr>, group| {
            let (chained, others): (Vec<Value>, Vec<Value>) =
                group.iter().partition(|&&leaf| self.is_chained(kernel, root, leaf));
            let chains = chained.chunks(CHAINED_PRODUCTS).filter_map(|chain| {
                chain.iter().map(|&leaf| rewriter.get(leaf)).reduce(|sum, next| sum.binary(operator, next))
            });
            let terms: Vec<_> = others.iter().map(|&leaf| rewriter.get(leaf)).chain(chains).chain(earlier).collect();
            Some(Expr::reduce(operator, &terms))
        });
        combined.expect("an operation has operands")
    }
}
