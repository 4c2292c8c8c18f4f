//! Compiles procedures. A value of up to 64 bits is kept in a whole word, which LLVM handles fastest.
#![allow(unsafe_code)]

use super::order::{self, Step};
use super::procedure::{Op, Place, Procedure, bytes_for};
use inkwell::module::Linkage;
use inkwell::types::BasicTypeEnum;
use inkwell::values::{BasicValue, BasicValueEnum, FunctionValue, IntValue, PointerValue};
use inkwell::{AddressSpace, IntPredicate};
use rustc_hash::FxHashMap;
use sluice_ir::{Operator, Operator::*, Value};
use sluice_jit::{Code, Emitted, Emitter};

/// The parameters after those of [`super::procedure::Buffer`].
const SCRATCH: usize = 3;
const CYCLE: usize = 4;

/// Gives whether its conditions held.
pub type Function = unsafe extern "C" fn(*mut u64, *mut u64, *mut u64, scratch: *mut u64, cycle: u64) -> u64;

/// Owns all code that has been made, and the buffer through which its parts pass values.
#[derive(Default)]
pub struct Compiler {
    code: Vec<Code>,
    scratch: Vec<u64>,
}

impl Compiler {
    pub fn compile<const N: usize>(&mut self, procedures: [&Procedure; N], optimize: bool) -> [Function; N] {
        let name = |at: usize| format!("procedure{at}");
        let code = sluice_jit::compile(optimize, |emitter| {
            for (at, procedure) in procedures.iter().enumerate() {
                let words = emit(emitter, procedure, &name(at))? as usize / 8;
                self.scratch.resize(self.scratch.len().max(words), 0);
            }
            Ok(())
        });
        // Safety: `Body::new` gives each function this signature.
        let function = |at| unsafe { std::mem::transmute::<usize, Function>(code.address(&name(at))) };
        let functions = std::array::from_fn(function);
        self.code.push(code);
        functions
    }

    /// # Safety
    /// The function is one of this compiler's, and the buffers are those that its procedure was written for.
    #[inline(always)]
    pub unsafe fn call(&mut self, function: Function, [state, pins, watched]: [&mut [u64]; 3], cycle: u64) -> bool {
        unsafe {
            function(state.as_mut_ptr(), pins.as_mut_ptr(), watched.as_mut_ptr(), self.scratch.as_mut_ptr(), cycle) != 0
        }
    }
}

/// Gives the bytes of scratch that it needs.
fn emit(emitter: &Emitter, procedure: &Procedure, name: &str) -> Emitted<u64> {
    let (parts, mut kept, mut end) = (order::parts(procedure), FxHashMap::default(), 0);
    let mut functions = Vec::new();
    for part in &parts {
        let mut body = Body::new(emitter, procedure, &kept, if parts.len() == 1 { name } else { "part" });
        part.steps.iter().try_for_each(|step| body.perform(step))?;
        let mut slots = Vec::new();
        for &value in &part.kept {
            let width = procedure.nodes[value].width;
            body.write(body.address(SCRATCH, end, None)?, body.known[&value], bytes_for(width))?;
            slots.push((value, end));
            end += bytes_for(width).max(8);
        }
        emitter.builder.build_return(Some(&emitter.number(1, 64)))?;
        functions.push(body.function);
        kept.extend(slots);
    }
    if parts.len() > 1 {
        let body = Body::new(emitter, procedure, &kept, name);
        let args: Vec<_> = body.function.get_param_iter().map(Into::into).collect();
        for function in functions {
            let held = emitter.builder.build_call(function, &args, "")?.try_as_basic_value().unwrap_basic();
            body.require(held.into_int_value())?;
        }
        emitter.builder.build_return(Some(&emitter.number(1, 64)))?;
    }
    Ok(end)
}

/// A wide value that is only moved stays a vector, so that few instructions move it.
type Held<'c> = BasicValueEnum<'c>;

struct Body<'a, 'c> {
    emitter: &'a Emitter<'c>,
    procedure: &'a Procedure,
    /// Where earlier parts have left values in the scratch buffer.
    kept: &'a FxHashMap<Value, u64>,
    function: FunctionValue<'c>,
    known: FxHashMap<Value, Held<'c>>,
    /// The operand of each `Not`, with which an `And` is one instruction.
    inverses: FxHashMap<Value, IntValue<'c>>,
}

