//! The functions that reach memory: vector loads and stores, atomics and copies for a whole group.

use super::mangling::{Element, Overload};
use super::{convert, integer};
use crate::llvm::Val;
use crate::math::{self, ieee::Rounding};
use crate::translator::{Leaves, Result, Translator};
use sluice_ir::*;

impl<'a> Translator<'a> {
    /// `vloadN`, `vstoreN` and their forms for `half`.
    pub fn vector_access(&mut self, call: Val<'a>, name: &str) -> Result<Leaves<'a>> {
        let (is_store, is_half) = (name.starts_with("vstore"), name.contains("_half"));
        let widths = self.widths(if is_store { call.operand(0).ty() } else { call.ty() });
        let (bytes, lanes) = (if is_half { 2 } else { widths[0] / 8 }, widths.len() as u32);
        let stride = bytes * if name.contains("a_half") { lanes.next_power_of_two() } else { lanes };
        let index = self.scalar(call.operand(is_store.into()))?.resize(OFFSET_BITS);
        let start = self.pointer(call.operand(1 + u32::from(is_store)), bytes, false)?;
        let start = start.advanced(index * index.like(stride.into()), stride);
        let (ir, predicate, places) = (self.ir, self.predicate, (0..lanes).map(|lane| start.at(lane * bytes)));
        let rounding = convert::rounding(name).unwrap_or(Rounding::NearestEven);
        if is_store {
            let data = self.leaves(call.operand(0))?;
            places.zip(data).for_each(|(to, x)| to.store(ir, predicate, math::convert(ir, x, bytes * 8, rounding)));
            return Ok(Vec::new());
        }
        Ok(places.map(|from| math::convert(ir, from.load(ir, predicate, bytes * 8), widths[0], rounding)).collect())
    }

    /// An ordered load and an ordered store, which no other work-item's can come between.
    pub fn atomic(&mut self, call: Val<'a>, operation: &str, overload: &Overload) -> Result<Leaves<'a>> {
        let place = self.pointer(call.operand(0), overload.bytes, true)?;
        let args = call.arguments()[1..].iter().map(|&arg| self.scalar(arg)).collect::<Result<Vec<_>>>()?;
        let old = place.load(self.ir, self.predicate, overload.bytes * 8);
        let new = match (operation, &args[..]) {
            ("inc", []) => Some(old.plus(1)),
            ("dec", []) => Some(old.plus(-1)),
            ("add", &[x]) => Some(old + x),
            ("sub", &[x]) => Some(old - x),
            ("and", &[x]) => Some(old & x),
            ("or", &[x]) => Some(old | x),
            ("xor", &[x]) => Some(old ^ x),
            ("xchg", &[x]) => Some(x),
            ("cmpxchg", &[expected, x]) => Some(old.equals(expected).select(x, old)),
            (_, rest) => integer::call(operation, &[&[old], rest].concat(), overload.element == Element::Signed),
        };
        place.store(self.ir, self.predicate, new.ok_or_else(|| self.unknown_builtin(overload.name))?);
        Ok(vec![old])
    }

    /// `async_work_group_copy` or its strided form. The first work-item copies, and the wait is a barrier.
    pub fn group_copy(&mut self, call: Val<'a>, overload: &Overload) -> Result<()> {
        let (ir, bytes) = (self.ir, overload.bytes);
        let (to, from) = (self.pointer(call.operand(0), bytes, false)?, self.pointer(call.operand(1), bytes, false)?);
        let count = self.scalar(call.operand(2))?.resize(OFFSET_BITS);
        let mut steps = [count.like(bytes.into()); 2];
        if overload.name.contains("strided") {
            let global_side = usize::from(call.operand(0).ty().address_space() == crate::memory::LOCAL);
            steps[global_side] = steps[global_side] * self.scalar(call.operand(3))?.resize(OFFSET_BITS);
        }
        let is_first = (0..3).fold(self.predicate, |is_first, axis| is_first & self.work_id(WorkId::Local, axis).is(0));
        // A word of 8 bytes at most keeps the on-chip side no wider than its other uses are likely to be.
        let word = bytes.min(8);
        ir.counted_loop(LoopKind::Copy, is_first & count.any(), count.plus(-1), |index| {
            let (to, from) = (to.advanced(index * steps[0], bytes), from.advanced(index * steps[1], bytes));
            for at in (0..bytes).step_by(word as usize) {
                to.at(at).store(ir, ir.flag(true), from.at(at).load(ir, ir.flag(true), word * 8));
            }
        });
        Ok(())
    }

    /// Where work-items pass data under a lock or behind a flag, their plain accesses to what they write must keep
    /// the order of the atomic ones.
    pub fn order_shared_accesses(&self) {
        let kernel = &mut *self.ir.kernel_mut();
        let has_ordered = kernel.insts.values().any(|inst| inst.access().is_some_and(|access| access.ordered));
        let synchronises =
            super::called(self.function).any(|name| name.ends_with("xchg") || name.ends_with("mem_fence"));
        if !(kernel.signature.is_ndrange && has_ordered && synchronises) {
            return;
        }
        for (memory, accesses) in kernel.accesses().iter() {
            if kernel.memories[memory].space != Space::Private && accesses.iter().any(|&value| kernel[value].is_store())
            {
                kernel.order_accesses(accesses.clone());
            }
        }
    }
}
