//! Channels and pipes: their declarations, and the calls that move values through them.

use crate::dialect::attributes::{Subject, checked};
use crate::dialect::{RECEIVE, SEND};
use crate::llvm::{Module, Opcode, Type, TypeKind, Val};
use crate::translator::{Leaves, Result, Translator};
use crate::{Log, annotation};
use sluice_ir::*;

/// Each is hundreds of times what the largest known design has.
const MAX_CHANNELS_IN_ARRAY: u64 = 1 << 16;
const MAX_PAYLOAD_BYTES: u64 = 1 << 16;

/// A channel, or an array of them, as one kernel sees it.
#[derive(Clone)]
pub struct End {
    declared: Channel,
    /// For a pipe: whether the kernel writes it, and whether its calls block.
    pipe: Option<(bool, bool)>,
    /// Whether its words have the padding that the host gives them.
    is_padded: bool,
}

impl End {
    fn new(name: String, pos: Pos, dimensions: Vec<u32>, attributes: &Attributes) -> Self {
        let declared = Channel {
            name,
            pos,
            width: 0,
            dimensions,
            depth: attributes.number("depth").unwrap_or(0) as u32,
            io: attributes.get("io").map(|io| io.texts[0].clone()),
            is_host_pipe: attributes.get("intel_host_accessible").is_some(),
        };
        Self { is_padded: declared.is_host_pipe, declared, pipe: None }
    }

    /// The end that a kernel's parameter is, if that is a pipe.
    pub fn of_pipe(name: &str, attributes: Attributes, log: &mut Log) -> Result<Option<Self>> {
        let Some(marker) = attributes.get("pipe").cloned() else { return Ok(None) };
        let attributes = checked(attributes, Subject::Pipe, log)?;
        let pipe = Some((marker.texts[0] == "write_only", attributes.get("blocking").is_some()));
        Ok(Some(Self { pipe, ..Self::new(name.into(), marker.pos, Vec::new(), &attributes) }))
    }
}

/// Makes each call take or give its payload as a value, so that LLVM can keep the variable out of memory.
pub fn pass_payloads_by_value(module: &Module) {
    let calls: Vec<_> = module.functions().flat_map(Val::all_instructions).collect();
    for call in calls {
        let name = call.callee().map(Val::name).unwrap_or_default();
        if name == RECEIVE || name == SEND {
            let ty = call.operand(2).pointee_type();
            // The members of a union overlap, so all of its bytes travel.
            let is_opaque = ty.holds(Type::is_union) || module.size_of(ty) > MAX_PAYLOAD_BYTES;
            let bytes = module.size_of(ty).clamp(1, MAX_PAYLOAD_BYTES + 1) as u32;
            call.pass_last_by_value(if is_opaque { module.integer(bytes * 8) } else { ty }, name == RECEIVE);
        }
    }
}

