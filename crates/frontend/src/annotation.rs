//! Reads back the annotations that `dialect` made of attributes and pragmas, and the names that debug records give.

use crate::dialect::LOOP_PREFIX;
use crate::dialect::attributes::{Subject, checked};
use crate::llvm::{Module, Opcode, TypeKind, Val};
use crate::translator::{Result, Translator};
use rustc_hash::FxHashMap;
use sluice_ir::*;

/// The attributes of a function or a global variable.
pub fn of_global(module: &Module, global: Val, sources: &mut Sources) -> Attributes {
    let table = module.globals().find(|table| table.name() == "llvm.global.annotations").and_then(Val::initializer);
    let entries = table.into_iter().flat_map(Val::operands).map(|entry| entry.operands().collect::<Vec<_>>());
    let own = entries.filter(|fields| without_casts(fields[0]) == global);
    let written: Vec<_> = own.map(|fields| parse(&fields, sources)).collect();
    Attributes([written, crate::cxx::implied(global, || global.pos(sources))].concat())
}

/// By the name of the function and the number of the parameter.
pub type ParamAttributes = FxHashMap<(String, u32), Attributes>;

/// Removes the annotations of parameters, which would keep those in memory.
pub fn take_from_params(module: &Module, sources: &mut Sources) -> ParamAttributes {
    let mut found = ParamAttributes::default();
    for function in module.functions() {
        let slots: Vec<_> = function.params().map(|param| format!("{}.addr", param.name())).collect();
        let calls: Vec<_> = function.all_instructions().filter(|call| call.calls("sluice.var.annotation")).collect();
        for call in calls {
            if let Some(index) = slots.iter().position(|slot| *slot == call.operand(0).name()) {
                found.entry((function.name(), index as u32)).or_default().0.push(parse(&call.arguments(), sources));
                call.erase();
            }
        }
    }
    found
}

const ALL_VARIABLES: &str = "sluice.variables";

/// LLVM forgets an array when it splits that into scalars.
pub fn remember_variables(kernel: Val) {
    let records = kernel.all_instructions().filter(|call| call.calls("llvm.dbg.declare"));
    kernel.set_metadata_list(ALL_VARIABLES, records.map(|record| record.operand(1)));
}

