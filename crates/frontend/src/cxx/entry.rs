//! Finds the kernels, and gives each a function whose parameters are the members of its closure.
//!
//! A parameter's type name tells the host's library where its value comes from:
//!
//! | Type name | Value |
//! |---|---|
//! | `kernel KEY` | None; `KEY` is the mangled type by which the host knows the kernel |
//! | `value AT BYTES` | Those bytes of the closure |
//! | `base AT`, `offset AT` | The allocation that the pointer there is into, and how far |
//! | `state ID BYTES HEX` | The buffer of a `device_global`, and its first bytes before any copy |

use crate::annotation;
use crate::lasting::{IN_BUFFER, is_writable};
use crate::llvm::{Module, Type, TypeKind, Val, quoted};
use rustc_hash::FxHashSet;
use sluice_ir::{Attributes, Diagnostic, Pos, Sources};

/// `(typeid, spelled name, &closure)`, called by each instance of the entry template.
const ENTRY: &str = "__sluice_entry";
/// The member of an accessor, which is always the start of an allocation.
const BUFFER_BASE: &str = "struct.sluice::buffer_base";
/// The last member of a `device_global`, by which the host knows it.
const STATE_ID: &str = "struct.sluice::state_id";

pub struct Entry {
    pub symbol: String,
    pub name: String,
    pub pos: Pos,
    pub attributes: Attributes,
    key: String,
    closure: String,
    align: u32,
    members: Vec<Member>,
}

struct Member {
    name: String,
    at: u64,
    kind: Kind,
}

enum Kind {
    Value {
        ty: String,
        bytes: u64,
    },
    Pointer,
    Buffer,
    /// A `device_global` in global memory: its symbol, and the parameter's type name.
    State(String, String),
}

/// An identifier for a type that `__PRETTY_FUNCTION__` spells as `... [T = ns::Name<1>]`.
pub fn identifier(spelled: &str) -> String {
    let ty = spelled
        .split_once("= ")
        .map_or(spelled, |(_, ty)| ty.split(", Closure = ").next().unwrap_or(ty))
        .replace("(anonymous namespace)::", "");
    if ty.contains("(lambda") {
        return "kernel".into();
    }
    let words = ty.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    words.filter(|word| !matches!(*word, "" | "sluice" | "named_after")).collect::<Vec<_>>().join("_")
}

pub fn find(module: &Module, sources: &mut Sources) -> Result<Vec<Entry>, Diagnostic> {
    let calls = module.functions().flat_map(Val::all_instructions).filter(|call| call.calls(ENTRY));
    let calls: Vec<_> = calls.filter_map(|call| Some((call, call.function()?))).collect();
    let reached: Vec<_> = calls.iter().map(|&(_, function)| reachable(function)).collect();
    let mut entries: Vec<Entry> = Vec::new();
    for (&(call, function), own) in calls.iter().zip(&reached) {
        let callees: Vec<_> = function.all_instructions().filter_map(Val::callee).collect();
        let body = callees.into_iter().rfind(|callee| callee.is_function()).unwrap_or(function);
        let spelled = call.operand(1).as_string().unwrap_or_default();
        let mut name = identifier(&spelled);
        // The closure of a component or a task is the headers' own.
        let is_named = |it: &Val| own.contains(it) && spelled.contains('&') && it.source_name().as_ref() == Some(&name);
        let (pos, closure) = (module.functions().find(is_named).unwrap_or(body).pos(sources), call.operand(2));
        let record = function
            .all_instructions()
            .find(|record| record.calls("llvm.dbg.declare") && record.operand(0).nodes() == [Some(closure)]);
        let names = record.map(|record| record.operand(1).member_names()).unwrap_or_default();
        let mut members = Vec::new();
        flatten(module, closure.pointee_type(), 0, &mut |at, kind| {
            let name = names.iter().rfind(|(start, name)| *start <= at && !name.is_empty());
            members.push(Member { name: name.map_or("argument".into(), |(_, name)| name.clone()), at, kind });
        });
        for state in module.globals().filter(|global| own.contains(global) && is_writable(*global)) {
            if !is_device_global(state) {
                refuse_if_the_hosts(module, state, own, pos, sources)?;
                continue;
            }
            // Kernels cannot share on-chip memory, and the host cannot reach it.
            let is_shared = reached.iter().filter(|other| other.contains(&state)).count() > 1;
            if is_shared || is_used_outside(state, own) {
                let name = state.source_name().unwrap_or_default();
                let kind = Kind::State(state.name(), describe_state(module, state, sources)?);
                members.push(Member { name, at: 0, kind });
            }
        }
        let attributes = annotation::of_global(module, body, sources);
        // No host launches a task, whose closure is empty.
        members.retain(|member| attributes.get("autorun").is_none() || matches!(member.kind, Kind::State(..)));
        let key = call.operand(0).name().trim_start_matches("_ZTI").to_owned();
        // The linker adds a suffix to a type that two sources each keep to themselves.
        if let Some(other) = entries.iter().find(|other| other.key.split('.').next() == key.split('.').next()) {
            let (message, fix) =
                ("two kernels have the same name", "give each its own, as in `single_task<class Name>`");
            return Err(Diagnostic::error("link", pos, message, fix).with_note(other.pos, "the other is here"));
        }
        if entries.iter().any(|other| other.name == name) {
            name += &format!("_{}", entries.len());
        }
        entries.push(Entry {
            symbol: function.name(),
            attributes,
            closure: format!("[{} x i8]", module.size_of(closure.pointee_type())),
            align: closure.alignment(),
            name,
            pos,
            key,
            members,
        });
    }
    calls.into_iter().for_each(|(call, _)| call.erase());
    Ok(entries)
}

