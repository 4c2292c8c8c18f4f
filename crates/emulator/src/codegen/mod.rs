//! A kernel as one LLVM function.

mod access;
mod debug;
mod floats;
mod loops;
mod shadow;
mod streams;

use crate::Options;
use crate::abi::{Call, Layout, STOP, mailbox_bytes};
use cranelift_entity::{EntityRef, SecondaryMap};
use debug::DebugInfo;
use inkwell::attributes::{Attribute as LlvmAttribute, AttributeLoc};
use inkwell::basic_block::BasicBlock;
use inkwell::values::{BasicValue, FunctionValue, IntValue, PhiValue, PointerValue};
use inkwell::{AddressSpace, IntPredicate};

use shadow::Shadow;
use sluice_ir::*;
use sluice_jit::{Emitted, Emitter};

#[derive(Clone, Copy)]
pub struct Style {
    pub optimize: bool,
    pub options: Options,
}

impl Style {
    /// Whether the code must run with the processor flushing results.
    pub fn flushes_results(self, kernel: &Kernel) -> bool {
        self.optimize && floats::suits_flushing_mode(kernel)
    }
}

/// What an instruction has given.
#[derive(Clone, Copy)]
struct Held<'c> {
    bits: IntValue<'c>,
    /// The same, except that a NaN may be any NaN. Float operators take this, so a chain of them tidies up only once.
    loose: IntValue<'c>,
    /// When checking, unless it is sure to be defined.
    shadow: Option<Shadow<'c>>,
}

impl<'c> From<IntValue<'c>> for Held<'c> {
    fn from(bits: IntValue<'c>) -> Self {
        Self { bits, loose: bits, shadow: None }
    }
}

/// The phis of a [`Held`].
struct Merge<'c> {
    bits: PhiValue<'c>,
    loose: Option<PhiValue<'c>>,
    shadow: Option<[PhiValue<'c>; 2]>,
}

struct Generator<'a, 'c> {
    emitter: &'a Emitter<'c>,
    kernel: &'a Kernel,
    style: Style,
    function: FunctionValue<'c>,
    /// The address of the host's function.
    host: usize,
    mailbox: PointerValue<'c>,
    /// Counts the stores that changed memory and the channel calls that moved data, inside loops that may wait.
    changes: PointerValue<'c>,
    waiting_loops: usize,
    exit: BasicBlock<'c>,
    /// The address and 64-bit size of each memory.
    memories: SecondaryMap<MemoryId, Option<(PointerValue<'c>, IntValue<'c>)>>,
    values: SecondaryMap<Value, Option<Held<'c>>>,
    /// The addresses of accesses that are known to stay in bounds.
    proven: SecondaryMap<Value, Option<PointerValue<'c>>>,
    results: SecondaryMap<LoopId, Vec<Value>>,
    debug: Option<DebugInfo<'c>>,
    subnormals: SecondaryMap<Value, bool>,
    /// Where the processor flushes results: a negative zero that LLVM cannot see, so that adding it flushes an operand.
    hidden_zero: Option<IntValue<'c>>,
}

