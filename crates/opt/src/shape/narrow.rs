//! Computes each value with only the bits that carry information and are used.

use super::ranges::{Size, demands, sizes};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use sluice_ir::{Operator::*, *};

pub fn run(kernel: &Kernel) -> Kernel {
    kernel.rewritten(|rewriter| {
        rewriter
            .body(&mut Narrow { sizes: sizes(kernel), demands: demands(kernel), results: FxHashMap::default() }, None)
    })
}

struct Narrow {
    sizes: SecondaryMap<Value, Size>,
    demands: SecondaryMap<Value, u32>,
    /// What each result of the latest loops is made of, narrowed inside its loop.
    results: FxHashMap<Value, Value>,
}

impl<'a> Pass<'a> for Narrow {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        let inst = &rewriter.old[value];
        let (width, signed) = self.shape(value);
        let narrowed = match inst.op {
            Op::Loop(id) if !rewriter.skip_if_never_run(value) => return self.through_loop(rewriter, id),
            Op::Result(_) => match self.results.remove(&value) {
                Some(inner) => rewriter.new.expr(rewriter.new.visible(inner)),
                None => rewriter.get(inst.args[0]).resize(width),
            },
            Op::Pure(operator) => {
                let args = rewriter.args(value);
                let cut = |index: usize| args[index].resize(width);
                match operator {
                    Add | Sub | And | Or | Xor => cut(0).binary(operator, cut(1)),
                    Not => !cut(0),
                    Select => args[0].select(cut(1), cut(2)),
                    Shl => cut(0) << args[1].resize(self.sizes[inst.args[1]].unsigned),
                    LShr | AShr => {
                        args[0].binary(operator, args[1].resize(self.sizes[inst.args[1]].unsigned)).resize(width)
                    }
                    Mul | SMul => self.product(inst, &args, width),
                    UDiv | URem | SDiv | SRem => self.division(inst, operator, &args).resize(width),
                    _ => return rewriter.copy(self, value),
                }
            }
            _ => return rewriter.copy(self, value),
        };
        if let Some(name) = &inst.name {
            rewriter.new.name(narrowed.value, name);
        }
        rewriter.set(value, narrowed.extend(inst.width, signed));
    }
}

impl Narrow {
    /// The width to compute a value at, and whether its other bits repeat the sign.
    fn shape(&self, value: Value) -> (u32, bool) {
        let Size { unsigned, signed } = self.sizes[value];
        (unsigned.min(signed).min(self.demands[value]).max(1), signed < unsigned)
    }

    fn product<'a>(&self, inst: &Inst, args: &[Expr<'a>], width: u32) -> Expr<'a> {
        let is_signed = inst.op == Op::Pure(SMul);
        let operand_sizes = [0, 1].map(|index| {
            let (size, own) = (self.sizes[inst.args[index]], args[index].width());
            match is_signed {
                _ if own == inst.width => size,
                true => Size { unsigned: inst.width, ..size },
                false => Size { signed: size.unsigned + 1, ..size },
            }
        });
        let (unsigned, signed) =
            (operand_sizes.map(|size| size.unsigned.min(width)), operand_sizes.map(|size| size.signed.min(width)));
        let (operator, widths) =
            if signed[0] * signed[1] < unsigned[0] * unsigned[1] { (SMul, signed) } else { (Mul, unsigned) };
        Expr::apply(operator, &[0, 1].map(|index| args[index].extend(widths[index], is_signed)), width)
    }

    /// The result at its own width. A quotient by zero stays all ones, because the spare top bit extends as a sign.
    fn division<'a>(&self, inst: &Inst, operator: Operator, args: &[Expr<'a>]) -> Expr<'a> {
        let [a, b] = [0, 1].map(|index| self.sizes[inst.args[index]]);
        let is_signed = matches!(operator, SDiv | SRem) && a.unsigned.max(b.unsigned) == inst.width;
        let width = (if is_signed { a.signed.max(b.signed) } else { a.unsigned.max(b.unsigned) } + 1).min(inst.width);
        let operator = match operator {
            SDiv if !is_signed => UDiv,
            SRem if !is_signed => URem,
            other => other,
        };
        let is_exact = operator == URem || operator == UDiv && args[1].as_u64() > Some(0);
        let width = if is_exact { a.unsigned.max(b.unsigned) } else { width };
        args[0].resize(width).binary(operator, args[1].resize(width)).extend(inst.width, !is_exact)
    }

    fn through_loop(&mut self, rewriter: &mut Rewriter, id: LoopId) {
        let (kernel, ir, value) = (rewriter.old, rewriter.new, rewriter.old.loop_inst(id));
        ir.open_loop(kernel.loops[id].pos, kernel.loops[id].kind, kernel.loops[id].pragmas.clone());
        let mut carried = Vec::new();
        for old in rewriter.carried(id) {
            let (width, signed) = self.shape(old);
            ir.at(kernel[old].pos);
            let new = ir.carried(rewriter.get(kernel[old].args[0]).resize(width));
            rewriter.set(old, new);
            rewriter.set(old, new.extend(kernel[old].width, signed));
            carried.push((old, new));
        }
        rewriter.body(self, Some(id));
        carried.iter().for_each(|&(old, new)| ir.set_next(new, rewriter.get(kernel[old].args[1]).resize(new.width())));
        for &result in rewriter.results(id) {
            self.results.insert(result, rewriter.get(kernel[result].args[0]).resize(self.shape(result).0).value);
        }
        let args = rewriter.args(value);
        let repeats = kernel.repeats(id).map(|repeats| args[2].resize(self.sizes[repeats].unsigned));
        let new = ir.close_loop(args[0], args[1], repeats);
        ir.kernel_mut().insts[new].origin = kernel[value].origin;
    }
}
