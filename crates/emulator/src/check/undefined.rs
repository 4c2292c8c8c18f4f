//! Which bits of on-chip memory hold nothing that the kernel put there.

use super::{Touch, element};
use cranelift_entity::SecondaryMap;
use sluice_ir::*;

#[derive(Clone, Copy)]
struct Byte {
    undefined: u8,
    /// The read that the undefined bits came from, or `UNREAD`.
    origin: u64,
}

const UNREAD: u64 = 0;
const FRESH: Byte = Byte { undefined: u8::MAX, origin: UNREAD };

pub struct Undefined<'a> {
    kernel: &'a Kernel,
    /// Empty for a memory that is always defined.
    bytes: SecondaryMap<MemoryId, Vec<Byte>>,
}

impl<'a> Undefined<'a> {
    pub fn new(kernel: &'a Kernel) -> Self {
        let owned = kernel.memories.iter().filter(|(_, memory)| matches!(memory.space, Space::Local | Space::Private));
        Self { kernel, bytes: owned.map(|(id, memory)| (id, vec![FRESH; memory.bytes as usize])).collect() }
    }

    pub fn declare(&mut self, memory: MemoryId) {
        self.bytes[memory].fill(FRESH);
    }

    fn touched(&mut self, touch: Touch) -> &mut [Byte] {
        self.bytes[touch.memory].get_mut(touch.offset as usize..).unwrap_or_default()
    }

    /// Gives the origin of the bits that it sets in `undefined`.
    pub fn load(&mut self, touch: Touch, undefined: &mut [u8]) -> u64 {
        undefined.fill(0);
        let mut origin = UNREAD;
        for ((bits, byte), offset) in undefined.iter_mut().zip(self.touched(touch)).zip(touch.offset..) {
            *bits = byte.undefined;
            if byte.undefined != 0 && origin == UNREAD {
                let here = u64::from(touch.site.as_u32() + 1) << OFFSET_BITS | u64::from(offset);
                origin = if byte.origin == UNREAD { here } else { byte.origin };
            }
        }
        origin
    }

    pub fn store(&mut self, touch: Touch, undefined: &[u8], origin: u64) {
        self.touched(touch).iter_mut().zip(undefined).for_each(|(byte, &undefined)| *byte = Byte { undefined, origin });
    }

    pub fn explain(&self, user: Value, origin: u64) -> Diagnostic {
        let (kernel, read) = (self.kernel, Value::from_u32((origin >> OFFSET_BITS) as u32 - 1));
        let name = |site: Value| kernel[site].access().map(|access| &kernel.memories[access.memory]);
        let memory = name(read).expect("an origin is a load");
        let effect = match (&kernel[user].op, name(user)) {
            (Op::Store(_), Some(target)) => format!("it affects what is written to `{}` here", target.name),
            (_, Some(target)) => format!("it affects where `{}` is read here", target.name),
            (Op::Loop(_), _) => "it affects how long this loop runs".into(),
            _ => "it affects this channel call".into(),
        };
        let message = format!(
            "kernel `{}` reads uninitialised `{}`",
            kernel.signature.name,
            element(kernel, read, origin as u32)
        );
        let fix = format!("write `{}` before reading it: in hardware it holds whatever was there before", memory.name);
        Diagnostic::error("uninitialised", kernel[read].pos, message, fix)
            .with_note(memory.pos, format!("`{}` is declared here", memory.name))
            .with_note(kernel[user].pos, effect)
    }
}