/// Gives the name of the function.
pub fn emit(
    emitter: &Emitter,
    sources: &Sources,
    kernel: &Kernel,
    layout: &Layout,
    style: Style,
    host: usize,
) -> Emitted<String> {
    let (context, builder) = (emitter.context, &emitter.builder);
    let (word, pointer) = (emitter.int(64).into(), context.ptr_type(AddressSpace::default()).into());
    // A kernel's own name may be that of a function that LLVM calls, such as `memset`.
    let name = format!("kernel.{}", kernel.signature.name);
    let function = emitter.module.add_function(
        &name,
        context.void_type().fn_type(&[word, pointer, pointer, word, word], false),
        None,
    );
    let no_alias = context.create_enum_attribute(LlvmAttribute::get_named_enum_kind_id("noalias"), 0);
    function.add_attribute(AttributeLoc::Param(2), no_alias);
    let [entry, exit] = ["entry", "exit"].map(|name| context.append_basic_block(function, name));
    builder.position_at_end(exit);
    builder.build_return(None)?;
    builder.position_at_end(entry);
    let sized = kernel.insts.iter().filter_map(|(value, inst)| {
        inst.channel_call()
            .map(|_| Call::Channel)
            .or(inst.access().map(|_| Call::Load))
            .map(|call| mailbox_bytes(kernel, call, value))
    });
    let mut generator = Generator {
        emitter,
        kernel,
        style,
        function,
        host,
        mailbox: builder.build_alloca(context.i8_type().array_type(sized.max().unwrap_or(1) as u32), "mailbox")?,
        changes: builder.build_alloca(emitter.int(64), "changes")?,
        waiting_loops: 0,
        exit,
        memories: SecondaryMap::new(),
        values: SecondaryMap::new(),
        proven: SecondaryMap::new(),
        results: SecondaryMap::new(),
        debug: style.options.debug.then(|| DebugInfo::new(emitter, function, sources, kernel)).transpose()?,
        subnormals: floats::subnormals(kernel),
        hidden_zero: style.flushes_results(kernel).then(|| emitter.assume_flushed_results(function)).transpose()?,
    };
    generator.write(generator.changes, emitter.number(0, 64))?;
    generator.read_frame(layout)?;
    for value in kernel.walk(None) {
        if let Op::Result(id) = kernel[value].op {
            generator.results[id].push(value);
        }
    }
    generator.body(None)?;
    builder.build_unconditional_branch(exit)?;
    generator.debug.iter().for_each(DebugInfo::finish);
    if style.optimize {
        emitter.optimize();
    }
    Ok(name)
}

