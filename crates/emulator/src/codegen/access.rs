//! Loads and stores. A stray one stops the kernel if it is global; on chip it reads zero or is dropped, as in the
//! interpreter, unless the kernel is being checked.

use super::{Generator, Held};
use crate::abi::Call;
use inkwell::values::{IntValue, PointerValue};
use sluice_ir::*;
use sluice_jit::Emitted;

impl<'c> Generator<'_, 'c> {
    pub(super) fn access(&mut self, value: Value) -> Emitted<()> {
        let inst = &self.kernel[value];
        let memory = inst.access().expect("it is an access").memory;
        let mut predicate = self.bits(inst.args[0]);
        if let Some(address) = self.proven[value] {
            // Loading whatever the predicate says is safe here, and vectorises without masks.
            let predicate = if inst.is_store() { predicate } else { self.emitter.number(1, 1) };
            self.values[value] = self.when(predicate, inst.width, |this| this.transfer(value, address))?;
            return Ok(());
        }
        let (base, bytes) = self.memories[memory].expect("the frame has been read");
        let offset = self.emitter.resize(self.bits(inst.args[1]), 64, false)?;
        let end = self.apply(Operator::Add, offset, self.word(self.kernel.access_bytes(value).into()))?;
        let strays = self.apply(Operator::ULt, bytes, end)?;
        let is_global = self.kernel.memories[memory].is_global();
        let must_stop = is_global || self.style.options.check;
        if !must_stop {
            predicate = self.apply(Operator::And, predicate, self.emitter.builder.build_not(strays, "")?)?;
        } else if is_global && inst.is_store() {
            self.require_defined(value, inst.args[0])?;
        }
        self.values[value] = self.when(predicate, inst.width, |this| {
            if is_global {
                this.require_defined(value, inst.args[1])?;
            }
            if must_stop {
                this.stop_if(strays, value, offset)?;
            }
            this.transfer(value, this.advance(base, offset)?)
        })?;
        Ok(())
    }

    fn stop_if(&self, strays: IntValue<'c>, site: Value, offset: IntValue<'c>) -> Emitted<()> {
        let (builder, next) = (&self.emitter.builder, self.block());
        let stop = self.emitter.context.append_basic_block(self.function, "stray");
        let strays = if self.style.optimize { self.emitter.unlikely(strays)? } else { strays };
        builder.build_conditional_branch(strays, stop, next)?;
        builder.position_at_end(stop);
        self.notify(Call::Stray, site, &[offset])?;
        builder.build_unconditional_branch(self.exit)?;
        builder.position_at_end(next);
        Ok(())
    }

    fn transfer(&mut self, value: Value, address: PointerValue<'c>) -> Emitted<Option<Held<'c>>> {
        let inst = &self.kernel[value];
        let Some(&data) = inst.args.get(2) else {
            let shadow = self.style.options.check.then(|| self.observe_load(value)).transpose()?;
            return Ok(Some(Held { shadow, ..self.read(address, inst.width)?.into() }));
        };
        if self.waiting_loops > 0 || self.style.options.check {
            let differs = self.differs(self.read(address, self.kernel[data].width)?, self.bits(data))?;
            self.count_change(differs)?;
            if self.style.options.check {
                self.observe_store(value, differs)?;
            }
        }
        self.write(address, self.bits(data)).map(|()| None)
    }
}
