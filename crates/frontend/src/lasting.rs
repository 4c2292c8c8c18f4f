//! Variables that keep their value between launches.
//!
//! While its kernel runs, such a variable is an ordinary on-chip memory, so every attribute and optimisation applies.
//! Between launches its words wait in a channel from the kernel to itself.

use crate::annotation;
use crate::llvm::Val;
use crate::memory::GLOBAL;
use crate::translator::{Result, Translator};
use rustc_hash::FxHashSet;
use sluice_ir::*;

/// `(variable, buffer)`: the variable is kept in global memory, where the host and other kernels reach it too.
pub const IN_BUFFER: &str = "sluice.keep.in_buffer";
/// Ends the name of the channel that a variable waits in.
const SUFFIX: &str = "__lasting";
/// A variable up to this size waits as one word.
const MAX_WHOLE_BYTES: u32 = 64;

pub struct Lasting {
    memory: MemoryId,
    /// The bytes of the accesses that move it, and how many of those make one word of its channel.
    unit: u32,
    parts: u32,
    words: u32,
    channel: ChannelId,
}

/// Whether a global variable is one that kernels can write, other than `__local` memory.
pub fn is_writable(value: Val) -> bool {
    value.initializer().is_some() && !value.is_read_only() && [0, GLOBAL].contains(&value.ty().address_space())
}

impl<'a> Translator<'a> {
    /// Gives each lasting variable that the kernel uses the value that the last launch left.
    pub fn restore_lasting(&mut self) -> Result<Vec<Lasting>> {
        for call in self.function.all_instructions().filter(|call| call.calls(IN_BUFFER)) {
            self.objects.insert(call.operand(0), self.objects[&call.operand(1)]);
            for attribute in annotation::of_global(self.module, call.operand(0), &mut self.log.sources).0 {
                let message = format!("`{}` has no effect, because this variable is in global memory", attribute.name);
                let fix = "use it in one kernel only, and do not copy it from the host";
                self.log.report(Diagnostic::warning("no-effect", attribute.pos, message, fix));
            }
        }
        let (mut pending, mut used): (Vec<_>, _) = (self.function.all_instructions().collect(), FxHashSet::default());
        while let Some(user) = pending.pop() {
            let constants = user.operands().filter(|operand| operand.is_constant() && used.insert(*operand));
            pending.extend(constants.filter(|constant| constant.opcode().is_some()));
        }
        let mut lasting = Vec::new();
        for global in self.module.globals().filter(|global| used.contains(global) && is_writable(*global)) {
            let attributes = annotation::of_global(self.module, global, &mut self.log.sources);
            if !self.objects.contains_key(&global) && attributes.get("channel").is_none() {
                lasting.push(self.restore(global)?);
            }
        }
        Ok(lasting)
    }

    fn restore(&mut self, global: Val<'a>) -> Result<Lasting> {
        let (ir, pos, name) = (self.ir, global.pos(&mut self.log.sources), global.name() + SUFFIX);
        ir.at(pos);
        if ir.kernel().signature.is_ndrange || self.program.channels.values().any(|channel| channel.name == name) {
            let what = "a lasting variable that several kernels or work-items use";
            return Err(self.unsupported(what, "pass it in a buffer, or use it in one single work-item kernel"));
        }
        let mut element = global.pointee_type();
        if element.holds(|ty| ty.is_pointer()) {
            return Err(self.unsupported("a lasting variable that holds a pointer", "keep an index"));
        }
        while element.count() > 0 {
            element = element.member(0);
        }
        self.pointer_to(global)?;
        let memory = self.objects[&global];
        let mut declared = ir.kernel().memories[memory].clone();
        if let Some(at) = declared.attributes.0.iter().position(|attribute| attribute.name == "private_copies") {
            let message = format!("`{}` lasts between launches, so it has one value and one copy", declared.name);
            let pos = declared.attributes.0.remove(at).pos;
            self.log.report(Diagnostic::warning("no-effect", pos, message, "remove `private_copies`"));
        }
        let mut initial = vec![0; declared.bytes as usize];
        self.write_constant(global.initializer().expect("it is defined"), &mut initial)?;
        declared.bytes -= crate::cxx::hidden_bytes(global);
        initial.truncate(declared.bytes as usize);
        ir.kernel_mut().memories[memory] = declared.clone();

        let unit = 1 << (self.module.size_of(element) as u32 | declared.bytes).trailing_zeros();
        let parts = if declared.bytes <= MAX_WHOLE_BYTES { declared.bytes / unit } else { 1 };
        let (width, words) = (unit * parts * 8, declared.bytes / (unit * parts));
        let table = initial.iter().any(|&byte| byte != 0).then(|| {
            let (space, attributes) = (Space::Constant(initial.into()), Attributes::default());
            let name = format!("{}_initial", declared.name);
            ir.kernel_mut().memories.push(Memory { name, space, attributes, ..declared })
        });
        let channel = Channel { name, pos, width, depth: words, dimensions: Vec::new(), io: None, is_host_pipe: false };
        let lasting = Lasting { memory, unit, parts, words, channel: self.program.channels.push(channel) };
        // Only the first launch finds the channel empty.
        lasting.each_word(ir, |offset| {
            let (always, site) = (ir.flag(true), ChannelCall { channel: lasting.channel, blocks: false });
            let word = ir.push(Op::Receive(site), &[always, ir.constant(0u8, 32)], width + 1);
            for part in 0..parts {
                let (at, kept) = (offset.plus((part * unit).into()), word.slice(part * unit * 8, unit * 8));
                let first = table.map_or(kept.like(0), |table| ir.load(lasting.access(table), always, at, unit * 8));
                ir.store(lasting.access(memory), always, at, word.sign().select(kept, first));
            }
        });
        Ok(lasting)
    }

    pub fn save_lasting(&mut self, variables: &[Lasting]) {
        let ir = self.ir;
        for lasting in variables {
            let (pos, unit) = (ir.kernel().memories[lasting.memory].pos, lasting.unit);
            ir.at(pos);
            lasting.each_word(ir, |offset| {
                let (always, site) = (ir.flag(true), ChannelCall { channel: lasting.channel, blocks: true });
                let load = |part: u32| {
                    ir.load(lasting.access(lasting.memory), always, offset.plus((part * unit).into()), unit * 8)
                };
                let word = Expr::concat(&(0..lasting.parts).map(load).collect::<Vec<_>>());
                ir.push(Op::Send(site), &[always, ir.constant(0u8, 32), word], 0);
            });
        }
    }
}

impl Lasting {
    fn access(&self, memory: MemoryId) -> Access {
        Access { memory, align: self.unit, ordered: false }
    }

    /// Calls `body` with the offset of each word.
    fn each_word<'a>(&self, ir: &'a Builder, body: impl Fn(Expr<'a>)) {
        match self.words {
            1 => body(ir.constant(0u8, OFFSET_BITS)),
            words => ir.counted_loop(LoopKind::Copy, ir.flag(true), ir.constant(words - 1, OFFSET_BITS), |index| {
                body(index * index.like(self.unit.into()))
            }),
        }
    }
}
