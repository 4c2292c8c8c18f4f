//! What has been decided about an on-chip memory, for later passes and for the report.
//!
//! Each decision is kept as an attribute of its memory or loop, so it survives every rewrite. The names hold a space,
//! which no attribute of the source can.

use sluice_ir::*;

const SHIFT_REGISTER: &str = "shift register";
const DELAY_LINE: &str = "delay line";
const BANKING: &str = "in banks";
const LANE: &str = "a lane";
const GUEST: &str = "merged with";
const COPIES: &str = "in copies";
const STATE_REGISTER: &str = "state register";
const ROTATES: &str = "rotates copies";

fn note(attributes: &mut Attributes, name: &str, numbers: &[u32], text: &str, memories: Vec<MemoryId>) {
    attributes.0.push(Attribute {
        name: name.into(),
        numbers: numbers.iter().map(|&number| number.into()).collect(),
        texts: vec![text.into()],
        memories,
        pos: Pos::default(),
    });
}

/// A count with the reason for it.
#[derive(Clone, Copy, Debug)]
pub struct Decision<'a> {
    pub count: u32,
    pub reason: &'a str,
}

fn decision<'a>(memory: &'a Memory, name: &str) -> Option<Decision<'a>> {
    memory.attributes.get(name).map(|note| Decision { count: note.numbers[0] as u32, reason: &note.texts[0] })
}

pub(crate) fn mark_shift_register(memory: &mut Memory) {
    note(&mut memory.attributes, SHIFT_REGISTER, &[], "", Vec::new());
}

pub fn is_shift_register(memory: &Memory) -> bool {
    memory.attributes.get(SHIFT_REGISTER).is_some()
}

pub(crate) fn mark_state_register(memory: &mut Memory) {
    note(&mut memory.attributes, STATE_REGISTER, &[], "", Vec::new());
}

/// Whether it is one word of a lasting variable that has become plain values. A launch loads it first, and stores it last.
pub fn is_state_register(memory: &Memory) -> bool {
    memory.attributes.get(STATE_REGISTER).is_some()
}

pub(crate) fn mark_delay_line(memory: &mut Memory) {
    note(&mut memory.attributes, DELAY_LINE, &[memory.bytes], "", Vec::new());
}

/// The bytes of a ring, in which each step of a shift register reads a word, overwrites it and moves to the next. One
/// that has since been given a row for each work-item is an ordinary array.
pub fn delay_line(memory: &Memory) -> Option<u32> {
    decision(memory, DELAY_LINE).map(|ring| ring.count).filter(|&bytes| bytes == memory.bytes)
}

/// `shape` is the number of banks and the bytes of their words, where the source has a say in them.
pub(crate) fn mark_banks(memory: &mut Memory, shape: Option<[u32; 2]>, reason: &str) {
    note(&mut memory.attributes, BANKING, shape.as_ref().map_or(&[], |shape| shape), reason, Vec::new());
}

/// The shape of the array that the memory is part of, if the source had a say in it, and the reason.
pub fn banks(memory: &Memory) -> Option<(Option<[u32; 2]>, &str)> {
    let note = memory.attributes.get(BANKING)?;
    Some((<[i64; 2]>::try_from(&note.numbers[..]).ok().map(|shape| shape.map(|number| number as u32)), &note.texts[0]))
}

pub(crate) fn mark_lane(memory: &mut Memory, group: u32) {
    note(&mut memory.attributes, LANE, &[group], "", Vec::new());
}

/// Banks of one array with the same number here may be put side by side.
pub(crate) fn lane(memory: &Memory) -> Option<u32> {
    decision(memory, LANE).map(|group| group.count)
}

pub(crate) fn mark_guest(memory: &mut Memory, guest: &Memory) {
    note(&mut memory.attributes, GUEST, &[], &guest.name, Vec::new());
    memory.attributes.0.last_mut().into_iter().for_each(|note| note.pos = guest.pos);
}

/// The arrays that `merge` has put into this one.
pub fn guests(memory: &Memory) -> impl Iterator<Item = (&str, Pos)> {
    memory.attributes.all(GUEST).map(|note| (note.texts[0].as_str(), note.pos))
}

/// Has each pragma that names a memory also name what has become of it.
pub(crate) fn extend_pragmas(info: &mut Loop, successors: impl Fn(MemoryId) -> Vec<MemoryId>) {
    for pragma in &mut info.pragmas.0 {
        let more: Vec<MemoryId> = pragma.memories.iter().flat_map(|&memory| successors(memory)).collect();
        pragma.memories.extend(more);
    }
}

pub(crate) fn mark_copies(memory: &mut Memory, copies: u32, reason: &str) {
    note(&mut memory.attributes, COPIES, &[copies], reason, Vec::new());
}

pub fn copies(memory: &Memory) -> Option<Decision<'_>> {
    decision(memory, COPIES)
}

/// Has each iteration of the loop use the next copy of these memories.
pub(crate) fn mark_rotation(info: &mut Loop, copies: u32, memories: Vec<MemoryId>) {
    note(&mut info.pragmas, ROTATES, &[copies], "", memories);
}

/// The number of copies, and the memories that have them, for each array whose copies the loop takes in turn.
pub fn rotations(info: &Loop) -> impl Iterator<Item = (u32, &[MemoryId])> {
    info.pragmas.all(ROTATES).map(|note| (note.numbers[0] as u32, &note.memories[..]))
}
