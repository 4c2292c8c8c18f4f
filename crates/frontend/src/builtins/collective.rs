//! The work-group functions of OpenCL 2.0. Work-items take their turns in order, so one `__local` word serves a call.

use super::mangling::{Element, Overload};
use super::{float, integer};
use crate::dialect::COLLECTIVE_PREFIX;
use crate::llvm::Val;
use crate::math::ieee::Ieee;
use crate::memory::Pointer;
use crate::translator::{Result, Translator};
use sluice_ir::*;

impl<'a> Translator<'a> {
    pub fn collective(&mut self, call: Val<'a>, overload: &Overload) -> Result<Expr<'a>> {
        let (ir, predicate, args) = (self.ir, self.predicate, self.arguments(call)?.concat());
        let unknown = || self.unknown_builtin(overload.name);
        let (&own, ids) = args.split_first().ok_or_else(unknown)?;
        let (kind, operation, own) = match &overload.name[COLLECTIVE_PREFIX.len()..] {
            "all" => ("reduce", "min", own.any().resize(own.width())),
            "any" => ("reduce", "max", own.any().resize(own.width())),
            name => name.rsplit_once('_').map_or((name, "", own), |(kind, operation)| (kind, operation, own)),
        };
        let word = self.shared_word(overload.name, own.width() / 8);
        let is_at = |ids: &[Expr<'a>]| {
            let matches = |axis: u8| {
                let id = self.work_id(WorkId::Local, axis);
                id.equals(ids.get(usize::from(axis)).map_or(id.like(0), |wanted| wanted.resize(id.width())))
            };
            matches(0) & matches(1) & matches(2)
        };
        // In a loop, others may still be reading the result of the last call.
        self.barrier();
        let mut scanned = None;
        if kind == "broadcast" {
            word.store(ir, predicate & is_at(ids), own);
        } else {
            let (is_first, in_turn) = (is_at(&[]), Pointer { ordered: true, ..word.clone() });
            let before = in_turn.load(ir, predicate & !is_first, own.width());
            let total = is_first.select(own, combine(operation, overload.element, before, own).ok_or_else(unknown)?);
            in_turn.store(ir, predicate, total);
            scanned = match kind {
                "scan_inclusive" => Some(total),
                "scan_exclusive" => Some(is_first.select(identity(operation, overload.element, own), before)),
                "reduce" => None,
                _ => return Err(unknown()),
            };
        }
        self.barrier();
        Ok(scanned.unwrap_or_else(|| word.load(ir, predicate, own.width())))
    }

    fn shared_word(&self, name: &str, bytes: u32) -> Pointer<'a> {
        let (name, pos, attributes) = (name.into(), self.ir.pos(), Attributes::default());
        let memory = Memory { name, pos, space: Space::Local, bytes, strides: Vec::new(), attributes };
        let id = self.ir.kernel_mut().memories.push(memory);
        let targets = vec![(id, self.ir.flag(true))];
        Pointer { offset: self.ir.constant(0u8, OFFSET_BITS), targets, align: bytes, ordered: false }
    }
}

fn combine<'a>(operation: &str, element: Element, a: Expr<'a>, b: Expr<'a>) -> Option<Expr<'a>> {
    match (operation, element) {
        ("add", Element::Float) => Some(a.fadd(b)),
        ("add", _) => Some(a + b),
        (_, Element::Float) => Some(float::call(operation, &[a, b])?[0]),
        _ => integer::call(operation, &[a, b], element == Element::Signed),
    }
}

/// What an exclusive scan gives the first work-item.
fn identity<'a>(operation: &str, element: Element, like: Expr<'a>) -> Expr<'a> {
    let greatest = like.ones().shift_down((element == Element::Signed).into());
    match (operation, element) {
        ("min", Element::Float) => like.float(f64::INFINITY),
        ("max", Element::Float) => like.float(f64::NEG_INFINITY),
        ("min", _) => greatest,
        ("max", _) => !greatest,
        _ => like.like(0),
    }
}