impl<'a> Translator<'a> {
    /// A call of [`RECEIVE`] or [`SEND`]. The first gives the payload, and both then give whether it moved.
    pub fn transfer(&mut self, call: Val<'a>, sends: bool) -> Result<Leaves<'a>> {
        let payload = if sends { call.operand(2).ty() } else { call.ty().member(0) };
        let bytes = self.module.size_of(payload);
        if bytes == 0 || bytes > MAX_PAYLOAD_BYTES {
            let message = format!("a channel's element must have from 1 to {MAX_PAYLOAD_BYTES} bytes");
            return Err(Diagnostic::error("limit", self.ir.pos(), message, "send it in several parts"));
        }
        if payload.kind() == TypeKind::LLVMArrayTypeKind {
            let fix = "give it an index for each dimension; to send an array, put that in a struct";
            return Err(Diagnostic::error("channel", self.ir.pos(), "this names an array, not one channel", fix));
        }
        let ends = self.ends(call.operand(0), bytes)?;
        let (mut fields, mut width) = (Vec::new(), 0);
        for (at, bits) in self.layout(payload) {
            let low = if ends.iter().any(|(end, ..)| end.is_padded) { at * 8 } else { width };
            fields.push((low, bits));
            width = low + bits;
        }
        let width = if ends.iter().any(|(end, ..)| end.is_padded) { bytes as u32 * 8 } else { width };
        let (mut data, mut moved) = (None, self.ir.flag(false));
        for (end, chosen, index) in ends {
            if let Some((writes, _)) = end.pipe.filter(|&(writes, _)| writes != sends) {
                let (is, should) = if writes { ("write_only", "read_only") } else { ("read_only", "write_only") };
                let message = format!("the pipe `{}` is `{is}`", end.declared.name);
                return Err(Diagnostic::error("channel", self.ir.pos(), message, format!("declare it `{should}`")));
            }
            let blocks = end.pipe.map_or(call.operand(1).as_integer() == Some(1), |(_, blocks)| blocks);
            let site = ChannelCall { channel: self.register(Channel { width, ..end.declared })?, blocks };
            let (predicate, flag_width) = (self.predicate & chosen, u32::from(!blocks));
            let result = if sends {
                let (leaves, ends) =
                    (self.leaves(call.operand(2))?, fields.iter().skip(1).map(|field| field.0).chain([width]));
                let padded =
                    leaves.iter().zip(&fields).zip(ends).map(|((leaf, &(low, _)), end)| leaf.resize(end - low));
                let bits = Expr::concat(&padded.collect::<Vec<_>>());
                self.ir.push(Op::Send(site), &[predicate, index, bits], flag_width)
            } else {
                let result = self.ir.push(Op::Receive(site), &[predicate, index], width + flag_width);
                let bits = result.slice(0, width);
                data = Some(data.map_or(bits, |rest| chosen.select(bits, rest)));
                result
            };
            moved = moved | if blocks { chosen } else { chosen & result.sign() };
        }
        Ok(data
            .into_iter()
            .flat_map(|data| fields.iter().map(move |&(low, bits)| data.slice(low, bits)))
            .chain([moved])
            .collect())
    }

    /// The program's channel of this name. The two ends of a pipe each declare a part of it.
    fn register(&mut self, declared: Channel) -> Result<ChannelId> {
        let Some((id, known)) = self.program.channels.iter_mut().find(|(_, known)| known.name == declared.name) else {
            return Ok(self.program.channels.push(declared));
        };
        if known.width != declared.width {
            let message = format!("the pipe `{}` carries {} bits here", declared.name, declared.width);
            return Err(Diagnostic::error("channel", declared.pos, message, "give both ends the same type")
                .with_note(known.pos, format!("it carries {} bits here", known.width)));
        }
        known.depth = known.depth.max(declared.depth);
        Ok(id)
    }

    /// The channels that an expression can name, each with the condition that it does and the index into it.
    fn ends(&mut self, value: Val<'a>, element_bytes: u64) -> Result<Vec<(End, Expr<'a>, Expr<'a>)>> {
        let whole = |end: End| Ok(vec![(end, self.ir.flag(true), self.ir.constant(0u8, 32))]);
        if let Some(end) = self.pipes.get(&value) {
            return whole(end.clone());
        }
        let attributes = annotation::of_global(self.module, value, &mut self.log.sources);
        if let Some(marker) = attributes.get("channel").cloned() {
            let count = marker.numbers.iter().fold(1u64, |count, &size| count.saturating_mul(size as u64));
            if !(1..=MAX_CHANNELS_IN_ARRAY).contains(&count) {
                let message =
                    format!("`{}` has {count} channels; an array takes 1 to {MAX_CHANNELS_IN_ARRAY}", value.name());
                return Err(Diagnostic::error("limit", marker.pos, message, "change its dimensions"));
            }
            let dimensions = marker.numbers.iter().map(|&size| size as u32).collect();
            let is_padded = attributes.get(crate::cxx::BOUNDARY).is_some();
            let attributes = checked(attributes, Subject::Channel, self.log)?;
            return whole(End { is_padded, ..End::new(value.name(), marker.pos, dimensions, &attributes) });
        }
        match value.opcode() {
            Some(Opcode::LLVMGetElementPtr) => {
                let (mut ty, mut step) = (value.pointee_type(), self.ir.constant(0u8, 32));
                for (depth, index) in value.operands().skip(1).enumerate() {
                    ty = if depth == 0 { ty } else { ty.member(0) };
                    let size = self.module.size_of(ty);
                    step = step
                        + match index.as_integer() {
                            // LLVM may have turned a constant index into one of bytes.
                            Some(index) => step.like((index.wrapping_mul(size as i64) / element_bytes as i64) as u64),
                            None => self.scalar(index)?.resize_signed(32) * step.like(size / element_bytes),
                        };
                }
                let ends = self.ends(value.operand(0), element_bytes)?;
                Ok(ends.into_iter().map(|(end, chosen, index)| (end, chosen, index + step)).collect())
            }
            Some(Opcode::LLVMSelect) => {
                let (condition, mut all) = (self.scalar(value.operand(0))?, Vec::new());
                for (side, taken) in [(1, condition), (2, !condition)] {
                    let ends = self.ends(value.operand(side), element_bytes)?;
                    all.extend(ends.into_iter().map(|(end, chosen, index)| (end, chosen & taken, index)));
                }
                Ok(all)
            }
            _ => Err(not_a_channel(self.ir.pos())),
        }
    }
}

fn not_a_channel(pos: Pos) -> Diagnostic {
    let fix = "name a channel that is declared at file scope, an element of an array of them, or a pipe parameter";
    Diagnostic::error("channel", pos, "the first argument of this call is not a channel", fix)
}
