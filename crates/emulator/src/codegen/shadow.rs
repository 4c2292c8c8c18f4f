//! Follows undefined bits through a checked kernel. Moving them is harmless, as when a line buffer fills; only a
//! result that depends on them is a fault.

use super::{Generator, Held};
use crate::abi::Call;
use inkwell::values::IntValue;
use sluice_ir::{Operator::*, *};
use sluice_jit::Emitted;

#[derive(Clone, Copy)]
pub struct Shadow<'c> {
    /// A set bit for each bit of the value that is undefined.
    pub undefined: IntValue<'c>,
    /// The checker's name for the read that they came from.
    pub origin: IntValue<'c>,
}

impl<'c> Generator<'_, 'c> {
    pub(super) fn shadow(&self, held: Held<'c>) -> Shadow<'c> {
        held.shadow.unwrap_or_else(|| Shadow { undefined: held.bits.get_type().const_zero(), origin: self.word(0) })
    }

    fn any(&self, bits: IntValue<'c>) -> Emitted<IntValue<'c>> {
        self.differs(bits, bits.get_type().const_zero())
    }

    /// All of `shadow` becomes undefined if any of `cause` is.
    fn spoil(&self, shadow: Shadow<'c>, cause: Held<'c>) -> Emitted<Shadow<'c>> {
        let Some(cause) = cause.shadow else { return Ok(shadow) };
        let (is_spoilt, all) = (self.any(cause.undefined)?, shadow.undefined.get_type().const_all_ones());
        Ok(Shadow {
            undefined: self.emitter.select(is_spoilt, all, shadow.undefined)?,
            origin: self.emitter.select(is_spoilt, cause.origin, shadow.origin)?,
        })
    }

    pub(super) fn propagate(&self, operator: Operator, args: &[Held<'c>], width: u32) -> Emitted<Option<Shadow<'c>>> {
        if args.iter().all(|arg| arg.shadow.is_none()) {
            return Ok(None);
        }
        let emitter = self.emitter;
        let masks: Vec<_> = args.iter().map(|&arg| self.shadow(arg).undefined).collect();
        let bitwise = |undefined| -> Emitted<Shadow<'c>> {
            let pick = |origin, arg: Shadow<'c>| emitter.select(self.any(arg.undefined)?, arg.origin, origin);
            Ok(Shadow { undefined, origin: args.iter().filter_map(|arg| arg.shadow).try_fold(self.word(0), pick)? })
        };
        Ok(Some(match operator {
            _ if operator.is_wiring() => bitwise(emitter.operator(operator, &masks, width)?)?,
            Not => self.shadow(args[0]),
            Xor => bitwise(self.apply(Or, masks[0], masks[1])?)?,
            And | Or => {
                // A defined bit of one operand can decide the result alone.
                let [a, b] = [0, 1].map(|at| {
                    let lets_through =
                        if operator == And { args[at].bits } else { emitter.builder.build_not(args[at].bits, "")? };
                    self.apply(And, masks[1 - at], self.apply(Or, masks[at], lets_through)?)
                });
                bitwise(self.apply(Or, a?, b?)?)?
            }
            Shl | LShr | AShr => self.spoil(bitwise(self.apply(operator, masks[0], args[1].bits)?)?, args[1])?,
            Select => {
                let (condition, [a, b]) = (args[0].bits, [args[1], args[2]].map(|arg| self.shadow(arg)));
                let undefined = emitter.select(condition, a.undefined, b.undefined)?;
                self.spoil(Shadow { undefined, origin: emitter.select(condition, a.origin, b.origin)? }, args[0])?
            }
            _ => {
                let defined = self.shadow(emitter.number(0, width).into());
                args.iter().try_fold(defined, |shadow, &arg| self.spoil(shadow, arg))?
            }
        }))
    }

    /// Only the first byte counts, since the rest may be a struct's padding.
    pub(super) fn require_defined(&mut self, site: Value, operand: Value) -> Emitted<()> {
        let Some(shadow) = self.held(operand).shadow else { return Ok(()) };
        let is_undefined = self.any(self.emitter.resize(shadow.undefined, 8, false)?)?;
        self.when(is_undefined, 0, |this| this.call(Call::Undefined, site, &[shadow.origin]).map(|_| None)).map(drop)
    }

    pub(super) fn observe_load(&self, site: Value) -> Emitted<Shadow<'c>> {
        let inst = &self.kernel[site];
        let origin = self.call(Call::Load, site, &[self.bits(inst.args[1])])?;
        self.spoil(Shadow { undefined: self.read(self.mailbox, inst.width)?, origin }, self.held(inst.args[1]))
    }

    pub(super) fn observe_store(&mut self, site: Value, differs: IntValue<'c>) -> Emitted<()> {
        let (kernel, inst) = (self.kernel, &self.kernel[site]);
        let is_copy = inst.scope.is_some_and(|id| kernel.loops[id].kind == LoopKind::Copy);
        if !is_copy && inst.access().is_some_and(|access| kernel.memories[access.memory].is_global()) {
            self.require_defined(site, inst.args[2])?;
        }
        let data = self.shadow(self.held(inst.args[2]));
        let shadow = inst.args[..2].iter().try_fold(data, |shadow, &arg| self.spoil(shadow, self.held(arg)))?;
        self.write(self.mailbox, shadow.undefined)?;
        let place = self.emitter.operator(Concat, &[self.bits(inst.args[1]), differs], OFFSET_BITS + 1)?;
        self.call(Call::Store, site, &[place, shadow.origin]).map(drop)
    }
}
