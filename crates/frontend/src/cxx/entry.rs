//! Finds the kernels: each is an instance of the headers' entry template.

use super::closure::{Kind, Member, members};
use super::{interface, state};
use crate::annotation;
use crate::lasting::is_writable;
use crate::llvm::{Module, Val};
use rustc_hash::FxHashSet;
use sluice_ir::{Attributes, Diagnostic, Pos, Sources};

/// `(typeid, spelled name, &closure)`, called by each instance of the entry template.
const ENTRY: &str = "__sluice_entry";

pub struct Entry {
    pub symbol: String,
    pub name: String,
    pub pos: Pos,
    /// Those of its closure's operator, and of the component that it calls.
    pub attributes: Attributes,
    pub key: String,
    pub closure: String,
    pub align: u32,
    pub members: Vec<Member>,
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
        let body = callees(function).into_iter().next_back().unwrap_or(function);
        let spelled = call.operand(1).as_string().unwrap_or_default();
        let (mut name, mut attributes) = (identifier(&spelled), annotation::of_global(module, body, sources));
        // The closure of a component or a task is the headers' own.
        let mut is_component =
            |it: &Val| annotation::of_global(module, *it, sources).get(interface::COMPONENT).is_some();
        let component = callees(body).into_iter().filter(|_| spelled.contains('&')).find(|it| is_component(it));
        attributes.0.extend(component.into_iter().flat_map(|it| annotation::of_global(module, it, sources).0));
        let is_named = |it: &Val| own.contains(it) && spelled.contains('&') && it.source_name().as_ref() == Some(&name);
        let pos = component.or_else(|| module.functions().find(is_named)).unwrap_or(body).pos(sources);
        let closure = call.operand(2);
        let mut members = members(module, function, closure, &attributes);
        for variable in module.globals().filter(|global| own.contains(global) && is_writable(*global)) {
            let is_shared = reached.iter().filter(|other| other.contains(&variable)).count() > 1;
            let user = state::User { functions: own, pos, attributes: &attributes, is_alone: !is_shared };
            members.extend(state::place(module, variable, &user, sources)?);
        }
        // No host launches a task, whose closure is empty.
        members.retain(|member| attributes.get("autorun").is_none() || matches!(member.kind, Kind::InBuffer(..)));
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

/// With those that it may leave by an exception.
fn callees(function: Val<'_>) -> Vec<Val<'_>> {
    function.all_instructions().flat_map(Val::operands).filter(|callee| callee.is_function()).collect()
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