/// A kernel would have a copy of its own, and miss what the host wrote.
fn refuse_if_the_hosts(
    module: &Module,
    variable: Val,
    kernel: &FxHashSet<Val>,
    pos: Pos,
    sources: &mut Sources,
) -> Result<(), Diagnostic> {
    if !is_used_outside(variable, kernel) || annotation::of_global(module, variable, sources).get("channel").is_some() {
        return Ok(());
    }
    let name = variable.source_name().unwrap_or_default();
    let message = format!("this kernel uses the variable `{name}`, which the host or another kernel uses too");
    let fix = "capture its value, or make it `constexpr` or a `device_global`";
    Err(Diagnostic::error("unsupported", pos, message, fix).with_note(variable.pos(sources), "it is declared here"))
}

pub fn is_device_global(global: Val) -> bool {
    global.pointee_type().holds(|ty| ty.struct_name().is_some_and(|name| name.starts_with(STATE_ID)))
}

/// The bytes at the end of a variable that are no part of its value.
pub fn hidden_bytes(global: Val) -> u32 {
    if is_device_global(global) { 8 } else { 0 }
}

fn describe_state(module: &Module, state: Val, sources: &mut Sources) -> Result<String, Diagnostic> {
    let bytes_of = |global: Val| {
        let mut bytes = vec![0; module.size_of(global.pointee_type()) as usize];
        write_bytes(module, global.initializer()?, &mut bytes);
        let id = u64::from_le_bytes(*bytes.last_chunk()?);
        bytes.truncate(bytes.len() - 8);
        Some((id, bytes))
    };
    let (id, bytes) = bytes_of(state).unwrap_or_default();
    let mut others = module.globals().filter(|&other| other != state && is_device_global(other));
    if id == 0 || others.any(|other| bytes_of(other).is_some_and(|(its, _)| its == id)) {
        let message = "a `device_global` that is shared needs a declaration of its own, with a constant initial value";
        return Err(Diagnostic::error("unsupported", state.pos(sources), message, "declare it outside any template"));
    }
    let used = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    let hex: String = bytes[..used].iter().map(|byte| format!("{byte:02x}")).collect();
    Ok(format!("state {id} {} {hex}", bytes.len()))
}

fn write_bytes(module: &Module, value: Val, bytes: &mut [u8]) {
    let ty = value.ty();
    let scalar = value.as_words().into_iter().flatten().flat_map(u64::to_le_bytes);
    bytes[..module.size_of(ty) as usize].iter_mut().zip(scalar).for_each(|(byte, bits)| *byte = bits);
    for index in (0..ty.count() as u32).take_while(|_| !value.is_null()) {
        if let Some(member) = value.element(index) {
            write_bytes(module, member, &mut bytes[offset(module, ty, index) as usize..]);
        }
    }
}

fn offset(module: &Module, aggregate: Type, index: u32) -> u64 {
    match aggregate.kind() {
        TypeKind::LLVMStructTypeKind => module.field_offset(aggregate, index),
        _ => u64::from(index) * module.size_of(aggregate.member(0)),
    }
}

