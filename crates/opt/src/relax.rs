//! Reassociates the float sums and products that the user allows to be. Every engine runs the result, so all agree.
//!
//! Chains become trees, and a loop's running sum becomes several partial sums that take turns.

use crate::shape::balance;
use rustc_hash::FxHashMap;
use sluice_ir::{Operator::*, *};

/// `cycles` gives how long an operator of some width takes round a loop, which is how many partial results hide it.
pub fn relax(kernel: &Kernel, has_hard_float: bool, cycles: impl Fn(Operator, u32) -> u32) -> Option<Kernel> {
    kernel.insts.values().find(|inst| inst.is_relaxed)?;
    let kernel =
        balance::run(kernel, |inst| inst.is_relaxed && matches!(inst.op, Op::Pure(FAdd | FMul)), has_hard_float)
            .simplified();
    let users = balance::users(&kernel);
    let mut pass = Reductions::default();
    for (carried, inst) in kernel.insts.iter().filter(|(_, inst)| inst.op == Op::Carried) {
        if let Some((operator, members)) = [FAdd, FMul]
            .into_iter()
            .find_map(|operator| Some((operator, reduction(&kernel, &users, carried, operator)?)))
        {
            pass.member_of.extend(members.into_iter().map(|member| (member, carried)));
            pass.reductions.insert(carried, (operator, cycles(operator, inst.width).max(2)));
        }
    }
    Some(crate::checked(
        kernel
            .rewritten(|rewriter| rewriter.body(&mut Reducer { found: pass, terms: FxHashMap::default() }, None))
            .simplified(),
    ))
}

/// The values that are `carried` combined with something, if nothing else in the loop sees any of them.
fn reduction(kernel: &Kernel, users: &balance::Users, carried: Value, operator: Operator) -> Option<Vec<Value>> {
    let mut members = vec![carried];
    for &value in kernel.body_of(kernel[carried].scope) {
        let uses: Vec<bool> = kernel[value].args.iter().map(|arg| members.contains(arg)).collect();
        match (&kernel[value].op, &uses[..]) {
            (Op::Pure(own), [true, false] | [false, true]) if *own == operator && kernel[value].is_relaxed => {
                members.push(value)
            }
            (Op::Pure(Select), [false, true, true]) => members.push(value),
            _ => {}
        }
    }
    let is_private = members
        .iter()
        .flat_map(|&member| &users[member])
        .all(|user| members.contains(user) || matches!(kernel[*user].op, Op::Result(_)));
    (is_private && members[1..].contains(&kernel[carried].args[1])).then_some(members)
}

#[derive(Default)]
struct Reductions {
    /// The operator of each running result, and how many partial ones it gets.
    reductions: FxHashMap<Value, (Operator, u32)>,
    member_of: FxHashMap<Value, Value>,
    partials: FxHashMap<Value, Vec<Value>>,
}

struct Reducer<'a> {
    found: Reductions,
    /// What each member adds to the running result of the iteration's start.
    terms: FxHashMap<Value, Expr<'a>>,
}

fn identity(ir: &Builder, operator: Operator, width: u32) -> Expr<'_> {
    let format = FloatFormat::of_width(width);
    ir.constant(if operator == FAdd { 1 << (width - 1) } else { format.bias() << format.fraction }, width)
}

impl<'a> Pass<'a> for Reducer<'a> {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        let (inst, ir) = (&rewriter.old[value], rewriter.new);
        let member = if matches!(inst.op, Op::Result(_)) { inst.args[0] } else { value };
        let reduction = self.found.member_of.get(&member).map(|&carried| (carried, self.found.reductions[&carried].0));
        match (&inst.op, reduction) {
            (&Op::Loop(id), _) => self.through_loop(rewriter, id),
            (Op::Result(_), Some((carried, operator))) => {
                let parts =
                    self.found.partials[&carried].iter().map(|&partial| ir.expr(partial)).chain([self.terms[&member]]);
                rewriter.set(value, Expr::reduce(operator, &parts.collect::<Vec<_>>()));
            }
            (&Op::Pure(own), Some((_, operator))) => {
                let args: Vec<_> = inst
                    .args
                    .iter()
                    .map(|arg| self.terms.get(arg).copied().unwrap_or_else(|| rewriter.get(*arg)))
                    .collect();
                let nothing = identity(ir, operator, inst.width);
                let alone = (own == operator).then(|| args.iter().position(|&arg| arg == nothing)).flatten();
                self.terms.insert(value, alone.map_or_else(|| Expr::apply(own, &args, inst.width), |at| args[1 - at]));
                rewriter.set(value, nothing);
            }
            _ => rewriter.copy(self, value),
        }
    }
}

impl<'a> Reducer<'a> {
    fn through_loop(&mut self, rewriter: &mut Rewriter<'a>, id: LoopId) {
        let (kernel, ir) = (rewriter.old, rewriter.new);
        rewriter.open_loop(id);
        let running: Vec<Value> =
            rewriter.carried(id).into_iter().filter(|carried| self.found.reductions.contains_key(carried)).collect();
        for &carried in &running {
            let (operator, count) = self.found.reductions[&carried];
            let nothing = identity(ir, operator, kernel[carried].width);
            let initial = |turn: u32| if turn == 0 { rewriter.get(kernel[carried].args[0]) } else { nothing };
            let partials: Vec<Value> = (0..count).map(|turn| ir.carried(initial(turn)).value).collect();
            kernel[carried].name.iter().for_each(|name| partials.iter().for_each(|&partial| ir.name(partial, name)));
            self.found.partials.insert(carried, partials);
            self.terms.insert(carried, nothing);
        }
        rewriter.body(self, Some(id));
        for carried in running {
            let partials: Vec<Expr> = self.found.partials[&carried].iter().map(|&partial| ir.expr(partial)).collect();
            let sum = partials[0].binary(self.found.reductions[&carried].0, self.terms[&kernel[carried].args[1]]);
            partials
                .iter()
                .zip(partials[1..].iter().chain([&sum]))
                .for_each(|(&partial, &next)| ir.set_next(partial, next));
        }
        rewriter.close_loop(kernel.loop_inst(id));
    }
}