fn without_casts(value: Val<'_>) -> Val<'_> {
    if value.opcode() == Some(Opcode::LLVMAddrSpaceCast) { without_casts(value.operand(0)) } else { value }
}

/// The fields are the annotated value, the name, the file, the line and the arguments.
fn parse(fields: &[Val], sources: &mut Sources) -> Attribute {
    let text = |value: Val| without_casts(value).as_string();
    let list = without_casts(fields[4]).initializer();
    let arguments: Vec<_> =
        list.iter().flat_map(|list| (0..list.ty().count() as u32).filter_map(|at| list.element(at))).collect();
    Attribute {
        name: text(fields[1]).unwrap_or_default(),
        numbers: arguments.iter().filter_map(|argument| argument.as_integer()).collect(),
        texts: arguments.into_iter().filter_map(text).filter(|text| !text.is_empty()).collect(),
        memories: Vec::new(),
        pos: sources.pos(&text(fields[2]).unwrap_or_default(), fields[3].as_integer().unwrap_or(0) as u32),
    }
}

/// Adds an attribute once, after its member's marker if it has one. The marker's last number counts those that follow it.
pub fn add(list: &mut Vec<Attribute>, attribute: Attribute, member: Option<Attribute>) {
    let Some(member) = member else {
        if !list.contains(&attribute) {
            list.insert(0, attribute);
        }
        return;
    };
    let known = list.iter().position(|known| known.name == member.name && known.numbers[0] == member.numbers[0]);
    let at = known.unwrap_or_else(|| {
        list.push(member);
        list.len() - 1
    });
    if !list[at + 1..][..list[at].numbers[2] as usize].contains(&attribute) {
        list[at].numbers[2] += 1;
        list.insert(at + 1, attribute);
    }
}

impl<'a> Translator<'a> {
    /// Says which member of a struct variable a pointer is into: its offset and its bytes.
    fn member_marker(&self, memory: MemoryId, mut pointer: Val<'a>, pos: Pos) -> Option<Attribute> {
        let object = self.objects.iter().find(|&(_, &id)| id == memory)?.0;
        let ty = (object.is_global_variable() || object.opcode().is_some()).then(|| object.pointee_type())?;
        // A `device_global` is no member of its own.
        let is_wrapped = object.is_global_variable() && crate::cxx::hidden_bytes(*object) > 0;
        let ty = if is_wrapped { ty.member(0) } else { ty };
        let offset = self.values.get(&pointer)?[0].as_u64().filter(|_| ty.kind() == TypeKind::LLVMStructTypeKind)?;
        let field = (0..ty.count() as u32).rfind(|&field| self.module.field_offset(ty, field) <= offset)?;
        while pointer.callee().is_some() {
            pointer = pointer.operand(0);
        }
        let name =
            pointer.name().split('.').next().map(String::from).filter(|name| !name.is_empty() && pointer != *object);
        let (start, bytes) = (self.module.field_offset(ty, field), self.module.size_of(ty.member(field)));
        Some(Attribute {
            name: "member".into(),
            numbers: vec![start as i64, bytes as i64, 0],
            texts: vec![name.unwrap_or_else(|| field.to_string())],
            memories: Vec::new(),
            pos,
        })
    }

    /// A call that carries a loop pragma, or an attribute of a private variable or a struct's member.
    pub fn annotate(&mut self, call: Val<'a>) -> Result<()> {
        let fields = call.arguments();
        let mut attribute = parse(&fields, &mut self.log.sources);
        if let Some(name) = attribute.name.strip_prefix(LOOP_PREFIX) {
            attribute.name = name.to_owned();
            attribute.memories = std::mem::take(&mut self.named_arrays);
            let line = attribute.numbers.remove(0) as u32;
            if attribute.name == "nounroll" {
                (attribute.name, attribute.numbers) = ("unroll".into(), vec![1]);
            }
            let pragmas = checked(Attributes(vec![attribute]), Subject::Loop, self.log)?;
            self.pragmas.entry(line).or_default().0.extend(pragmas.0);
        } else if let Some(attribute) = checked(Attributes(vec![attribute]), Subject::Variable, self.log)?.0.pop() {
            for memory in self.targets(fields[0])? {
                let member =
                    call.ty().is_pointer().then(|| self.member_marker(memory, fields[0], attribute.pos)).flatten();
                let memory = &mut self.ir.kernel_mut().memories[memory];
                if !memory.is_global() && !memory.attributes.0.contains(&attribute) {
                    add(&mut memory.attributes.0, attribute.clone(), member);
                }
            }
        }
        Ok(())
    }

    /// A call of `llvm.dbg.value`, which ties a source variable to its value.
    pub fn name_value(&mut self, call: Val<'a>) {
        let (Some(name), [Some(value)]) = (call.operand(1).variable_name(), &call.operand(0).nodes()[..]) else {
            return;
        };
        let name = name.as_str().into();
        let leaves = self.values.get(value).filter(|_| !self.objects.contains_key(value));
        leaves.into_iter().flatten().for_each(|leaf| self.ir.name(leaf.value, &name));
    }

    /// Lists the source's arrays that have no memory as promoted.
    pub fn list_split_arrays(&mut self) {
        let kernel = &mut *self.ir.kernel_mut();
        for variable in self.function.metadata(ALL_VARIABLES).into_iter().flat_map(Val::nodes).flatten() {
            let (Some(bytes), Some(name)) = (variable.array_bytes(), variable.variable_name()) else { continue };
            let pos = variable.metadata_pos(&mut self.log.sources).unwrap_or_default();
            if !kernel.memories.values().chain(&kernel.promoted).any(|known| known.pos == pos && known.name == name) {
                let (space, bytes, attributes) = (Space::Private, bytes as u32, Attributes::default());
                kernel.promoted.push(Memory { name, pos, space, bytes, strides: Vec::new(), attributes });
            }
        }
    }

    /// The place where the source declares a variable that lives in memory.
    pub fn declare(&mut self, variable: Val<'a>) {
        let Some(&id) = self.objects.get(&variable) else { return };
        // A struct passed by value is filled before its declaration.
        if self.ir.kernel().memories[id].space == Space::Private && !self.is_accessed(id) {
            let pos = self.ir.kernel().memories[id].pos;
            self.ir.at(pos);
            self.ir.push(Op::Declare(id), &[self.predicate], 0);
        }
    }

    fn is_accessed(&self, id: MemoryId) -> bool {
        self.ir.kernel().insts.values().any(|inst| inst.access().is_some_and(|access| access.memory == id))
    }

    pub fn warn_of_unused_pragmas(&mut self) {
        let mut unused: Vec<_> = self.pragmas.values().flat_map(|pragmas| &pragmas.0).collect();
        unused.sort_by_key(|pragma| pragma.pos);
        for pragma in unused {
            let message = format!("`#pragma {}` has no effect, because its loop never repeats", pragma.name);
            self.log.report(Diagnostic::warning("no-effect", pragma.pos, message, "check the loop's exits"));
        }
    }

    /// The position and pragmas of the loop that the terminator `latch` closes.
    pub fn loop_pragmas(&mut self, latches: &[Val<'a>]) -> (Pos, Attributes) {
        let hints: Vec<Val> =
            latches.iter().filter_map(|latch| latch.metadata("llvm.loop")).flat_map(Val::nodes).flatten().collect();
        let start = hints.iter().find_map(|hint| hint.metadata_pos(&mut self.log.sources));
        let pos = start.unwrap_or_else(|| latches[0].pos(&mut self.log.sources));
        let mut pragmas = self.pragmas.remove(&pos.line).unwrap_or_default();
        for fields in hints.iter().map(|hint| hint.nodes()) {
            let numbers = match fields.first().and_then(|name| (*name)?.as_metadata_string()).as_deref() {
                Some("llvm.loop.unroll.count") => fields[1].and_then(Val::as_integer).into_iter().collect(),
                Some("llvm.loop.unroll.enable" | "llvm.loop.unroll.full") => Vec::new(),
                Some("llvm.loop.unroll.disable") => vec![1],
                _ => continue,
            };
            pragmas.0.push(Attribute { name: "unroll".into(), numbers, texts: Vec::new(), memories: Vec::new(), pos });
        }
        (pos, pragmas)
    }
}
