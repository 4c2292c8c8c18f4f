//! Pointers and accesses. A pointer is an offset and a tag that numbers its memory from 1; an access through one that
//! can point into several memories becomes one predicated access to each.

use crate::annotation;
use crate::dialect::AS_LOCAL;
use crate::dialect::attributes::{Subject, checked};
use crate::llvm::{Opcode::*, Type, TypeKind, Val};
use crate::prepare::VARIABLE;
use crate::translator::{Leaves, Result, Translator};
use rustc_hash::FxHashSet;
use sluice_ir::*;

/// Clang's numbers for OpenCL's address spaces.
pub const GLOBAL: u32 = 1;
pub const CONSTANT: u32 = 2;
pub const LOCAL: u32 = 3;

/// Many times the on-chip memory of the largest device.
pub const MAX_ARRAY_BYTES: u64 = 256 << 20;
/// A longer copy or fill becomes a loop.
const MAX_INLINE_WORDS: u64 = 16;

/// A pointer with the memories that it can point into.
#[derive(Clone)]
pub struct Pointer<'a> {
    pub offset: Expr<'a>,
    /// Each memory with the condition that the pointer is into it.
    pub targets: Vec<(MemoryId, Expr<'a>)>,
    pub align: u32,
    pub ordered: bool,
}

impl<'a> Pointer<'a> {
    /// The pointer moved by `bytes`, which is a multiple of `unit`.
    pub fn advanced(&self, bytes: Expr<'a>, unit: u32) -> Self {
        Self { offset: self.offset + bytes, align: 1 << (self.align | unit).trailing_zeros(), ..self.clone() }
    }

    pub fn at(&self, bytes: u32) -> Self {
        self.advanced(self.offset.like(bytes.into()), bytes)
    }

    fn access(&self, memory: MemoryId) -> Access {
        Access { memory, align: self.align, ordered: self.ordered }
    }

    pub fn load(&self, ir: &'a Builder, predicate: Expr<'a>, width: u32) -> Expr<'a> {
        let loads = self.targets.iter().map(|&(memory, chosen)| {
            (
                chosen,
                ir.load(self.access(memory), predicate & chosen, self.offset, width.next_multiple_of(8)).resize(width),
            )
        });
        loads
            .reduce(|(_, rest), (chosen, data)| (chosen, chosen.select(data, rest)))
            .map_or(ir.constant(0u8, width), |(_, data)| data)
    }

    pub fn store(&self, ir: &Builder, predicate: Expr<'a>, data: Expr<'a>) {
        for &(memory, chosen) in &self.targets {
            if !matches!(ir.kernel().memories[memory].space, Space::Constant(_)) {
                ir.store(
                    self.access(memory),
                    predicate & chosen,
                    self.offset,
                    data.resize(data.width().next_multiple_of(8)),
                );
            }
        }
    }
}

