//! Where each `device_global` lives, how the host reaches it, and the attributes that a variable's type asks for.
//!
//! The host copies to or from one on the chip by a launch that does nothing else, through a pipe each way.

use super::closure::{Kind, Member, offset};
use super::marker::{self, ATTRIBUTE};
use crate::annotation;
use crate::dialect::{RECEIVE, SEND};
use crate::llvm::{Module, Val};
use crate::translator::{Result, Translator};
use rustc_hash::FxHashSet;
use sluice_ir::*;

/// `(variable, id, unit, first, words)`: the host writes that many words, or reads them if the count is negative.
pub const HOST_COPY: &str = "sluice.cxx.host_copy";

/// The lowest bits of a variable's id: what its properties let the host do, and whether they say so themselves.
const HOST_READS: u64 = 1;
const HOST_WRITES: u64 = 2;
const IS_ASKED: u64 = 4;

/// A larger variable that the host copies is on the chip only if an attribute asks for that.
const MAX_UNASKED_BYTES: u64 = 64 << 10;

/// Its last member is its id. Stored programs have a `state_id`, and their host reaches only global memory.
pub fn is_device_global(global: Val) -> bool {
    global.pointee_type().holds(|ty| marker::is(ty, "state_key") || marker::is(ty, "state_id"))
}

/// The bytes at the end of a variable that are no part of its value.
pub fn hidden_bytes(global: Val) -> u32 {
    let ty = global.pointee_type();
    let padding = || (0..ty.count() as u32).map(|index| ty.member(index)).find(|&it| marker::is(it, "state_padding"));
    if is_device_global(global) { 8 + padding().map_or(0, |it| it.member(0).count() as u32) } else { 0 }
}

/// A kernel that uses a variable.
pub struct User<'a, 'm> {
    pub functions: &'a FxHashSet<Val<'m>>,
    pub pos: Pos,
    pub attributes: &'a Attributes,
    /// Whether no other kernel does.
    pub is_alone: bool,
}

impl User<'_, '_> {
    fn calls(&self, names: &[&str]) -> bool {
        self.functions
            .iter()
            .any(|function| function.is_function() && names.iter().any(|it| function.name().contains(it)))
    }
}

/// What the kernel's parameters need for a variable, if the host or another kernel reaches it.
pub fn place<'m>(
    module: &'m Module,
    variable: Val<'m>,
    user: &User<'_, 'm>,
    sources: &mut Sources,
) -> Result<Option<Member>> {
    let (name, attributes) =
        (variable.source_name().unwrap_or_default(), annotation::of_global(module, variable, sources));
    let is_hosts = is_used_outside(variable, user.functions);
    if !is_device_global(variable) {
        // Each component or task has its own copy of a function's `static` variable.
        let is_private = user.is_alone || variable.name().starts_with("_ZZ");
        if !is_hosts && is_private || attributes.get("channel").is_some() {
            return Ok(None);
        }
        // The kernel would have a copy of its own, and miss what the host wrote.
        let message = format!("this kernel uses the variable `{name}`, which the host or another kernel uses too");
        let fix = "capture its value, or make it `constexpr` or a `device_global`";
        return Err(Diagnostic::error("unsupported", user.pos, message, fix)
            .with_note(variable.pos(sources), "it is declared here"));
    }
    let (id, bytes) = initial_value(module, variable).unwrap_or_default();
    let has_key = variable.pointee_type().holds(|ty| marker::is(ty, "state_key"));
    let is_launched = user.attributes.get("autorun").is_none();
    if user.is_alone && !is_hosts && !(has_key && is_launched && id & IS_ASKED != 0) {
        return Ok(None);
    }
    let mut others = module.globals().filter(|&other| other != variable && is_device_global(other));
    if id == 0 || others.any(|other| initial_value(module, other).is_some_and(|(its, _)| its == id)) {
        let message = "a `device_global` that is shared needs a declaration of its own, with a constant initial value";
        return Err(Diagnostic::error(
            "unsupported",
            variable.pos(sources),
            message,
            "declare it outside any template",
        ));
    }
    // A copy waits for the running launch, which may never end if it waits for pipes.
    let suits = !user.calls(&[RECEIVE, SEND]) && bytes.len() as u64 <= MAX_UNASKED_BYTES;
    let is_asked = !attributes.0.is_empty() || user.calls(&[ATTRIBUTE]);
    let is_task = is_launched && !user.calls(&["get_global_id", "get_local_id", "get_group_id"]);
    let kind = if has_key && user.is_alone && is_task && (suits || is_asked) {
        let mut element = variable.pointee_type();
        while element.count() > 0 {
            element = element.member(0);
        }
        Kind::Copied {
            symbol: variable.name(),
            id,
            unit: 1 << (module.size_of(element) | bytes.len() as u64).trailing_zeros(),
        }
    } else {
        let used = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        let hex: String = bytes[..used].iter().map(|byte| format!("{byte:02x}")).collect();
        Kind::InBuffer(variable.name(), format!("state {id} {} {hex}", bytes.len()))
    };
    Ok(Some(Member { name, kind, ..Member::default() }))
}