impl<'c> Generator<'_, 'c> {
    fn read_frame(&mut self, layout: &Layout) -> Emitted<()> {
        let [frame, scratch] = [1, 2].map(|at| self.function.get_params()[at].into_pointer_value());
        let word = |this: &Self, at: usize, width| this.read(this.advance(frame, this.word(8 * at as u64))?, width);
        for (id, memory) in &self.kernel.memories {
            let base = match layout.scratch[id] {
                Some(start) => self.advance(scratch, self.word(start as u64))?,
                None => self.emitter.builder.build_int_to_ptr(word(self, 2 * id.index(), 64)?, frame.get_type(), "")?,
            };
            let is_fixed = !memory.is_global() && !self.style.options.check;
            let bytes = if is_fixed { self.word(memory.bytes.into()) } else { word(self, 2 * id.index() + 1, 64)? };
            self.memories[id] = Some((base, bytes));
        }
        for &(value, at) in &layout.inputs {
            self.values[value] = Some(word(self, at, self.kernel[value].width)?.into());
        }
        Ok(())
    }

    fn body(&mut self, scope: Scope) -> Emitted<()> {
        for &value in self.kernel.body_of(scope) {
            let inst = &self.kernel[value];
            self.locate(inst.pos);
            match inst.op {
                Op::Input(_) | Op::Carried | Op::Result(_) => {}
                Op::Const(ref bits) => self.values[value] = Some(self.emitter.constant(bits, inst.width).into()),
                Op::Pure(operator) => self.values[value] = Some(self.pure(operator, value)?),
                Op::Load(_) | Op::Store(_) => self.access(value)?,
                Op::Receive(_) | Op::Send(_) => self.channel_call(value)?,
                Op::Loop(id) => self.run_loop(id)?,
                Op::Declare(_) | Op::Barrier if self.style.options.check => {
                    self.when(self.bits(inst.args[0]), 0, |this| this.call(Call::Reach, value, &[]).map(|_| None))?;
                }
                Op::Declare(_) | Op::Barrier | Op::Fence { .. } => {}
                Op::WorkId(..) | Op::ComputeId(_) => panic!("ids must be lowered before a kernel runs"),
            }
            if let (Some(debug), Some(held)) = (&self.debug, self.values[value]) {
                debug.assign(self.emitter, inst, held.bits)?;
            }
        }
        Ok(())
    }

    fn pure(&self, operator: Operator, value: Value) -> Emitted<Held<'c>> {
        let inst = &self.kernel[value];
        let args: Vec<_> = inst.args.iter().map(|&arg| self.held(arg)).collect();
        let [exact, loose]: [Vec<_>; 2] =
            [args.iter().map(|arg| arg.bits).collect(), args.iter().map(|arg| arg.loose).collect()];
        let gives_float = operator.is_float() && inst.width > 1 && !matches!(operator, Operator::FToS | Operator::FToU);
        let mut held = if gives_float && self.style.optimize {
            self.float(operator, inst)?
        } else {
            self.emitter.operator(operator, if operator.is_float() { &loose } else { &exact }, inst.width)?.into()
        };
        if operator == Operator::Select && exact != loose {
            held.loose = self.emitter.select(exact[0], loose[1], loose[2])?;
        }
        held.loose = self.loosely_signed(value)?.unwrap_or(held.loose);
        held.shadow = self.propagate(operator, &args, inst.width)?;
        Ok(held)
    }

    fn channel_call(&mut self, value: Value) -> Emitted<()> {
        let inst = &self.kernel[value];
        let blocks = inst.channel_call().is_some_and(|call| call.blocks);
        self.require_defined(value, inst.args[0])?;
        self.values[value] = self.when(self.bits(inst.args[0]), inst.width, |this| {
            if let Some(&data) = inst.args.get(2) {
                this.require_defined(value, data)?;
                this.write(this.mailbox, this.bits(data))?;
            }
            let moved = this.emitter.resize(this.call(Call::Channel, value, &[])?, 1, false)?;
            this.count_change(moved)?;
            Ok(match inst.op {
                Op::Send(_) => (!blocks).then_some(moved.into()),
                _ if blocks => Some(this.read(this.mailbox, inst.width)?.into()),
                _ => {
                    let data = this.read(this.mailbox, inst.width - 1)?;
                    let data = this.emitter.select(moved, data, data.get_type().const_zero())?;
                    Some(this.emitter.operator(Operator::Concat, &[data, moved], inst.width)?.into())
                }
            })
        })?;
        Ok(())
    }

    fn count_change(&self, has_changed: IntValue<'c>) -> Emitted<()> {
        if self.waiting_loops == 0 {
            return Ok(());
        }
        let count =
            self.apply(Operator::Add, self.read(self.changes, 64)?, self.emitter.resize(has_changed, 64, false)?)?;
        self.write(self.changes, count)
    }

    /// Calls the host, and returns from the kernel if it says so.
    fn call(&self, call: Call, site: Value, numbers: &[IntValue<'c>]) -> Emitted<IntValue<'c>> {
        let reply = self.notify(call, site, numbers)?;
        let (stops, next) = (self.apply(Operator::Eq, reply, self.word(STOP))?, self.block());
        self.emitter.builder.build_conditional_branch(stops, self.exit, next)?;
        self.emitter.builder.position_at_end(next);
        Ok(reply)
    }

    fn notify(&self, call: Call, site: Value, numbers: &[IntValue<'c>]) -> Emitted<IntValue<'c>> {
        let caller = self.function.get_params()[0].into_int_value();
        let [first, second] = [0, 1].map(|at| numbers.get(at).copied().unwrap_or(self.word(0)));
        let mailbox = self.emitter.builder.build_ptr_to_int(self.mailbox, self.emitter.int(64), "")?;
        self.emitter.call_host(
            self.host,
            &[caller, self.word(call as u64), self.word(site.index() as u64), first, second, mailbox],
        )
    }

    /// Runs `body` if the condition is set. What it gives, of `width` bits, is otherwise zero.
    fn when(
        &mut self,
        condition: IntValue<'c>,
        width: u32,
        body: impl FnOnce(&mut Self) -> Emitted<Option<Held<'c>>>,
    ) -> Emitted<Option<Held<'c>>> {
        if condition.get_zero_extended_constant() == Some(1) {
            return body(self);
        }
        let (builder, before, taken, after) = (&self.emitter.builder, self.current(), self.block(), self.block());
        builder.build_conditional_branch(condition, taken, after)?;
        builder.position_at_end(taken);
        let (given, end) = (body(self)?, self.current());
        builder.build_unconditional_branch(after)?;
        builder.position_at_end(after);
        given.map(|given| self.join(&[(given, end), (self.emitter.number(0, width).into(), before)])).transpose()
    }

    fn join(&self, sources: &[(Held<'c>, BasicBlock<'c>)]) -> Emitted<Held<'c>> {
        let is_loose = sources.iter().any(|(held, _)| held.loose != held.bits);
        let merge = self.merge(sources[0].0.bits.get_type().get_bit_width(), is_loose)?;
        sources.iter().for_each(|&(held, block)| self.add_source(&merge, held, block));
        Ok(merge.held())
    }

    fn merge(&self, width: u32, is_loose: bool) -> Emitted<Merge<'c>> {
        let phi = |width| self.emitter.builder.build_phi(self.emitter.int(width), "");
        let shadow = if self.style.options.check { Some([phi(width)?, phi(64)?]) } else { None };
        Ok(Merge { bits: phi(width)?, loose: is_loose.then(|| phi(width)).transpose()?, shadow })
    }

    fn add_source(&self, merge: &Merge<'c>, held: Held<'c>, block: BasicBlock<'c>) {
        merge.bits.add_incoming(&[(&held.bits, block)]);
        merge.loose.iter().for_each(|phi| phi.add_incoming(&[(&held.loose, block)]));
        if let Some([undefined, origin]) = merge.shadow {
            undefined.add_incoming(&[(&self.shadow(held).undefined, block)]);
            origin.add_incoming(&[(&self.shadow(held).origin, block)]);
        }
    }

    fn locate(&self, pos: Pos) {
        self.debug.iter().for_each(|debug| debug.locate(self.emitter, pos));
    }

    fn held(&self, value: Value) -> Held<'c> {
        self.values[value].expect("operands come first")
    }

    fn bits(&self, value: Value) -> IntValue<'c> {
        self.held(value).bits
    }

    fn word(&self, number: u64) -> IntValue<'c> {
        self.emitter.number(number, 64)
    }

    /// An operator whose result is as wide as `a`, or a comparison.
    fn apply(&self, operator: Operator, a: IntValue<'c>, b: IntValue<'c>) -> Emitted<IntValue<'c>> {
        self.emitter.operator(operator, &[a, b], a.get_type().get_bit_width())
    }

    fn differs(&self, a: IntValue<'c>, b: IntValue<'c>) -> Emitted<IntValue<'c>> {
        self.emitter.builder.build_int_compare(IntPredicate::NE, a, b, "")
    }

    fn block(&self) -> BasicBlock<'c> {
        self.emitter.context.insert_basic_block_after(self.current(), "")
    }

    fn current(&self) -> BasicBlock<'c> {
        self.emitter.builder.get_insert_block().expect("the builder has a place")
    }

    #[allow(unsafe_code)]
    fn advance(&self, base: PointerValue<'c>, bytes: IntValue<'c>) -> Emitted<PointerValue<'c>> {
        // Safety: one index into bytes suits any pointer.
        unsafe { self.emitter.builder.build_gep(self.emitter.context.i8_type(), base, &[bytes], "") }
    }

    fn read(&self, address: PointerValue<'c>, width: u32) -> Emitted<IntValue<'c>> {
        let whole = self.emitter.builder.build_load(self.emitter.int(width.next_multiple_of(8)), address, "")?;
        whole.as_instruction_value().expect("a load is an instruction").set_alignment(1).expect("it is a load");
        self.emitter.resize(whole.into_int_value(), width, false)
    }

    fn write(&self, address: PointerValue<'c>, data: IntValue<'c>) -> Emitted<()> {
        let whole = self.emitter.resize(data, data.get_type().get_bit_width().next_multiple_of(8), false)?;
        self.emitter.builder.build_store(address, whole)?.set_alignment(1).expect("it is a store");
        Ok(())
    }
}

impl<'c> Merge<'c> {
    fn held(&self) -> Held<'c> {
        let value = |phi: PhiValue<'c>| phi.as_basic_value().into_int_value();
        Held {
            bits: value(self.bits),
            loose: value(self.loose.unwrap_or(self.bits)),
            shadow: self
                .shadow
                .map(|[undefined, origin]| Shadow { undefined: value(undefined), origin: value(origin) }),
        }
    }
}