impl<'a> Translator<'a> {
    fn tag(&self, memory: MemoryId) -> Expr<'a> {
        self.ir.constant(memory.as_u32() + 1, 64 - OFFSET_BITS)
    }

    /// Makes `object` a memory and returns the pointer to its start.
    pub fn add_object(&mut self, object: Val<'a>, memory: Memory) -> Leaves<'a> {
        let id = self.ir.kernel_mut().memories.push(memory);
        self.objects.insert(object, id);
        vec![self.ir.constant(0u8, OFFSET_BITS), self.tag(id)]
    }

    /// Whether a pointer is to a channel, which is no memory.
    pub fn names_channel(&mut self, pointer: Val<'a>) -> bool {
        let is_constant = pointer.ty().is_pointer() && pointer.ty().address_space() == CONSTANT;
        let objects = if is_constant { self.origins(pointer).0 } else { Vec::new() };
        let mut attributes = |object| annotation::of_global(self.module, object, &mut self.log.sources);
        objects.into_iter().any(|object| attributes(object).get("channel").is_some())
    }

    /// The pointer to an `alloca` or a global variable.
    pub fn pointer_to(&mut self, object: Val<'a>) -> Result<Leaves<'a>> {
        if let Some(&id) = self.objects.get(&object) {
            return Ok(vec![self.ir.constant(0u8, OFFSET_BITS), self.tag(id)]);
        }
        let (ty, is_global) = (object.pointee_type(), object.is_global_variable());
        let symbol = object.name();
        // Globals are named `kernel.variable`, and locals `variable.suffix`.
        let mut parts = symbol.split('.').filter(|part| part.parse::<u32>().is_err());
        let name = if is_global { parts.next_back() } else { parts.next() }.unwrap_or_default().to_owned();
        let variable = if is_global { None } else { object.metadata(VARIABLE) };
        let name = variable.and_then(Val::variable_name).unwrap_or(name);
        let declared = Some(object.pos(&mut self.log.sources)).filter(|pos| pos.is_known());
        let pos = variable
            .and_then(|variable| variable.metadata_pos(&mut self.log.sources))
            .or(declared)
            .unwrap_or(self.ir.pos());
        let bytes = self.module.size_of(ty);
        if bytes > MAX_ARRAY_BYTES {
            let message =
                format!("`{name}` has {bytes} bytes, above the limit of {MAX_ARRAY_BYTES} for an on-chip array");
            return Err(Diagnostic::error("limit", pos, message, "keep it in a `__global` buffer"));
        }
        let table = if is_global { Some(object) } else { self.only_initializer(object) };
        let space = match (table.unwrap_or(object).ty().address_space(), table.and_then(Val::initializer)) {
            _ if self.inner_locals.contains(&object) => Space::Local,
            _ if table.is_none() => Space::Private,
            (LOCAL, _) => Space::Local,
            _ if crate::lasting::is_writable(object) => Space::Private,
            (space, Some(initializer)) if space == CONSTANT || table.is_some_and(Val::is_read_only) => {
                let mut table = vec![0; bytes as usize];
                self.write_constant(initializer, &mut table)?;
                Space::Constant(table.into())
            }
            _ => {
                return Err(self.unsupported(
                    &format!("the program-scope variable `{name}`"),
                    "pass a buffer, or define it as `__constant`",
                ));
            }
        };
        let is_array = |ty: &Type| ty.kind() == TypeKind::LLVMArrayTypeKind;
        // A struct round one array, as `std::array` is, has that array's shape.
        let value_bytes = bytes - if is_global { u64::from(crate::cxx::hidden_bytes(object)) } else { 0 };
        let wrapped = |ty: &Type<'a>| {
            let first = (ty.kind() == TypeKind::LLVMStructTypeKind && ty.count() > 0).then(|| ty.member(0));
            first.filter(|&first| self.module.size_of(first) == value_bytes)
        };
        let ty = std::iter::successors(Some(ty), wrapped).last().unwrap_or(ty);
        let dimensions = std::iter::successors(Some(ty).filter(is_array), |ty| Some(ty.member(0)).filter(is_array));
        let strides = dimensions.map(|array| self.module.size_of(array.member(0)) as u32).collect();
        let attributes = annotation::of_global(self.module, object, &mut self.log.sources);
        if attributes.get("channel").is_some() {
            let message = format!("the channel `{name}` is used as a variable");
            let fix = "use `read_channel_intel` or `write_channel_intel`";
            return Err(Diagnostic::error("channel", self.ir.pos(), message, fix));
        }
        let attributes = checked(attributes, Subject::Variable, self.log)?;
        let memory = Memory { name, pos, space, bytes: bytes as u32, strides, attributes };
        let memory = if crate::lasting::is_writable(object) { self.lasting(object, memory)? } else { memory };
        Ok(self.add_object(object, memory))
    }

    /// The constant that a private array is filled from, if nothing else writes the array, which is then a table.
    fn only_initializer(&self, array: Val<'a>) -> Option<Val<'a>> {
        let (mut pending, mut source) = (vec![array], None);
        let bytes = self.module.size_of(array.pointee_type()) as i64;
        while let Some(pointer) = pending.pop() {
            for user in pointer.users() {
                match user.opcode()? {
                    LLVMLoad => {}
                    LLVMGetElementPtr => pending.push(user),
                    _ if user.calls("sluice.var.annotation") || user.calls("sluice.declare") => {}
                    _ if user.calls("llvm.memcpy") && user.operand(0) == array && source.is_none() => {
                        let is_whole = user.operand(2).as_integer() == Some(bytes);
                        let from = user.operand(1).is_global_variable().then(|| user.operand(1));
                        source = Some(
                            from.filter(|from| is_whole && self.module.size_of(from.pointee_type()) as i64 == bytes)?,
                        );
                    }
                    _ => return None,
                }
            }
        }
        source.filter(|source| source.ty().address_space() == CONSTANT || source.is_read_only())
    }

    pub fn write_constant(&mut self, value: Val<'a>, bytes: &mut [u8]) -> Result<()> {
        let ty = value.ty();
        if value.is_null() || value.is_undefined() {
            return Ok(());
        }
        if ty.count() == 0 {
            let bits = Expr::concat(&self.leaves(value)?).as_constant();
            let bits = bits.ok_or_else(|| self.unsupported("this initialiser", "use constants"))?;
            bytes.iter_mut().zip(bits.to_bytes_le()).for_each(|(byte, bits)| *byte = bits);
        }
        for (index, member) in (0..ty.count() as u32).filter_map(|index| Some((index, value.element(index)?))) {
            self.write_constant(member, &mut bytes[self.member_offset(ty, index) as usize..])?;
        }
        Ok(())
    }

    /// The objects that a pointer, or an integer made from one, is derived from, and whether memory had a part in it.
    fn origins(&self, start: Val<'a>) -> (Vec<Val<'a>>, bool) {
        let (mut pending, mut seen, mut objects, mut is_loaded) =
            (vec![start], FxHashSet::default(), Vec::new(), false);
        while let Some(value) = pending.pop() {
            match value.opcode() {
                _ if !seen.insert(value) => {}
                _ if value.is_global_variable() || self.objects.contains_key(&value) => objects.push(value),
                Some(LLVMAlloca) => objects.push(value),
                Some(LLVMGetElementPtr) => pending.push(value.operand(0)),
                Some(LLVMSelect) => pending.extend(value.operands().skip(1)),
                Some(LLVMCall) if value.calls("sluice.ptr.annotation") || value.calls(AS_LOCAL) => {
                    pending.push(value.operand(0))
                }
                Some(LLVMLoad | LLVMCall) => is_loaded = true,
                Some(_) => pending.extend(value.operands()),
                None => {}
            }
        }
        (objects, is_loaded)
    }

    /// The memories that a pointer can point into.
    pub fn targets(&mut self, pointer: Val<'a>) -> Result<Vec<MemoryId>> {
        let (mut objects, is_loaded) = self.origins(pointer);
        if is_loaded {
            // It can be any pointer that is stored, or that a table holds.
            let stores = self.function.all_instructions().filter(|store| store.opcode() == Some(LLVMStore));
            objects.extend(stores.flat_map(|store| self.origins(store.operand(0)).0));
            let tables = self
                .module
                .globals()
                .filter(|global| !global.name().starts_with("llvm.") && !global.name().starts_with(".args"));
            let mut members: Vec<_> = tables.filter_map(Val::initializer).collect();
            while let Some(member) = members.pop() {
                if member.is_global_variable() { objects.push(member) } else { members.extend(member.operands()) }
            }
        }
        let mut targets = Vec::new();
        for object in objects {
            let is_inner_local = self.inner_locals.contains(&object) && pointer.ty().address_space() == LOCAL;
            if object.ty() == pointer.ty() || is_inner_local {
                self.pointer_to(object)?;
                targets.push(self.objects[&object]);
            }
        }
        targets.sort();
        targets.dedup();
        Ok(targets)
    }

    pub fn pointer(&mut self, value: Val<'a>, align: u32, ordered: bool) -> Result<Pointer<'a>> {
        let (leaves, targets) = (self.leaves(value)?, self.targets(value)?);
        let chosen = |&memory: &MemoryId| {
            (memory, if targets.len() == 1 { self.ir.flag(true) } else { leaves[1].equals(self.tag(memory)) })
        };
        Ok(Pointer { offset: leaves[0], targets: targets.iter().map(chosen).collect(), align, ordered })
    }

    pub fn element_pointer(&mut self, gep: Val<'a>) -> Result<Leaves<'a>> {
        let (mut pointer, mut ty) = (self.leaves(gep.operand(0))?, gep.pointee_type());
        for (depth, index) in gep.operands().skip(1).enumerate() {
            let field = index.as_integer().unwrap_or(0) as u32;
            let step = if depth > 0 && ty.kind() == TypeKind::LLVMStructTypeKind {
                pointer[0].like(self.module.field_offset(ty, field))
            } else {
                let size = self.module.size_of(if depth == 0 { ty } else { ty.member(0) });
                self.scalar(index)?.resize_signed(OFFSET_BITS) * pointer[0].like(size)
            };
            pointer[0] = pointer[0] + step;
            ty = if depth == 0 { ty } else { ty.member(field) };
        }
        Ok(pointer)
    }

    pub fn load_value(&mut self, load: Val<'a>) -> Result<Leaves<'a>> {
        let pointer = self.pointer(load.operand(0), load.alignment(), load.is_volatile())?;
        Ok(self
            .layout(load.ty())
            .iter()
            .map(|&(at, width)| pointer.at(at).load(self.ir, self.predicate, width))
            .collect())
    }

    pub fn store_value(&mut self, store: Val<'a>) -> Result<()> {
        let pointer = self.pointer(store.operand(1), store.alignment(), store.is_volatile())?;
        for (leaf, (at, _)) in self.leaves(store.operand(0))?.into_iter().zip(self.layout(store.operand(0).ty())) {
            pointer.at(at).store(self.ir, self.predicate, leaf);
        }
        Ok(())
    }

    /// `memcpy` or, if the second argument is a byte, `memset`.
    pub fn copy_or_fill(&mut self, call: Val<'a>) -> Result<()> {
        let ordered = call.operand(3).as_integer() != Some(0);
        let to = self.pointer(call.operand(0), call.argument_alignment(0), ordered)?;
        if to.targets.iter().all(|&(memory, _)| matches!(self.ir.kernel().memories[memory].space, Space::Constant(_))) {
            return Ok(());
        }
        let from = call
            .operand(1)
            .ty()
            .is_pointer()
            .then(|| self.pointer(call.operand(1), call.argument_alignment(1), ordered))
            .transpose()?;
        let (fill, bytes) = (self.scalar(call.operand(1))?, self.scalar(call.operand(2))?.resize(OFFSET_BITS));
        let known = bytes.as_u64().map_or(1, |bytes| bytes as u32);
        let unit = 1 << (8 | known | to.align | from.as_ref().map_or(0, |from| from.align)).trailing_zeros();
        let (ir, words) = (self.ir, bytes.shift_down(u32::ilog2(unit)));
        let move_word = |predicate: Expr<'a>, index: Expr<'a>| {
            let at = index * index.like(unit.into());
            let data = match &from {
                Some(from) => from.advanced(at, unit).load(ir, predicate, unit * 8),
                None => Expr::concat(&vec![fill; unit as usize]),
            };
            to.advanced(at, unit).store(ir, predicate, data);
        };
        match words.as_u64() {
            Some(count) if count <= MAX_INLINE_WORDS => {
                (0..count).for_each(|index| move_word(self.predicate, words.like(index)))
            }
            _ => ir.counted_loop(LoopKind::Copy, self.predicate & words.any(), words.plus(-1), |index| {
                move_word(ir.flag(true), index)
            }),
        }
        Ok(())
    }

    pub fn base(&self, memory: MemoryId) -> Expr<'a> {
        let space = self.ir.kernel().memories[memory].space.clone();
        match space {
            Space::Global { param, .. } => self.ir.input(Input::Param(param), 64),
            _ => self.tag(memory).pad_low(OFFSET_BITS),
        }
    }

    /// A pointer as a 64-bit number.
    pub fn address(&mut self, pointer: Val<'a>) -> Result<Expr<'a>> {
        let leaves = self.leaves(pointer)?;
        let choose =
            |this: &Self, rest: Expr<'a>, memory| leaves[1].equals(this.tag(memory)).select(this.base(memory), rest);
        let base = self
            .targets(pointer)?
            .into_iter()
            .fold(self.ir.constant(0u8, 64), |rest, memory| choose(self, rest, memory));
        Ok(base + leaves[0].resize_signed(64))
    }

    /// Two pointers as 64-bit numbers with the right order and difference.
    pub fn comparable(&mut self, [a, b]: [Val<'a>; 2]) -> Result<[Expr<'a>; 2]> {
        let (first, second) = (self.leaves(a)?, self.leaves(b)?);
        let mut never_null = |pointer: Val<'a>| Ok((!self.can_be_null(pointer)).then_some(self.targets(pointer)?));
        let targets: [_; 2] = [never_null(a)?, never_null(b)?];
        if first[1] == second[1]
            || targets[0] == targets[1] && targets[0].as_ref().is_some_and(|targets| targets.len() == 1)
        {
            return Ok([first[0].resize_signed(64), second[0].resize_signed(64)]);
        }
        Ok([self.address(a)?, self.address(b)?])
    }

    fn can_be_null(&self, pointer: Val<'a>) -> bool {
        let (mut pending, mut seen) = (vec![pointer], FxHashSet::default());
        while let Some(value) = pending.pop() {
            match value.opcode() {
                _ if !seen.insert(value) => {}
                Some(LLVMGetElementPtr | LLVMPHI | LLVMSelect) => {
                    pending.extend(value.operands().filter(|operand| operand.ty().is_pointer()))
                }
                _ if self.objects.contains_key(&value) => {}
                _ => return true,
            }
        }
        false
    }

    pub fn pointer_from_integer(&mut self, cast: Val<'a>) -> Result<Leaves<'a>> {
        let address = self.scalar(cast.operand(0))?.resize(64);
        let targets = self.targets(cast)?;
        let is_on_chip = |&memory: &MemoryId| !self.ir.kernel().memories[memory].is_global();
        match targets[..] {
            [only] => Ok(vec![(address - self.base(only)).resize(OFFSET_BITS), self.tag(only)]),
            [_, ..] if targets.iter().all(is_on_chip) => Ok(address.split([OFFSET_BITS, 64 - OFFSET_BITS])),
            _ => Err(self.unsupported(
                "a pointer made from an integer whose buffer is unknown",
                "add an offset to the buffer's pointer",
            )),
        }
    }
}
