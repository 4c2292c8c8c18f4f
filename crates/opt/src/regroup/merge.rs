//! `merge("label", "depth")` stacks arrays in one memory, and `merge("label", "width")` puts their elements side by side.

use super::{Destination, Move, Route};
use crate::{attributes, layout};
use sluice_ir::*;
use std::collections::BTreeMap;

pub fn run(kernel: &Kernel) -> Result<Option<Kernel>, Diagnostic> {
    let mut labels: BTreeMap<&str, Vec<MemoryId>> = BTreeMap::new();
    for (id, memory) in kernel.memories.iter().filter(|(_, memory)| !memory.is_global()) {
        memory.attributes.get("merge").iter().for_each(|merge| labels.entry(&merge.texts[0]).or_default().push(id));
    }
    let (mut changed, mut pass) = (Kernel { memories: kernel.memories.clone(), ..Kernel::default() }, Move::default());
    for ids in labels.values() {
        // A function that is called twice declares its arrays twice.
        let mut calls: BTreeMap<usize, Vec<MemoryId>> = BTreeMap::new();
        for (at, &id) in ids.iter().enumerate() {
            let identity = |id: MemoryId| (kernel.memories[id].pos, &kernel.memories[id].name);
            calls
                .entry(ids[..at].iter().filter(|&&other| identity(other) == identity(id)).count())
                .or_default()
                .push(id);
        }
        for ids in calls.values().filter(|ids| ids.len() > 1) {
            check(kernel, ids)?;
            merge(kernel, ids, &mut changed, &mut pass);
        }
    }
    Ok((!pass.declarations.is_empty()).then(|| pass.run(kernel, changed)))
}

fn declaration(kernel: &Kernel, id: MemoryId) -> Option<(Value, &Inst)> {
    kernel.insts.iter().find(|(_, inst)| inst.op == Op::Declare(id))
}

fn is_side_by_side(memory: &Memory) -> bool {
    memory.attributes.get("merge").is_some_and(|merge| merge.texts[1] == "width")
}

fn check(kernel: &Kernel, ids: &[MemoryId]) -> Result<(), Diagnostic> {
    let home = |id: MemoryId| {
        let place = declaration(kernel, id).map(|(_, inst)| (inst.scope, inst.args[0]));
        (std::mem::discriminant(&kernel.memories[id].space), place)
    };
    for (at, &id) in ids.iter().enumerate() {
        let memory = &kernel.memories[id];
        let refuse = |why: String, fix: &str| {
            Err(Diagnostic::error(
                "memory-conflict",
                memory.pos,
                format!("`merge` is refused for `{}`: {why}", memory.name),
                fix,
            ))
        };
        if home(id) != home(ids[0]) {
            let why = format!("it is not in the scope and address space of `{}`", kernel.memories[ids[0]].name);
            return refuse(why, "declare them together, or give them different labels");
        }
        if is_side_by_side(memory) && !attributes::element_bytes(memory).is_power_of_two() {
            return refuse(
                "the bytes of its element are not a power of two".into(),
                "pad the element, or merge by \"depth\"",
            );
        }
        for other in ids[..at].iter().map(|&other| &kernel.memories[other]) {
            for earlier in &other.attributes.0 {
                let name = format!("{}` and `{}", other.name, memory.name);
                memory.attributes.0.iter().try_for_each(|later| attributes::compatible(&name, earlier, later))?;
            }
        }
    }
    Ok(())
}

fn merge(kernel: &Kernel, ids: &[MemoryId], changed: &mut Kernel, pass: &mut Move) {
    let parts: Vec<&Memory> = ids.iter().map(|&id| &kernel.memories[id]).collect();
    let (is_wide, merged) = (is_side_by_side(parts[0]), changed.memories.next_key());
    let mut end = 0u32;
    let mut place = |part: &&Memory| {
        let element = attributes::element_bytes(part);
        let base = end.next_multiple_of(element.next_power_of_two());
        end = base + if is_wide { element } else { part.bytes };
        Destination { bytes: 0..part.bytes, memory: merged, base, element, spacing: element }
    };
    let mut destinations: Vec<Destination> = parts.iter().map(&mut place).collect();
    let attributes = Attributes(parts.iter().flat_map(|part| part.attributes.0.clone()).collect());
    let mut memory = Memory { bytes: end, strides: Vec::new(), attributes, ..parts[0].clone() };
    if is_wide {
        let word = end.next_power_of_two();
        destinations.iter_mut().for_each(|to| to.spacing = word);
        memory.bytes =
            destinations.iter().map(|to| to.bytes.end.div_ceil(to.element)).max().unwrap_or(1).saturating_mul(word);
        let width = Attribute {
            name: "bankwidth".into(),
            numbers: vec![word.into()],
            texts: Vec::new(),
            memories: Vec::new(),
            pos: memory.pos,
        };
        memory.attributes.0.push(width);
    }
    memory.space = memory.space.with_contents(|_| {
        let mut bytes = vec![0; memory.bytes as usize];
        for (part, to) in parts.iter().zip(&destinations) {
            let own = part.space.contents().unwrap_or_default();
            for (row, data) in own.chunks(to.element as usize).enumerate() {
                bytes[to.base as usize + row * to.spacing as usize..][..data.len()].copy_from_slice(data);
            }
        }
        bytes
    });
    parts[1..].iter().for_each(|part| layout::mark_guest(&mut memory, part));
    changed.memories.push(memory);

    let (accesses, first) =
        (kernel.accesses(), ids.iter().min_by_key(|&&id| declaration(kernel, id).map(|(value, _)| value)));
    for (id, to) in ids.iter().zip(destinations) {
        pass.declarations.insert(*id, Vec::from_iter((Some(id) == first).then_some(merged)));
        for &value in &accesses[*id] {
            let (size, align) = (kernel.access_bytes(value), kernel[value].access().map_or(1, |access| access.align));
            let unit = if is_wide { 1 << (size | align | to.element).trailing_zeros() } else { size };
            pass.routes.insert(value, Route { unit, destinations: vec![to.clone()] });
        }
    }
}
