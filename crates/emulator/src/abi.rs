//! What compiled code and the emulator agree on.
//!
//! A kernel is `fn(host, frame, scratch, first_group, last_group)`. It reads its inputs from the frame, keeps its
//! on-chip memories in the scratch block, and calls the host for everything else.

use crate::lasting::Lasting;
use cranelift_entity::SecondaryMap;
use sluice_ir::*;

const ARRAY_ALIGNMENT: usize = 16;

/// The host's reply that makes a kernel return at once.
pub const STOP: u64 = u64::MAX;

/// Why a kernel calls the host. Each call names an instruction, and has two numbers and the bytes of its mailbox.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    /// `(offset)`: an access is outside its memory. If the kernel may go on, the mailbox has what it loads.
    Stray,
    /// A channel call, with its data in the mailbox. The reply is whether the data moved.
    Channel,
    /// `(streak)`: a loop that may wait for others lets them run. `streak` iterations in a row have changed nothing.
    Pause,
    /// `(offset)`, when checking. The mailbox gets the undefined bits, and the reply is their origin.
    Load,
    /// `(offset | differs << 32, origin)`, when checking, with the undefined bits in the mailbox.
    Store,
    /// `(origin)`: an undefined value is about to have an effect.
    Undefined,
    /// `(number, counter)`, when checking: an iteration begins.
    Iteration,
    /// When checking: a declaration, a barrier or the end of a loop is reached.
    Reach,
}

impl Call {
    pub const ALL: [Self; 8] = [
        Self::Stray,
        Self::Channel,
        Self::Pause,
        Self::Load,
        Self::Store,
        Self::Undefined,
        Self::Iteration,
        Self::Reach,
    ];
}

/// The size that a call's mailbox has.
pub fn mailbox_bytes(kernel: &Kernel, call: Call, site: Value) -> usize {
    let inst = &kernel[site];
    (match (call, &inst.op) {
        (Call::Channel, Op::Send(_)) => kernel[inst.args[2]].width.div_ceil(8),
        (Call::Channel, Op::Receive(call)) => (inst.width - u32::from(!call.blocks)).div_ceil(8),
        (Call::Stray | Call::Load | Call::Store, _) => kernel.access_bytes(site),
        _ => 0,
    }) as usize
}

pub struct Layout {
    /// The word of the frame where each input starts. Before them, each memory has its address and size.
    pub inputs: Vec<(Value, usize)>,
    pub frame_words: usize,
    /// The byte where each memory that the kernel owns starts.
    pub scratch: SecondaryMap<MemoryId, Option<usize>>,
    pub scratch_bytes: usize,
}

impl Layout {
    pub fn of(kernel: &Kernel) -> Self {
        let mut layout = Self {
            inputs: Vec::new(),
            frame_words: 2 * kernel.memories.len(),
            scratch: SecondaryMap::new(),
            scratch_bytes: 0,
        };
        for &value in kernel.body.iter().filter(|&&value| matches!(kernel[value].op, Op::Input(_))) {
            layout.inputs.push((value, layout.frame_words));
            layout.frame_words += kernel[value].width.div_ceil(64) as usize;
        }
        for (id, _) in kernel.accesses().iter().filter(|(_, accesses)| !accesses.is_empty()) {
            if matches!(kernel.memories[id].space, Space::Local | Space::Private) {
                layout.scratch[id] = Some(layout.scratch_bytes);
                layout.scratch_bytes += (kernel.memories[id].bytes as usize).next_multiple_of(ARRAY_ALIGNMENT);
            }
        }
        layout
    }

    /// `device` is the address of device memory in this process.
    pub fn frame(&self, kernel: &Kernel, launch: &Launch, device: usize, lasting: &Lasting) -> Vec<u64> {
        let describe = |(id, memory): (MemoryId, &Memory)| match (&memory.space, launch.buffer(memory)) {
            (Space::Constant(table), _) => [table.as_ptr() as u64, table.len() as u64],
            (_, Some((address, bytes))) => [device as u64 + address, bytes],
            _ => [lasting.address(id).unwrap_or(0), launch.size_of(kernel, memory)],
        };
        let mut frame: Vec<u64> = kernel.memories.iter().flat_map(describe).collect();
        for &(value, word) in &self.inputs {
            let Op::Input(input) = kernel[value].op else { continue };
            frame.resize(word, 0);
            frame.extend((launch.input(kernel, input) & mask(kernel[value].width)).to_u64_digits());
        }
        frame.resize(self.frame_words, 0);
        frame
    }
}
