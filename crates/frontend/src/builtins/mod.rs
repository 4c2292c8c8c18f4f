//! Calls: LLVM's intrinsics, the dialect's own calls and OpenCL's built-in functions.

mod access;
mod collective;
mod convert;
mod float;
mod integer;
mod mangling;
mod printf;
mod vector;
mod work_item;

pub use work_item::is_ndrange;

use crate::dialect::{AS_LOCAL, COLLECTIVE_PREFIX, NAMES_ARRAY, RECEIVE, SEND};
use crate::instruction::{lane, map_lanes};
use crate::llvm::{TypeKind, Val};
use crate::math;
use crate::translator::{Leaves, Result, Translator};
use mangling::{Element, Overload, demangle};
use sluice_ir::{Operator::*, *};

/// The name of each built-in that a function calls.
fn called(function: Val<'_>) -> impl Iterator<Item = String> {
    function.all_instructions().filter_map(|call| Some(demangle(&call.callee()?.name())?.name.to_owned()))
}

impl<'a> Translator<'a> {
    pub fn call(&mut self, call: Val<'a>) -> Result<Leaves<'a>> {
        let symbol = call.callee().map(Val::name).unwrap_or_default();
        if let Some(intrinsic) = symbol.strip_prefix("llvm.").or(symbol.strip_prefix("sluice.")) {
            return self.intrinsic(call, intrinsic);
        }
        match (&symbol[..], demangle(&symbol)) {
            (_, Some(overload)) => self.builtin(call, &overload),
            (RECEIVE | SEND, _) => self.transfer(call, symbol == SEND),
            (AS_LOCAL, _) => self.leaves(call.operand(0)),
            ("printf", _) => self.printf(call),
            _ => Err(Diagnostic::error(
                "undefined",
                self.ir.pos(),
                format!("`{symbol}` is declared but never defined"),
                "define it in this program; for a function of an RTL library, name the library with `-l`",
            )),
        }
    }

    fn unknown_builtin(&self, name: &str) -> Diagnostic {
        self.unsupported(&format!("the built-in function `{name}`"), "write it as a helper function")
    }

    fn arguments(&mut self, call: Val<'a>) -> Result<Vec<Leaves<'a>>> {
        call.arguments().into_iter().map(|argument| self.leaves(argument)).collect()
    }

    fn intrinsic(&mut self, call: Val<'a>, intrinsic: &str) -> Result<Leaves<'a>> {
        match intrinsic.split('.').collect::<Vec<_>>()[..] {
            ["dbg", "value"] => self.name_value(call),
            ["declare"] => self.declare(call.operand(0)),
            ["dbg" | "lifetime" | "assume" | "prefetch" | "keep", ..] | ["experimental", "noalias", ..] => {}
            ["cxx", "attribute"] => self.attribute_of_type(call)?,
            ["cxx", "host_copy"] => self.host_copy(call)?,
            ["var", "annotation", ..] => self.annotate(call)?,
            ["memcpy" | "memset", ..] => self.copy_or_fill(call)?,
            ["ptr", "annotation", ..] => return self.annotate(call).and_then(|()| self.leaves(call.operand(0))),
            ["rtl", id] => {
                let id = rtl::FunctionId::parse(id).ok_or_else(|| self.unknown_builtin(intrinsic))?;
                return Ok(vec![
                    Expr::concat(&self.arguments(call)?.concat()).unary(Rtl(id), id.get().module.output.1),
                ]);
            }
            ["expect", ..] => return self.leaves(call.operand(0)),
            _ => {
                let name = intrinsic.split('.').next().unwrap_or_default();
                let (args, widths) = (self.arguments(call)?, self.widths(call.ty()));
                let result = map_lanes(&args, &widths, |args, _| intrinsic_lane(name, args));
                let unknown = || self.unsupported(&format!("the intrinsic `{intrinsic}`"), "use standard OpenCL C");
                return result.filter(|lanes| !lanes.is_empty()).ok_or_else(unknown);
            }
        }
        Ok(Vec::new())
    }

    fn builtin(&mut self, call: Val<'a>, overload: &Overload) -> Result<Leaves<'a>> {
        let name = overload.name;
        match name {
            NAMES_ARRAY => {
                for array in call.arguments() {
                    let memories = self.targets(array)?;
                    self.named_arrays.extend(memories);
                }
            }
            "barrier" | "wait_group_events" => self.barrier(),
            "mem_fence" | "read_mem_fence" | "write_mem_fence" => self.fence(call)?,
            "async_work_group_copy" | "async_work_group_strided_copy" => self.group_copy(call, overload)?,
            "prefetch" => {}
            _ if name.starts_with(COLLECTIVE_PREFIX) => return Ok(vec![self.collective(call, overload)?]),
            _ if name.starts_with("vload") || name.starts_with("vstore") => return self.vector_access(call, name),
            _ => {
                return match name.strip_prefix("atomic_").or(name.strip_prefix("atom_")) {
                    Some(operation) => self.atomic(call, operation, overload),
                    None => self.computed(call, overload),
                };
            }
        }
        Ok(Vec::new())
    }

    /// A function whose only effect is to store a second result through its last argument, if that is a pointer.
    fn computed(&mut self, call: Val<'a>, overload: &Overload) -> Result<Leaves<'a>> {
        let (mut args, widths) = (self.arguments(call)?, self.widths(call.ty()));
        if widths.is_empty() || args.iter().any(Vec::is_empty) {
            return Err(self.unknown_builtin(overload.name));
        }
        if let Some(answer) = self.work_item_query(overload.name, &args.concat()) {
            return Ok(vec![answer.resize(widths[0])]);
        }
        if let Some(lanes) = vector::call(self.ir, overload.name, &args) {
            return Ok(lanes);
        }
        let output = call.arguments().pop().filter(|last| last.ty().is_pointer());
        args.truncate(args.len() - usize::from(output.is_some()));
        let (is_vector, mut lanes) = (call.ty().kind() == TypeKind::LLVMVectorTypeKind, Vec::new());
        for (index, &width) in widths.iter().enumerate() {
            let results = self.on_lane(overload, &lane(&args, index), width, is_vector);
            let results = results.ok_or_else(|| self.unknown_builtin(overload.name))?;
            if let (Some(output), Some(&second)) = (output, results.get(1)) {
                let bytes = second.width() / 8;
                self.pointer(output, bytes, false)?.at(index as u32 * bytes).store(self.ir, self.predicate, second);
            }
            lanes.push(results[0]);
        }
        Ok(lanes)
    }

    fn on_lane(&self, overload: &Overload, args: &[Expr<'a>], width: u32, is_vector: bool) -> Option<Leaves<'a>> {
        let name = overload.name.trim_start_matches("native_").trim_start_matches("half_");
        Some(vec![match (name, args) {
            (_, []) => return None,
            ("select", &[a, b, pick]) => if is_vector { pick.sign() } else { pick.any() }.select(b, a),
            ("bitselect", &[a, b, picks]) => a & !picks | b & picks,
            (_, &[x]) if name.starts_with("convert_") => convert::lane(self.ir, &name[8..], overload.element, x, width),
            _ if overload.element != Element::Float => integer::call(name, args, overload.element == Element::Signed)?,
            _ => match float::test(name, args) {
                Some(holds) => holds.extend(width, is_vector),
                None => return float::call(name, args).or_else(|| math::call(self.ir, name, args, self.predicate)),
            },
        }])
    }
}

/// What clang makes of contracted expressions and of its own `__builtin_*` functions.
fn intrinsic_lane<'a>(name: &str, args: &[Expr<'a>]) -> Option<Expr<'a>> {
    let reversed = |x: Expr<'a>, unit: u32| {
        Expr::concat(&x.split(vec![unit; (x.width() / unit) as usize]).into_iter().rev().collect::<Vec<_>>())
    };
    match (name, args) {
        ("fmuladd", _) => Some(float::call("mad", args)?[0]),
        ("fabs" | "fma" | "sqrt" | "copysign" | "floor" | "ceil" | "trunc" | "rint" | "round", _) => {
            Some(float::call(name, args)?[0])
        }
        ("ctlz", &[x, _]) => Some(x.unary(LeadingZeros, x.width())),
        ("cttz", &[x, _]) => Some(reversed(x, 1).unary(LeadingZeros, x.width())),
        ("abs", &[x, _]) => Some(x.sign().select(x.like(0) - x, x)),
        ("ctpop", &[x]) => Some(x.unary(CountOnes, x.width())),
        ("bswap", &[x]) => Some(reversed(x, 8)),
        ("bitreverse", &[x]) => Some(reversed(x, 1)),
        _ => None,
    }
}
