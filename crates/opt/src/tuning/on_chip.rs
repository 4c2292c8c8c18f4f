//! Copies a buffer that a kernel only reads into an array, at the start of each launch.

use super::trips;
use crate::affine::{Affine, Atom};
use sluice_ir::*;

/// More than any device holds.
const MAX_BYTES: i64 = 1 << 26;

/// The part of a buffer that a kernel reads, from its start.
pub struct Extent {
    pub elements: u32,
    element_bytes: u32,
    /// Whether the kernel reads more bytes than that.
    pub is_reused: bool,
}

/// `None` unless the buffer cannot change during a launch, and each launch is sure to read the extent's last byte.
pub fn extent(affine: &Affine, buffer: MemoryId) -> Option<Extent> {
    let (kernel, accesses) = (affine.kernel, affine.kernel.accesses());
    let may_change_it = |inst: &Inst| {
        let is_written = |access: Access| access.memory == buffer || kernel.may_overlap(access.memory, buffer);
        inst.channel_call().is_some() || inst.access().is_some_and(|it| it.ordered || inst.is_store() && is_written(it))
    };
    if kernel.signature.is_ndrange || !kernel.memories[buffer].is_global() || kernel.insts.values().any(may_change_it) {
        return None;
    }
    let (mut end, mut sure_end, mut bytes_read, mut sizes) = (0, 0, 0u64, 0);
    for &load in &accesses[buffer] {
        let (offset, bytes) = (affine.offset(load), kernel.access_bytes(load));
        let last = affine.range(&offset)?.1 + i64::from(bytes);
        let loops = || kernel.enclosing(kernel[load].scope);
        let is_taken = |value: Value| kernel.constant_u64(kernel[value].args[0]) == Some(1);
        let is_around = |id: LoopId| loops().any(|around| around == id);
        let is_linear = offset.products().all(|product| match product[..] {
            [] => true,
            [Atom::Iteration(id)] => is_around(id),
            _ => false,
        });
        if is_linear && is_taken(load) && loops().all(|id| is_taken(kernel.loop_inst(id))) {
            sure_end = sure_end.max(last);
        }
        end = end.max(last);
        let times = loops().map(|id| trips(kernel, id).unwrap_or(u64::MAX));
        bytes_read = bytes_read.saturating_add(times.fold(bytes.into(), u64::saturating_mul));
        sizes |= bytes | affine.alignment(&offset);
    }
    let element_bytes = 1u32.checked_shl(sizes.trailing_zeros())?;
    (end == sure_end && (1..=MAX_BYTES).contains(&end)).then(|| Extent {
        elements: end as u32 / element_bytes,
        element_bytes,
        is_reused: bytes_read > end as u64,
    })
}

/// Each iteration of the copy moves `lanes` elements.
pub fn run(kernel: &Kernel, buffer: MemoryId, extent: &Extent, lanes: u32) -> Kernel {
    let Extent { elements, element_bytes, .. } = *extent;
    kernel.rewritten(|rewriter| {
        let (ir, first) = (rewriter.new, kernel.accesses()[buffer][0]);
        let array = ir.kernel_mut().memories.push(Memory {
            name: format!("copy of {}", kernel.memories[buffer].name),
            pos: kernel[first].pos,
            space: Space::Private,
            bytes: elements * element_bytes,
            strides: vec![element_bytes],
            attributes: Attributes::default(),
        });
        let access = |memory| Access { memory, align: element_bytes, ordered: false };
        let repeats = ir.constant(elements.div_ceil(lanes) - 1, OFFSET_BITS);
        ir.at(kernel[first].pos);
        ir.counted_loop(LoopKind::Copy, ir.flag(true), repeats, |index| {
            for lane in 0..lanes {
                let is_always_inside = lane <= (elements - 1) % lanes;
                let is_inside = if is_always_inside { ir.flag(true) } else { !index.equals(repeats) };
                let offset = (index * index.like((lanes * element_bytes).into())).plus((lane * element_bytes).into());
                let data = ir.load(access(buffer), is_inside, offset, element_bytes * 8);
                ir.store(access(array), is_inside, offset, data);
            }
        });
        rewriter.body(&mut Redirect { buffer, array }, None);
    })
}

struct Redirect {
    buffer: MemoryId,
    array: MemoryId,
}

impl<'a> Pass<'a> for Redirect {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        let inst = &rewriter.old[value];
        let Some(access) = inst.access().filter(|access| access.memory == self.buffer) else {
            return rewriter.copy(self, value);
        };
        let args = rewriter.args(value);
        rewriter.set(value, rewriter.new.load(Access { memory: self.array, ..access }, args[0], args[1], inst.width));
    }
}
