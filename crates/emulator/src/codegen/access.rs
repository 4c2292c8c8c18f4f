//! Loads and stores. The host judges a stray one if it is global; on chip it reads zero or is dropped, as in the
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
        let is_told = is_global || self.style.options.check;
        if !is_told {
            predicate = self.apply(Operator::And, predicate, self.emitter.builder.build_not(strays, "")?)?;
        } else if is_global && inst.is_store() {
            self.require_defined(value, inst.args[0])?;
        }
        self.values[value] = self.when(predicate, inst.width, |this| {
            if is_global {
                this.require_defined(value, inst.args[1])?;
            }
            let address = this.advance(base, offset)?;
            if is_told { this.transfer_unless(strays, value, offset, address) } else { this.transfer(value, address) }
        })?;
        Ok(())
    }

    fn transfer_unless(
        &mut self,
        strays: IntValue<'c>,
        site: Value,
        offset: IntValue<'c>,
        address: PointerValue<'c>,
    ) -> Emitted<Option<Held<'c>>> {
        let (builder, inside) = (&self.emitter.builder, self.block());
        let outside = self.emitter.context.append_basic_block(self.function, "stray");
        let strays = if self.style.optimize { self.emitter.unlikely(strays)? } else { strays };
        builder.build_conditional_branch(strays, outside, inside)?;
        builder.position_at_end(inside);
        let (loaded, end) = (self.transfer(site, address)?, self.current());
        builder.position_at_end(outside);
        let Some(loaded) = loaded.filter(|_| !self.style.options.check) else {
            self.notify(Call::Stray, site, &[offset])?;
            builder.build_unconditional_branch(self.exit)?;
            builder.position_at_end(end);
            return Ok(loaded);
        };
        self.call(Call::Stray, site, &[offset])?;
        let sources = [(loaded, end), (self.read(self.mailbox, self.kernel[site].width)?.into(), self.current())];
        let after = self.emitter.context.insert_basic_block_after(end, "");
        for (_, block) in sources {
            builder.position_at_end(block);
            builder.build_unconditional_branch(after)?;
        }
        builder.position_at_end(after);
        self.join(&sources).map(Some)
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