impl<'a, 'c> Body<'a, 'c> {
    fn new(emitter: &'a Emitter<'c>, procedure: &'a Procedure, kept: &'a FxHashMap<Value, u64>, name: &str) -> Self {
        let (pointer, word) = (emitter.context.ptr_type(AddressSpace::default()).into(), emitter.int(64));
        let signature = word.fn_type(&[pointer, pointer, pointer, pointer, word.into()], false);
        let function = emitter.module.add_function(name, signature, None);
        emitter.builder.position_at_end(emitter.context.append_basic_block(function, ""));
        Self { emitter, procedure, kept, function, known: FxHashMap::default(), inverses: FxHashMap::default() }
    }

    fn param(&self, index: usize) -> BasicValueEnum<'c> {
        self.function.get_nth_param(index as u32).expect("it has this parameter")
    }

    fn address(&self, buffer: usize, offset: u64, further: Option<IntValue<'c>>) -> Emitted<PointerValue<'c>> {
        let mut offsets = further.into_iter().chain([self.emitter.number(offset, 64)]);
        // Safety: this only emits an address; the layout keeps it inside its buffer.
        offsets.try_fold(self.param(buffer).into_pointer_value(), |base, bytes| unsafe {
            self.emitter.builder.build_gep(self.emitter.int(8), base, &[bytes], "")
        })
    }

    fn place(&self, place: Place, row: Option<Value>) -> Emitted<PointerValue<'c>> {
        let size = self.emitter.number(place.bytes(), 64);
        let further = row.map(|row| self.emitter.builder.build_int_mul(self.integer(row)?, size, "")).transpose()?;
        self.address(place.buffer as usize, place.offset, further)
    }

    fn read(&self, address: PointerValue<'c>, bytes: u64) -> Emitted<Held<'c>> {
        let (emitter, bits) = (self.emitter, bytes as u32 * 8);
        let kind: BasicTypeEnum =
            if bits > 64 { emitter.int(64).vec_type(bits / 64).into() } else { emitter.int(bits).into() };
        let loaded = emitter.builder.build_load(kind, address, "")?;
        loaded.as_instruction_value().map(|load| load.set_alignment(1));
        Ok(if bits > 64 { loaded } else { emitter.resize(loaded.into_int_value(), 64, false)?.into() })
    }

    fn write(&self, address: PointerValue<'c>, mut value: Held<'c>, bytes: u64) -> Emitted<()> {
        if let Held::IntValue(integer) = value {
            value = self.emitter.resize(integer, bytes as u32 * 8, false)?.into();
        }
        _ = self.emitter.builder.build_store(address, value)?.set_alignment(1);
        Ok(())
    }

    fn value(&self, value: Value) -> Emitted<Held<'c>> {
        match (self.known.get(&value), self.kept.get(&value)) {
            (Some(&known), _) => Ok(known),
            (_, Some(&slot)) => {
                self.read(self.address(SCRATCH, slot, None)?, bytes_for(self.procedure.nodes[value].width))
            }
            _ => self.evaluate(value),
        }
    }

    /// The value as an integer of whole words.
    fn integer(&self, value: Value) -> Emitted<IntValue<'c>> {
        let kind = self.emitter.int(self.procedure.nodes[value].width.next_multiple_of(64));
        Ok(self.emitter.builder.build_bit_cast(self.value(value)?, kind, "")?.into_int_value())
    }

    fn is_set(&self, word: IntValue<'c>) -> Emitted<IntValue<'c>> {
        self.emitter.builder.build_int_compare(IntPredicate::NE, word, self.emitter.number(0, 64), "")
    }

    fn evaluate(&self, value: Value) -> Emitted<Held<'c>> {
        let (emitter, node) = (self.emitter, &self.procedure.nodes[value]);
        let words = node.width.next_multiple_of(64);
        let operator = match node.op {
            Op::Const(ref bits) => return Ok(emitter.constant(bits, words).into()),
            Op::Cycle => return Ok(self.param(CYCLE)),
            Op::Load(place) => return self.read(self.place(place, node.args.first().copied())?, place.bytes()),
            Op::Table(ref entries) => return self.look_up(entries, node.args[0], node.width),
            Op::Blend => return self.blend(&node.args),
            Op::Pure(operator) => operator,
        };
        if operator == Select {
            let mut arms = [self.value(node.args[1])?, self.value(node.args[2])?];
            if arms[0].get_type() != arms[1].get_type() {
                arms = [self.integer(node.args[1])?.into(), self.integer(node.args[2])?.into()];
            }
            let chosen =
                emitter.builder.build_select(self.is_set(self.integer(node.args[0])?)?, arms[0], arms[1], "")?;
            // Or else LLVM makes a branch of it.
            let (context, select) = (emitter.context, chosen.as_instruction_value());
            select.map(|it| it.set_metadata(context.metadata_node(&[]), context.get_kind_id("unpredictable")));
            return Ok(chosen);
        }
        if operator == And
            && let Some(at) = node.args.iter().position(|arg| self.inverses.contains_key(arg))
        {
            let all_inverted = emitter.builder.build_not(self.inverses[&node.args[at]], "")?;
            return Ok(emitter.builder.build_and(self.integer(node.args[1 - at])?, all_inverted, "")?.into());
        }
        let operand = |&arg: &Value| Ok((self.integer(arg)?, self.procedure.nodes[arg].width));
        let args: Vec<_> = node.args.iter().map(operand).collect::<Emitted<_>>()?;
        if words == 64
            && args.iter().all(|&(_, width)| width <= 64)
            && let Some(result) = self.in_words(operator, &args, node.width)?
        {
            return Ok(result.into());
        }
        let exact: Vec<_> =
            args.iter().map(|&(arg, width)| emitter.resize(arg, width, false)).collect::<Emitted<_>>()?;
        Ok(emitter.resize(emitter.operator(operator, &exact, node.width)?, words, false)?.into())
    }

    fn look_up(&self, entries: &[u64], index: Value, width: u32) -> Emitted<Held<'c>> {
        let (emitter, entry) = (self.emitter, self.emitter.int(bytes_for(width) as u32 * 8));
        let contents = entry.const_array(&entries.iter().map(|&it| entry.const_int(it, false)).collect::<Vec<_>>());
        let table = emitter.module.add_global(contents.get_type(), None, "table");
        table.set_initializer(&contents);
        table.set_linkage(Linkage::Private);
        // Safety: this only emits an address, and the table has an entry for each index.
        self.read(
            unsafe { emitter.builder.build_gep(entry, table.as_pointer_value(), &[self.integer(index)?], "")? },
            bytes_for(width),
        )
    }

    fn blend(&self, args: &[Value]) -> Emitted<Held<'c>> {
        let (emitter, lanes) = (self.emitter, self.procedure.nodes[args[0]].width);
        let cast = |value: Held<'c>, kind: BasicTypeEnum<'c>| emitter.builder.build_bit_cast(value, kind, "");
        let chosen =
            cast(emitter.resize(self.integer(args[0])?, lanes, false)?.into(), emitter.int(1).vec_type(lanes).into())?;
        let bytes = |arg| cast(self.value(arg)?, emitter.int(8).vec_type(lanes).into());
        let blended = emitter.builder.build_select(chosen.into_vector_value(), bytes(args[1])?, bytes(args[2])?, "")?;
        cast(blended, if lanes > 8 { emitter.int(64).vec_type(lanes / 8).into() } else { emitter.int(64).into() })
    }

    /// The common operators, on operands that are each a word and the bits of it that count.
    fn in_words(&self, operator: Operator, args: &[(IntValue<'c>, u32)], width: u32) -> Emitted<Option<IntValue<'c>>> {
        let (emitter, builder) = (self.emitter, &self.emitter.builder);
        let ((a, from), b) = (args[0], args[args.len() - 1].0);
        let (mask, count) = (emitter.number(u64::MAX >> (64 - width), 64), |bits: u32| emitter.number(bits.into(), 64));
        let masked = |word| if width == 64 { Ok(word) } else { builder.build_and(word, mask, "") };
        let at_top = |word| builder.build_left_shift(word, count(64 - from), "");
        let compare = |predicate, a, b| emitter.resize(builder.build_int_compare(predicate, a, b, "")?, 64, false);
        Ok(Some(match operator {
            Add | Sub | Mul => masked(emitter.operator(operator, &[a, b], 64)?)?,
            And | Or | Xor => emitter.operator(operator, &[a, b], 64)?,
            Not => builder.build_xor(a, mask, "")?,
            Eq => compare(IntPredicate::EQ, a, b)?,
            ULt => compare(IntPredicate::ULT, a, b)?,
            SLt => compare(IntPredicate::SLT, at_top(a)?, at_top(b)?)?,
            ZExt => a,
            Shl | LShr if args[1].1 <= 6 => {
                masked(emitter.operator(operator, &[a, emitter.resize(b, 6, false)?], 64)?)?
            }
            SExt => masked(builder.build_right_shift(at_top(a)?, count(64 - from), true, "")?)?,
            Slice(0) => masked(a)?,
            Slice(low) if low + width == from => builder.build_right_shift(a, count(low), false, "")?,
            Slice(low) => masked(builder.build_right_shift(a, count(low), false, "")?)?,
            Concat => {
                let (mut whole, mut low) = (a, from);
                for &(part, bits) in &args[1..] {
                    whole = builder.build_or(whole, builder.build_left_shift(part, count(low), "")?, "")?;
                    low += bits;
                }
                whole
            }
            _ => return Ok(None),
        }))
    }

    fn compute(&mut self, values: &[Value]) -> Emitted<()> {
        for &value in values {
            let node = &self.procedure.nodes[value];
            if node.op == Op::Pure(Not) && node.width <= 64 {
                self.inverses.insert(value, self.integer(node.args[0])?);
            }
            self.known.insert(value, self.evaluate(value)?);
        }
        Ok(())
    }

    /// Goes on in a block that runs if the condition is set, and gives the block for the other case.
    fn branch(&self, condition: IntValue<'c>, weights: [u64; 2]) -> Emitted<inkwell::basic_block::BasicBlock<'c>> {
        let (context, builder) = (self.emitter.context, &self.emitter.builder);
        let [set, clear] = [(); 2].map(|()| context.append_basic_block(self.function, ""));
        let branch = builder.build_conditional_branch(self.is_set(condition)?, set, clear)?;
        let [if_set, if_clear] = weights.map(|weight| self.emitter.number(weight, 32).into());
        let node = context.metadata_node(&[context.metadata_string("branch_weights").into(), if_set, if_clear]);
        _ = branch.set_metadata(node, context.get_kind_id("prof"));
        builder.position_at_end(set);
        Ok(clear)
    }

    fn require(&self, condition: IntValue<'c>) -> Emitted<()> {
        let (builder, fails) = (&self.emitter.builder, self.branch(condition, [1000, 1])?);
        let holds = builder.get_insert_block().expect("a block is open");
        builder.position_at_end(fails);
        builder.build_return(Some(&self.emitter.number(0, 64)))?;
        builder.position_at_end(holds);
        Ok(())
    }

    fn perform(&mut self, step: &Step) -> Emitted<()> {
        self.compute(&step.before)?;
        let enable = self.integer(step.enable)?;
        let Some(first) = step.stores.first() else { return self.require(enable) };
        let weights = [first.percent, 100 - first.percent].map(|percent| 10 * u64::from(percent) + 1);
        let after = (!enable.is_const()).then(|| self.branch(enable, weights)).transpose()?;
        self.compute(&step.inside)?;
        let prepare = |store: &&super::procedure::Store| {
            Ok((self.place(store.place, store.row)?, self.value(store.value)?, store.place.bytes()))
        };
        let writes: Vec<_> = step.stores.iter().map(prepare).collect::<Emitted<_>>()?;
        writes.into_iter().try_for_each(|(address, value, bytes)| self.write(address, value, bytes))?;
        if let Some(after) = after {
            self.emitter.builder.build_unconditional_branch(after)?;
            self.emitter.builder.position_at_end(after);
        }
        Ok(())
    }
}
