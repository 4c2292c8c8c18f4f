//! Calls: LLVM's intrinsics and OpenCL's built-in functions.

use crate::dialect::{AS_LOCAL, NAMES_ARRAY, RECEIVE, SEND};
use crate::instruction::map_lanes;
use crate::llvm::Val;
use crate::mangling::{Element, Overload, demangle};
use crate::translator::{Leaves, Result, Translator};
use sluice_ir::{Operator::*, *};

impl<'a> Translator<'a> {
    pub fn call(&mut self, call: Val<'a>) -> Result<Leaves<'a>> {
        let symbol = call.callee().map(Val::name).unwrap_or_default();
        let mut overload = demangle(&symbol);
        if let Some(intrinsic) = symbol.strip_prefix("llvm.").or(symbol.strip_prefix("sluice.")) {
            match intrinsic.split('.').collect::<Vec<_>>()[..] {
                ["dbg", kind @ ("declare" | "value")] => self.name_variable(call, kind == "declare"),
                ["dbg" | "lifetime" | "assume", ..] | ["experimental", "noalias", ..] => {}
                ["var", "annotation", ..] => self.annotate(call)?,
                ["memcpy" | "memset", ..] => self.copy_or_fill(call)?,
                ["ptr", "annotation", ..] => return self.annotate(call).and_then(|()| self.leaves(call.operand(0))),
                ["expect", ..] => return self.leaves(call.operand(0)),
                ["fmuladd", ..] => overload = Overload { name: "mad", element: Element::Float },
                _ => return Err(self.unsupported(&format!("the intrinsic `{symbol}`"), "use standard OpenCL C")),
            }
            if overload.name == symbol {
                return Ok(Vec::new());
            }
        }
        match overload.name {
            RECEIVE | SEND => return self.transfer(call, overload.name == SEND),
            AS_LOCAL => return self.leaves(call.operand(0)),
            "mem_fence" | "read_mem_fence" | "write_mem_fence" => return Ok(Vec::new()),
            "barrier" => {
                self.involve_other_items();
                self.ir.push(Op::Barrier, &[self.predicate], 0);
                return Ok(Vec::new());
            }
            "get_compute_id" => {
                let (axis, width) = (self.scalar(call.operand(0))?, self.widths(call.ty())[0]);
                let along = |rest, id: u8| axis.is(id.into()).select(self.ir.push(Op::ComputeId(id), &[], 32), rest);
                return Ok(vec![(0..3).fold(self.ir.constant(0u8, 32), along).resize(width)]);
            }
            _ => {}
        }
        if overload.name == NAMES_ARRAY {
            for array in call.arguments() {
                let memories = self.targets(array)?;
                self.named_arrays.extend(memories);
            }
            return Ok(Vec::new());
        }
        let args = call.arguments().into_iter().map(|argument| self.leaves(argument)).collect::<Result<Vec<_>>>()?;
        let widths = self.widths(call.ty());
        let result = match self.work_item_query(overload.name, &args) {
            Some(answer) => Some(vec![answer.resize(widths[0])]),
            None => map_lanes(&args, &widths, |lane, _| per_lane(&overload, lane)).filter(|lanes| !lanes.is_empty()),
        };
        result.ok_or_else(|| match symbol.starts_with("_Z") || symbol == "printf" {
            true => {
                self.unsupported(&format!("the built-in function `{}`", overload.name), "write it as a helper function")
            }
            false => Diagnostic::error(
                "undefined",
                self.ir.pos(),
                format!("`{symbol}` is declared but never defined"),
                "define it in this program",
            ),
        })
    }

    fn work_item_query(&mut self, name: &str, args: &[Leaves<'a>]) -> Option<Expr<'a>> {
        let ir = self.ir;
        let required = ir.kernel().signature.required_group_size;
        let id = |kind, axis| {
            ir.kernel_mut().signature.is_ndrange = true;
            ir.push(Op::WorkId(kind, axis), &[], 32)
        };
        let along = |axis: u8| {
            Some(match name {
                "get_global_id" => id(WorkId::Global, axis),
                "get_local_id" => id(WorkId::Local, axis),
                "get_group_id" => id(WorkId::Group, axis),
                "get_global_size" => ir.input(Input::GlobalSize(axis), 32),
                "get_local_size" => {
                    required.map_or(ir.input(Input::LocalSize(axis), 32), |sizes| ir.constant(sizes[axis as usize], 32))
                }
                "get_num_groups" => ir.input(Input::GroupCount(axis), 32),
                "get_global_offset" => ir.input(Input::GlobalOffset(axis), 32),
                _ => return None,
            })
        };
        if name == "get_work_dim" {
            return Some(ir.input(Input::Dimensions, 32));
        }
        let beyond = ir.constant(name.ends_with("size") || name == "get_num_groups", 32);
        (0..3).try_fold(beyond, |rest, axis| {
            let answer = along(axis)?;
            Some(args[0][0].is(axis.into()).select(answer, rest))
        })
    }
}

fn per_lane<'a>(overload: &Overload, args: &[Expr<'a>]) -> Option<Expr<'a>> {
    let is_float = overload.element == Element::Float;
    let less = |a: Expr<'a>, b: Expr<'a>| match overload.element {
        Element::Signed => a.less(b),
        Element::Unsigned => a.below(b),
        Element::Float => a.compare(FLt, b),
    };
    // `fmin` and `fmax` give the other operand for a NaN.
    let replaces = |a: Expr<'a>, wins: Expr<'a>| if is_float { wins | !a.compare(FEq, a) } else { wins };
    let min = |a, b| replaces(a, less(b, a)).select(b, a);
    let max = |a, b| replaces(a, less(a, b)).select(b, a);
    Some(match (overload.name, args) {
        ("min" | "fmin", &[a, b]) => min(a, b),
        ("max" | "fmax", &[a, b]) => max(a, b),
        ("clamp", &[x, low, high]) => min(max(x, low), high),
        ("abs", &[x]) => less(x, x.like(0)).select(-x, x),
        ("fabs", &[x]) => x.slice(0, x.width() - 1).resize(x.width()),
        ("mad", &[a, b, c]) => a.binary(FMul, b).binary(FAdd, c),
        ("sqrt", &[x]) => x.unary(FSqrt, x.width()),
        ("clz", &[x]) => x.unary(LeadingZeros, x.width()),
        ("popcount", &[x]) => x.unary(CountOnes, x.width()),
        _ => return None,
    })
}
