//! The commands that move, fill and map a buffer's bytes.

use crate::buffer::{Buffer, Mapping};
use crate::entry::*;
use crate::handle;
use crate::queue::{Events, Queue};
use opencl_sys::*;
use sluice_runtime::{Action, lock};
use std::ffi::c_void;
use std::ops::Range;

/// The host's side may be mapped device memory, so the two may overlap.
pub unsafe fn upload(from: HostPointer, to: &mut [u8]) {
    std::ptr::copy(from.get(), to.as_mut_ptr(), to.len());
}

pub unsafe fn download(from: &[u8], to: HostPointer) {
    std::ptr::copy(from.as_ptr(), to.get(), from.len());
}

pub fn transfer(bytes: usize, action: impl FnOnce(&mut [u8]) + Send + 'static) -> Action {
    Action::Transfer(bytes as u64, Box::new(action))
}

unsafe fn read(from: Range<usize>, to: HostPointer) -> Action {
    transfer(from.len(), move |memory| download(&memory[from], to))
}

unsafe fn write(from: HostPointer, to: Range<usize>) -> Action {
    transfer(to.len(), move |memory| upload(from, &mut memory[to]))
}

pub fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

/// A copy of the pattern with which `bytes` from `start` are to be filled.
pub unsafe fn fill_pattern(pattern: *const u8, period: usize, start: usize, bytes: usize) -> Result<Vec<u8>> {
    require(period.is_power_of_two() && period <= 128 && (start | bytes).is_multiple_of(period), CL_INVALID_VALUE)?;
    Ok(list(pattern, period, CL_INVALID_VALUE)?.to_vec())
}

pub fn fill(bytes: &mut [u8], pattern: &[u8]) {
    bytes.chunks_exact_mut(pattern.len()).for_each(|chunk| chunk.copy_from_slice(pattern));
}

/// Whether a mapping with these flags is read, and whether it is written.
pub fn map_access(flags: cl_map_flags) -> Result<(bool, bool)> {
    let is_valid = flags == CL_MAP_WRITE_INVALIDATE_REGION || flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0;
    require(is_valid, CL_INVALID_VALUE).map(|()| (flags & CL_MAP_READ != 0, flags != CL_MAP_READ))
}