/// Its id, and its bytes.
fn initial_value(module: &Module, global: Val) -> Option<(u64, Vec<u8>)> {
    let mut bytes = vec![0; module.size_of(global.pointee_type()) as usize];
    write_bytes(module, global.initializer()?, &mut bytes);
    let id = u64::from_le_bytes(*bytes.last_chunk()?);
    bytes.truncate(bytes.len() - hidden_bytes(global) as usize);
    Some((id, bytes))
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

fn is_used_outside(value: Val, functions: &FxHashSet<Val>) -> bool {
    value.users().any(|user| match user.function() {
        Some(function) => !functions.contains(&function),
        None => user.opcode().is_some() && is_used_outside(user, functions),
    })
}

impl<'a> Translator<'a> {
    /// A call of [`HOST_COPY`].
    pub fn host_copy(&mut self, call: Val<'a>) -> Result<()> {
        let [id, unit] = [1, 2].map(|at| call.operand(at).as_integer().unwrap_or(0) as u64);
        let (variable, words) = (self.pointer(call.operand(0), unit as u32, false)?, self.scalar(call.operand(4))?);
        let (ir, first, width) = (self.ir, self.scalar(call.operand(3))?, unit as u32 * 8);
        let Memory { name, pos, bytes, .. } = ir.kernel().memories[variable.targets[0].0].clone();
        ir.at(pos);
        for (allowed, way) in [(HOST_WRITES, "from_host"), (HOST_READS, "to_host")] {
            if id & allowed == 0 {
                continue;
            }
            let (name, dimensions) = (format!("{name}_{way}"), Vec::new());
            self.program.pipe_keys.push((format!("{id} {way}"), name.clone()));
            let channel = Channel { name, pos, width, dimensions, depth: 0, io: None, is_host_pipe: true };
            let site = ChannelCall { channel: self.program.channels.push(channel), blocks: true };
            let copy = |predicate: Expr<'a>, index: Expr<'a>| {
                let (word, only) = (variable.advanced(index * index.like(unit), unit as u32), ir.constant(0u8, 32));
                if allowed == HOST_WRITES {
                    word.store(ir, predicate, ir.push(Op::Receive(site), &[predicate, only], width));
                } else {
                    ir.push(Op::Send(site), &[predicate, only, word.load(ir, predicate, width)], 0);
                }
            };
            let (is_asked, repeats) = if allowed == HOST_WRITES {
                (words.any() & !words.sign(), words.plus(-1))
            } else {
                (words.sign(), !words)
            };
            if u64::from(bytes) == unit {
                copy(is_asked, first.like(0));
            } else {
                let repeats = repeats.resize(bits_for(u64::from(bytes) / unit));
                ir.counted_loop(LoopKind::Source, is_asked, repeats, |index| {
                    copy(ir.flag(true), first + index.resize(32))
                });
            }
        }
        Ok(())
    }

    /// A call of [`ATTRIBUTE`].
    pub fn attribute_of_type(&mut self, call: Val<'a>) -> Result<()> {
        let [bytes, number] = [1, 3].map(|at| call.operand(at).as_integer().unwrap_or(0));
        let [name, text] = [2, 4].map(|at| call.operand(at).as_string().unwrap_or_default());
        let start = self.leaves(call.operand(0))?[0].as_u64();
        for id in self.targets(call.operand(0))? {
            let memory = &mut self.ir.kernel_mut().memories[id];
            let mut attribute = marker::attribute(&name, Vec::from_iter((number >= 0).then_some(number)), memory.pos);
            if name == "bank_bits" {
                // The number is a mask of them.
                attribute.numbers = (0..32).rev().filter(|bit| number >> bit & 1 == 1).collect();
            }
            attribute.texts.extend(Some(text.clone()).filter(|text| !text.is_empty()));
            // What is not the whole variable, or an element of it, is a member of a struct.
            let start = start.filter(|_| bytes < memory.bytes.into() && memory.strides.is_empty());
            let member = start.map(|start| Attribute {
                texts: vec![format!("byte{start}")],
                ..marker::attribute("member", vec![start as i64, bytes, 0], memory.pos)
            });
            if !memory.is_global() {
                annotation::add(&mut memory.attributes.0, attribute, member);
            }
        }
        Ok(())
    }
}
