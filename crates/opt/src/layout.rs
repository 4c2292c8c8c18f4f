//! What has been decided about an on-chip memory, for later passes and for the report.
//!
//! Each decision is kept as an attribute of its memory or loop, so it survives every rewrite. The names hold a space,
//! which no attribute of the source can.

use sluice_ir::*;

const SHIFT_REGISTER: &str = "shift register";
const DELAY_LINE: &str = "delay line";
const BANKING: &str = "in banks";
const COPIES: &str = "in copies";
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

pub(crate) fn mark_shift_register(memory: &mut Memory, word_bytes: u32) {
    note(&mut memory.attributes, SHIFT_REGISTER, &[word_bytes], "", Vec::new());
}

/// The bytes of one element, if the memory is part of a shift register.
pub fn shift_register(memory: &Memory) -> Option<u32> {
    decision(memory, SHIFT_REGISTER).map(|word| word.count)
}

pub(crate) fn mark_delay_line(memory: &mut Memory) {
    note(&mut memory.attributes, DELAY_LINE, &[memory.bytes], "", Vec::new());
}

/// The bytes of a ring, in which each step of a shift register reads a word, overwrites it and moves to the next. One
/// that has since been given a row for each work-item is an ordinary array.
pub fn delay_line(memory: &Memory) -> Option<u32> {
    decision(memory, DELAY_LINE).map(|ring| ring.count).filter(|&bytes| bytes == memory.bytes)
}

pub(crate) fn mark_banks(memory: &mut Memory, banks: u32, bank_bytes: u32, reason: &str) {
    note(&mut memory.attributes, BANKING, &[banks, bank_bytes], reason, Vec::new());
}

/// The banks of the array that the memory is part of, and the bytes of a bank's word.
pub fn banks(memory: &Memory) -> Option<(Decision<'_>, u32)> {
    Some((decision(memory, BANKING)?, memory.attributes.get(BANKING)?.numbers[1] as u32))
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
pub(crate) fn rotations(info: &Loop) -> impl Iterator<Item = (u32, &[MemoryId])> {
    info.pragmas.all(ROTATES).map(|note| (note.numbers[0] as u32, &note.memories[..]))
}
