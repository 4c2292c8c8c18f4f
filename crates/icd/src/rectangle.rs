//! The commands that move a two- or three-dimensional block.

use crate::buffer::Buffer;
use crate::entry::*;
use crate::handle;
use crate::queue::{Events, Queue};
use crate::transfer::{download, overlap, transfer, upload};
use opencl_sys::*;
use std::ffi::c_void;
use std::ops::Range;
use std::sync::Arc;

type Triple = *const [usize; 3];

#[derive(Clone, Copy)]
struct Block {
    start: usize,
    /// From its first byte to its last.
    span: usize,
    /// The bytes of a row, the rows of a slice, and the slices.
    region: [usize; 3],
    pitches: [usize; 2],
}

impl Block {
    unsafe fn new(origin: Triple, region: Triple, row_pitch: usize, slice_pitch: usize) -> Result<Self> {
        let checked = || {
            let (&origin, &region) = (origin.as_ref()?, region.as_ref().filter(|region| !region.contains(&0))?);
            let pitch = |given, least| Some(if given == 0 { least } else { given }).filter(|&pitch| pitch >= least);
            let row = pitch(row_pitch, region[0])?;
            let slice = pitch(slice_pitch, row.checked_mul(region[1])?).filter(|slice| slice.is_multiple_of(row))?;
            let offset = |[x, y, z]: [usize; 3]| x.checked_add(y.checked_mul(row)?)?.checked_add(z.checked_mul(slice)?);
            let (start, span) = (offset(origin)?, offset([region[0], region[1] - 1, region[2] - 1])?);
            start.checked_add(span).map(|_| Self { start, span, region, pitches: [row, slice] })
        };
        checked().ok_or(CL_INVALID_VALUE)
    }

    /// The same block of a buffer, placed in device memory.
    fn within(self, buffer: &Buffer) -> Result<Self> {
        Ok(Self { start: buffer.part(self.start, self.span)?.start, ..self })
    }

    fn bytes(self) -> usize {
        self.region.iter().product()
    }

    /// In rising order.
    fn rows(self) -> impl Iterator<Item = Range<usize>> {
        let Self { start, region: [width, height, depth], pitches: [row, slice], .. } = self;
        (0..depth)
            .flat_map(move |z| (0..height).map(move |y| start + z * slice + y * row))
            .map(move |at| at..at + width)
    }

    fn overlaps(self, other: Self) -> bool {
        let mut others = other.rows().peekable();
        self.rows().any(|row| {
            while others.next_if(|other| other.end <= row.start).is_some() {}
            others.peek().is_some_and(|other| overlap(&row, other))
        })
    }
}

entry_points! {
    fn clEnqueueReadBufferRect(queue: Handle, buffer: Handle, blocks: cl_bool, origin: Triple, host_origin: Triple, region: Triple, row: usize, slice: usize, host_row: usize, host_slice: usize, host: *mut c_void, count: cl_uint, after: *const Handle, event: *mut Handle) {
        let queue = handle::get::<Queue>(queue)?;
        let (buffer, host) = (Buffer::in_context(buffer, &queue.context)?, HostPointer::non_null(host)?);
        let (from, to) = (Block::new(origin, region, row, slice)?.within(&buffer)?, Block::new(host_origin, region, host_row, host_slice)?);
        buffer.allow_host(true, false)?;
        let action = transfer(from.bytes(), move |memory| from.rows().zip(to.rows()).for_each(|(from, to)| download(&memory[from], host.plus(to.start))));
        Queue::enqueue(&queue, CL_COMMAND_READ_BUFFER_RECT, action, buffer, blocks, Events(count, after, event))
    }

    fn clEnqueueWriteBufferRect(queue: Handle, buffer: Handle, blocks: cl_bool, origin: Triple, host_origin: Triple, region: Triple, row: usize, slice: usize, host_row: usize, host_slice: usize, host: *const c_void, count: cl_uint, after: *const Handle, event: *mut Handle) {
        let queue = handle::get::<Queue>(queue)?;
        let (buffer, host) = (Buffer::in_context(buffer, &queue.context)?, HostPointer::non_null(host)?);
        let (from, to) = (Block::new(host_origin, region, host_row, host_slice)?, Block::new(origin, region, row, slice)?.within(&buffer)?);
        buffer.allow_host(false, true)?;
        let action = transfer(to.bytes(), move |memory| from.rows().zip(to.rows()).for_each(|(from, to)| upload(host.plus(from.start), &mut memory[to])));
        Queue::enqueue(&queue, CL_COMMAND_WRITE_BUFFER_RECT, action, buffer, blocks, Events(count, after, event))
    }

    fn clEnqueueCopyBufferRect(queue: Handle, source: Handle, target: Handle, source_origin: Triple, target_origin: Triple, region: Triple, source_row: usize, source_slice: usize, target_row: usize, target_slice: usize, count: cl_uint, after: *const Handle, event: *mut Handle) {
        let queue = handle::get::<Queue>(queue)?;
        let (source, target) = (Buffer::in_context(source, &queue.context)?, Buffer::in_context(target, &queue.context)?);
        let from = Block::new(source_origin, region, source_row, source_slice)?.within(&source)?;
        let to = Block::new(target_origin, region, target_row, target_slice)?.within(&target)?;
        require(!Arc::ptr_eq(&source, &target) || (0..2).any(|axis| from.pitches[axis] == to.pitches[axis]), CL_INVALID_VALUE)?;
        require(!from.overlaps(to), CL_MEM_COPY_OVERLAP)?;
        let action = transfer(to.bytes(), move |memory| from.rows().zip(to.rows()).for_each(|(from, to)| memory.copy_within(from, to.start)));
        Queue::enqueue(&queue, CL_COMMAND_COPY_BUFFER_RECT, action, [source, target], CL_FALSE, Events(count, after, event))
    }
}
