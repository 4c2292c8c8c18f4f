//! Makes each copy of an autorun kernel a kernel of its own, which starts again whenever it returns.

use sluice_ir::*;

/// Several times the processing elements of the largest public design.
const MAX_COPIES: i64 = 16_384;

/// A kernel that the host launches comes back as it is.
pub fn replicate(kernel: &Kernel) -> Result<Vec<Kernel>, Diagnostic> {
    let signature = &kernel.signature;
    let refuse = |pos: Pos, message: String, fix: &str| Err(Diagnostic::error("autorun", pos, message, fix));
    if signature.attributes.get("autorun").is_none() {
        return match kernel.insts.values().find(|inst| matches!(inst.op, Op::ComputeId(_))) {
            Some(inst) => refuse(
                inst.pos,
                "`get_compute_id` is only for autorun kernels".into(),
                "add `__attribute__((autorun))`",
            ),
            None => Ok(vec![kernel.clone()]),
        };
    }
    if let Some(param) = signature.params.iter().find(|param| !param.name.starts_with("__")) {
        let message =
            format!("autorun kernel `{}` has the parameter `{}`, which no host can set", signature.name, param.name);
        return refuse(signature.pos, message, "pass the value through a channel");
    }
    if signature.is_ndrange {
        return refuse(
            signature.pos,
            format!("autorun kernel `{}` asks for a work-item's id", signature.name),
            "write the work-items as a loop",
        );
    }
    let counts = signature.attributes.get("num_compute_units").map_or(&[][..], |attribute| &attribute.numbers);
    let [x, y, z] = [0, 1, 2].map(|axis| counts.get(axis).copied().unwrap_or(1));
    if x.min(y).min(z) < 1 || x.saturating_mul(y).saturating_mul(z) > MAX_COPIES {
        let message = format!("`num_compute_units({x}, {y}, {z})` must give from 1 to {MAX_COPIES} copies");
        return Err(Diagnostic::error("limit", signature.pos, message, "choose other counts"));
    }
    let ids = (0..x * y * z).map(|copy| [copy / (y * z), copy / z % y, copy % z].map(|id| id as u32));
    Ok(ids.map(|id| copy(kernel, id)).collect())
}

fn copy(kernel: &Kernel, id: [u32; 3]) -> Kernel {
    let mut copy = kernel.rewritten(|rewriter| rewriter.body(&mut Place(id), None)).simplified();
    copy.signature.compute_id = Some(id);
    let is_endless = |&value: &Value| {
        matches!(copy[value].op, Op::Loop(_))
            && copy[value].args[..2].iter().all(|&flag| copy.constant_u64(flag) == Some(1))
    };
    if copy.body.iter().any(is_endless) {
        return copy;
    }
    copy.rewritten(|rewriter| {
        let (ir, always) = (rewriter.new, rewriter.new.flag(true));
        ir.open_loop(copy.signature.pos, LoopKind::Source, Attributes::default());
        rewriter.body(&mut (), None);
        ir.close_loop(always, always, None);
    })
}

struct Place([u32; 3]);

impl<'a> Pass<'a> for Place {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        match rewriter.old[value].op {
            Op::ComputeId(axis) => rewriter.set(value, rewriter.new.constant(self.0[axis as usize], 32)),
            _ => rewriter.copy(self, value),
        }
    }
}