/// The functions and global variables that a function names, directly or through its calls.
pub fn reachable(function: Val<'_>) -> FxHashSet<Val<'_>> {
    let (mut pending, mut seen) = (vec![function], FxHashSet::default());
    while let Some(value) = pending.pop() {
        if !seen.insert(value) {
        } else if value.is_function() {
            pending.extend(value.all_instructions().flat_map(Val::operands).filter(|operand| operand.is_constant()));
        } else if value.opcode().is_some() {
            pending.extend(value.operands());
        }
    }
    seen
}

fn is_used_outside(value: Val, functions: &FxHashSet<Val>) -> bool {
    value.users().any(|user| match user.function() {
        Some(function) => !functions.contains(&function),
        None => user.opcode().is_some() && is_used_outside(user, functions),
    })
}

fn flatten(module: &Module, ty: Type, at: u64, add: &mut impl FnMut(u64, Kind)) {
    let bytes = module.size_of(ty);
    let is_struct = ty.kind() == TypeKind::LLVMStructTypeKind;
    if ty.struct_name().is_some_and(|name| name.starts_with(BUFFER_BASE)) {
        add(at, Kind::Buffer)
    } else if ty.is_pointer() {
        add(at, Kind::Pointer)
    } else if ty.holds(Type::is_pointer) || is_struct && !ty.is_union() {
        (0..ty.count() as u32).for_each(|index| flatten(module, ty.member(index), at + offset(module, ty, index), add))
    } else if bytes > 0 {
        // An array travels in words of its elements' size, so that its memory has one width.
        let mut element = ty;
        while element.count() > 0 {
            element = element.member(0);
        }
        let word = 1 << (module.size_of(element) | bytes).trailing_zeros();
        let ty = if ty == element { ty.assembly() } else { format!("[{} x i{}]", bytes / word, word * 8) };
        add(at, Kind::Value { ty, bytes })
    }
}

/// The LLVM assembly of the kernels, in order. Each fills a closure and calls its entry.
pub fn kernels(entries: &[Entry]) -> String {
    let mut text = format!("declare void @{IN_BUFFER}(ptr, ptr)\n");
    for (number, entry) in entries.iter().enumerate() {
        let restrict = if entry.attributes.get("kernel_args_restrict").is_some() { "restrict" } else { "" };
        // The type, name, type name and qualifiers of each.
        let mut params = vec![("i8", "__kernel".to_owned(), format!("kernel {}", entry.key), "")];
        let mut body = format!("  %closure = alloca {}, align {}\n", entry.closure, entry.align);
        for Member { name, at, kind } in &entry.members {
            let (index, align) = (params.len(), 1 << (at | u64::from(entry.align)).trailing_zeros());
            let is_taken = params.iter().any(|(_, taken, ..)| taken == name);
            let name = if is_taken { format!("{name}_{at}") } else { name.clone() };
            let mut stored = format!("ptr %p{index}");
            match kind {
                Kind::Value { ty, bytes } => {
                    stored = format!("{ty} %p{index}");
                    params.push((ty, name, format!("value {at} {bytes}"), ""));
                }
                Kind::Buffer => params.push(("ptr", name, format!("base {at}"), restrict)),
                Kind::Pointer => {
                    body += &format!("  %moved{index} = getelementptr i8, ptr %p{index}, i32 %p{}\n", index + 1);
                    stored = format!("ptr %moved{index}");
                    params.push(("ptr", name.clone(), format!("base {at}"), restrict));
                    params.push(("i32", name + "_offset", format!("offset {at}"), ""));
                }
                Kind::State(symbol, description) => {
                    body += &format!("  call void @{IN_BUFFER}(ptr @{}, ptr %p{index})\n", quoted(symbol));
                    params.push(("ptr", name, description.clone(), "restrict"));
                    continue;
                }
            }
            body += &format!("  %at{index} = getelementptr i8, ptr %closure, i64 {at}\n");
            body += &format!("  store {stored}, ptr %at{index}, align {align}\n");
        }
        let list = |items: Vec<String>| items.join(", ");
        let strings = |pick: &dyn Fn(usize) -> String| {
            list((0..params.len()).map(|at| format!("!{}", quoted(&pick(at)))).collect())
        };
        text += &format!(
            "define spir_kernel void @__sluice_kernel_{number}({}) !kernel_arg_name !{{{}}} !kernel_arg_type !{{{}}} \
             !kernel_arg_type_qual !{{{}}}",
            list(params.iter().enumerate().map(|(index, (ty, ..))| format!("{ty} %p{index}")).collect()),
            strings(&|at| params[at].1.clone()),
            strings(&|at| params[at].2.clone()),
            strings(&|at| params[at].3.into()),
        );
        if let Some(sizes) = entry.attributes.get("reqd_work_group_size") {
            let sizes = sizes.numbers.iter().chain(&[1; 3]).take(3).map(|size| format!("i32 {size}"));
            text += &format!(" !reqd_work_group_size !{{{}}}", list(sizes.collect()));
        }
        text += &format!(" {{\n{body}  call void @{}(ptr %closure)\n  ret void\n}}\n", quoted(&entry.symbol));
    }
    text
}