entry_points! {
    fn clEnqueueReadBuffer(queue: Handle, buffer: Handle, blocks: cl_bool, offset: usize, bytes: usize, host: *mut c_void, count: cl_uint, after: *const Handle, event: *mut Handle) {
        let queue = handle::get::<Queue>(queue)?;
        let buffer = Buffer::in_context(buffer, &queue.context)?;
        let action = read(buffer.part(offset, bytes)?, HostPointer::non_null(host)?);
        buffer.allow_host(true, false)?;
        Queue::enqueue(&queue, CL_COMMAND_READ_BUFFER, action, buffer, blocks, Events(count, after, event))
    }

    fn clEnqueueWriteBuffer(queue: Handle, buffer: Handle, blocks: cl_bool, offset: usize, bytes: usize, host: *const c_void, count: cl_uint, after: *const Handle, event: *mut Handle) {
        let queue = handle::get::<Queue>(queue)?;
        let buffer = Buffer::in_context(buffer, &queue.context)?;
        let action = write(HostPointer::non_null(host)?, buffer.part(offset, bytes)?);
        buffer.allow_host(false, true)?;
        Queue::enqueue(&queue, CL_COMMAND_WRITE_BUFFER, action, buffer, blocks, Events(count, after, event))
    }

    fn clEnqueueCopyBuffer(queue: Handle, source: Handle, target: Handle, from: usize, to: usize, bytes: usize, count: cl_uint, after: *const Handle, event: *mut Handle) {
        let queue = handle::get::<Queue>(queue)?;
        let (source, target) = (Buffer::in_context(source, &queue.context)?, Buffer::in_context(target, &queue.context)?);
        let (from, to) = (source.part(from, bytes)?, target.part(to, bytes)?);
        require(!overlap(&from, &to), CL_MEM_COPY_OVERLAP)?;
        let action = transfer(bytes, move |memory| memory.copy_within(from, to.start));
        Queue::enqueue(&queue, CL_COMMAND_COPY_BUFFER, action, [source, target], CL_FALSE, Events(count, after, event))
    }

    fn clEnqueueFillBuffer(queue: Handle, buffer: Handle, pattern: *const u8, period: usize, offset: usize, bytes: usize, count: cl_uint, after: *const Handle, event: *mut Handle) {
        let queue = handle::get::<Queue>(queue)?;
        let buffer = Buffer::in_context(buffer, &queue.context)?;
        let (range, pattern) = (buffer.part(offset, bytes)?, fill_pattern(pattern, period, offset, bytes)?);
        let action = transfer(bytes, move |memory| fill(&mut memory[range], &pattern));
        Queue::enqueue(&queue, CL_COMMAND_FILL_BUFFER, action, buffer, CL_FALSE, Events(count, after, event))
    }

    fn clEnqueueMapBuffer(queue: Handle, buffer: Handle, blocks: cl_bool, flags: cl_map_flags, offset: usize, bytes: usize, count: cl_uint, after: *const Handle, event: *mut Handle) -> Handle {
        let queue = handle::get::<Queue>(queue)?;
        let buffer = Buffer::in_context(buffer, &queue.context)?;
        let (range, (is_read, is_written)) = (buffer.part(offset, bytes)?, map_access(flags)?);
        buffer.allow_host(is_read, is_written)?;
        // Device memory is in this process, so a buffer that has no memory of the host's is mapped in place.
        let (pointer, action) = match buffer.host.map(|host| host.plus(offset)) {
            Some(host) if flags == CL_MAP_WRITE_INVALIDATE_REGION => (host, Action::nothing()),
            Some(host) => (host, read(range.clone(), host)),
            None => (queue.context.runtime().with_memory(|memory| HostPointer::new(memory[range.clone()].as_mut_ptr())), transfer(bytes, |_| {})),
        };
        Queue::enqueue(&queue, CL_COMMAND_MAP_BUFFER, action, buffer.clone(), blocks, Events(count, after, event))?;
        lock(&buffer.mappings).push(Mapping { pointer, range, is_written });
        Ok(pointer.get())
    }

    fn clEnqueueUnmapMemObject(queue: Handle, buffer: Handle, pointer: *mut c_void, count: cl_uint, after: *const Handle, event: *mut Handle) {
        let (queue, events) = (handle::get::<Queue>(queue)?, Events(count, after, event));
        let buffer = Buffer::in_context(buffer, &queue.context)?;
        events.wait_list(&queue)?;
        let mapping = lock(&buffer.mappings).extract_if(.., |mapping| mapping.pointer.get() == pointer).next();
        let action = match mapping.ok_or(CL_INVALID_VALUE)? {
            Mapping { is_written: false, .. } => Action::nothing(),
            Mapping { pointer, range, .. } if buffer.host.is_some() => write(pointer, range),
            Mapping { range, .. } => transfer(range.len(), |_| {}),
        };
        Queue::enqueue(&queue, CL_COMMAND_UNMAP_MEM_OBJECT, action, buffer, CL_FALSE, events)
    }

    fn clEnqueueMigrateMemObjects(queue: Handle, total: cl_uint, buffers: *const Handle, flags: cl_bitfield, count: cl_uint, after: *const Handle, event: *mut Handle) {
        let queue = handle::get::<Queue>(queue)?;
        require(total > 0 && flags & !(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) == 0, CL_INVALID_VALUE)?;
        let buffers = list(buffers, total, CL_INVALID_VALUE)?.iter().map(|&buffer| Buffer::in_context(buffer, &queue.context)).collect::<Result<Vec<_>>>()?;
        let returning = buffers.iter().filter(|_| flags == CL_MIGRATE_MEM_OBJECT_HOST);
        let copies: Vec<_> = returning.filter_map(|buffer| Some((buffer.range.clone(), buffer.host?))).collect();
        let bytes = copies.iter().map(|(range, _)| range.len()).sum();
        let action = transfer(bytes, move |memory| copies.into_iter().for_each(|(range, host)| download(&memory[range], host)));
        Queue::enqueue(&queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, action, buffers, CL_FALSE, Events(count, after, event))
    }
}
