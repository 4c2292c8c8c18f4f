//! Buffers, and the commands that move their bytes.

use crate::context::Context;
use crate::entry::*;
use crate::handle::{self, Kind, Shared};
use crate::info::Answer;
use crate::platform::MAX_BUFFER_BYTES;
use crate::queue::{Events, Queue, enqueue};
use opencl_sys::*;
use sluice_runtime::{Action, Allocation};
use std::ffi::c_void;
use std::ops::Range;
use std::sync::Arc;

pub struct Buffer {
    pub context: Shared<Context>,
    pub allocation: Arc<Allocation>,
    flags: cl_mem_flags,
    /// The address given with `CL_MEM_USE_HOST_PTR`.
    host: usize,
}

impl Kind for Buffer {
    const INVALID: cl_int = CL_INVALID_MEM_OBJECT;
}

/// A part of a buffer, as a range of device memory.
fn part(queue: &Queue, buffer: Handle, offset: usize, bytes: usize) -> Result<(Range<usize>, Arc<Allocation>)> {
    let buffer = handle::get::<Buffer>(buffer)?;
    require(Arc::ptr_eq(&buffer.context, &queue.context), CL_INVALID_CONTEXT)?;
    require(
        bytes > 0 && offset.checked_add(bytes).is_some_and(|end| end as u64 <= buffer.allocation.bytes),
        CL_INVALID_VALUE,
    )?;
    let start = buffer.allocation.address as usize + offset;
    Ok((start..start + bytes, buffer.allocation.clone()))
}

fn transfer(bytes: usize, action: impl FnOnce(&mut [u8]) + Send + 'static) -> Action {
    Action::Transfer(bytes as u64, Box::new(action))
}

entry_points! {
    fn clCreateBuffer(context: Handle, flags: cl_mem_flags, bytes: usize, host: *mut c_void) -> Handle {
        let context = handle::get::<Context>(context)?;
        let at_most_one = |of: cl_mem_flags| (flags & of).count_ones() <= 1;
        let exclusive = [CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR];
        require(exclusive.into_iter().all(at_most_one), CL_INVALID_VALUE)?;
        require((1..=MAX_BUFFER_BYTES).contains(&(bytes as u64)), CL_INVALID_BUFFER_SIZE)?;
        require(host.is_null() == (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) == 0), CL_INVALID_HOST_PTR)?;
        let allocation = context.device.0.allocate(bytes as u64).ok_or(CL_MEM_OBJECT_ALLOCATION_FAILURE)?;
        if !host.is_null() {
            context.device.0.with_memory(|memory| memory[allocation.address as usize..][..bytes].copy_from_slice(std::slice::from_raw_parts(host.cast(), bytes)));
        }
        let host = if flags & CL_MEM_USE_HOST_PTR != 0 { host as usize } else { 0 };
        Ok(handle::create(Buffer { context, allocation, flags, host }).handle())
    }

    fn clRetainMemObject(buffer: Handle) {
        handle::retain::<Buffer>(buffer)
    }

    fn clReleaseMemObject(buffer: Handle) {
        handle::release::<Buffer>(buffer)
    }

    fn clGetMemObjectInfo(buffer: Handle, name: cl_uint, size: usize, value: *mut c_void, size_out: *mut usize) {
        let (buffer, answer) = (handle::get::<Buffer>(buffer)?, Answer { size, value, size_out });
        match name {
            CL_MEM_TYPE => answer.one(CL_MEM_OBJECT_BUFFER),
            CL_MEM_FLAGS => answer.one(buffer.flags),
            CL_MEM_SIZE => answer.one(buffer.allocation.bytes as usize),
            CL_MEM_HOST_PTR => answer.one(buffer.host),
            CL_MEM_MAP_COUNT => answer.one::<cl_uint>(0),
            CL_MEM_REFERENCE_COUNT => answer.one(buffer.references()),
            CL_MEM_CONTEXT => answer.one(buffer.context.handle()),
            CL_MEM_ASSOCIATED_MEMOBJECT | CL_MEM_OFFSET => answer.one(0usize),
            _ => Err(CL_INVALID_VALUE),
        }
    }

    fn clEnqueueReadBuffer(queue: Handle, buffer: Handle, blocks: cl_bool, offset: usize, bytes: usize, host: *mut c_void, count: cl_uint, after: *const Handle, event: *mut Handle) {
        let (queue, host) = (handle::get::<Queue>(queue)?, host as usize);
        let (range, allocation) = part(&queue, buffer, offset, bytes)?;
        require(host != 0, CL_INVALID_VALUE)?;
        let action = transfer(bytes, move |memory| std::ptr::copy(memory[range].as_ptr(), host as *mut u8, bytes));
        enqueue(&queue, CL_COMMAND_READ_BUFFER, action, vec![allocation], blocks != 0, Events(count, after, event))
    }

    fn clEnqueueWriteBuffer(queue: Handle, buffer: Handle, blocks: cl_bool, offset: usize, bytes: usize, host: *const c_void, count: cl_uint, after: *const Handle, event: *mut Handle) {
        let (queue, host) = (handle::get::<Queue>(queue)?, host as usize);
        let (range, allocation) = part(&queue, buffer, offset, bytes)?;
        require(host != 0, CL_INVALID_VALUE)?;
        let action = transfer(bytes, move |memory| std::ptr::copy(host as *const u8, memory[range].as_mut_ptr(), bytes));
        enqueue(&queue, CL_COMMAND_WRITE_BUFFER, action, vec![allocation], blocks != 0, Events(count, after, event))
    }

    fn clEnqueueCopyBuffer(queue: Handle, from: Handle, to: Handle, from_offset: usize, to_offset: usize, bytes: usize, count: cl_uint, after: *const Handle, event: *mut Handle) {
        let queue = handle::get::<Queue>(queue)?;
        let ((from, source), (to, target)) = (part(&queue, from, from_offset, bytes)?, part(&queue, to, to_offset, bytes)?);
        require(from.end <= to.start || to.end <= from.start, CL_MEM_COPY_OVERLAP)?;
        let action = transfer(bytes, move |memory| memory.copy_within(from, to.start));
        enqueue(&queue, CL_COMMAND_COPY_BUFFER, action, vec![source, target], false, Events(count, after, event))
    }

    fn clEnqueueFillBuffer(queue: Handle, buffer: Handle, pattern: *const u8, period: usize, offset: usize, bytes: usize, count: cl_uint, after: *const Handle, event: *mut Handle) {
        let queue = handle::get::<Queue>(queue)?;
        let (range, allocation) = part(&queue, buffer, offset, bytes)?;
        require(period.is_power_of_two() && period <= 128 && (offset | bytes).is_multiple_of(period), CL_INVALID_VALUE)?;
        let pattern = list(pattern, period, CL_INVALID_VALUE)?.to_vec();
        let action = transfer(bytes, move |memory| memory[range].chunks_exact_mut(period).for_each(|chunk| chunk.copy_from_slice(&pattern)));
        enqueue(&queue, CL_COMMAND_FILL_BUFFER, action, vec![allocation], false, Events(count, after, event))
    }
}
