//! Coarse-grained shared virtual memory. Device memory is in the host's process, so a pointer into it serves both.

use crate::buffer::max_bytes;
use crate::context::Context;
use crate::entry::*;
use crate::handle;
use crate::queue::{Events, Queue};
use crate::transfer::{fill, fill_pattern, map_access, overlap, transfer};
use opencl_sys::*;
use sluice_runtime::{Action, Allocation, Status, lock};
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::{Arc, Mutex};

/// Each live allocation, by the address that the host knows it by.
static ALLOCATIONS: Mutex<BTreeMap<usize, Arc<Allocation>>> = Mutex::new(BTreeMap::new());
const MAX_ALIGNMENT: cl_uint = 1024;

type Free = Option<unsafe extern "C" fn(Handle, cl_uint, *mut *mut c_void, *mut c_void)>;

/// The allocation that a pointer points into, and how far.
pub fn find(pointer: *const c_void) -> Option<(Arc<Allocation>, u64)> {
    let allocations = lock(&ALLOCATIONS);
    let (start, allocation) = allocations.range(..=pointer.addr()).next_back()?;
    let offset = (pointer.addr() - start) as u64;
    (offset < allocation.bytes).then(|| (allocation.clone(), offset))
}

/// The allocation that holds all these bytes.
fn holding(pointer: *const c_void, bytes: usize) -> Result<Arc<Allocation>> {
    let found = find(pointer).filter(|(allocation, offset)| (1..=allocation.bytes - offset).contains(&(bytes as u64)));
    found.map(|(allocation, _)| allocation).ok_or(CL_INVALID_VALUE)
}

pub fn free(pointer: *mut c_void) {
    lock(&ALLOCATIONS).remove(&pointer.addr());
}

pub fn allocate(context: Handle, bytes: usize, alignment: cl_uint, bank: Option<u32>) -> Result<Handle> {
    let context = handle::get::<Context>(context)?;
    require(alignment == 0 || alignment.is_power_of_two() && alignment <= MAX_ALIGNMENT, CL_INVALID_VALUE)?;
    require((1..=max_bytes(context.runtime())).contains(&(bytes as u64)), CL_INVALID_BUFFER_SIZE)?;
    let allocation = context.runtime().allocate(bytes as u64, bank).ok_or(CL_OUT_OF_RESOURCES)?;
    let pointer = context.runtime().with_memory(|memory| memory[allocation.address as usize..].as_mut_ptr());
    lock(&ALLOCATIONS).insert(pointer.addr(), allocation);
    Ok(pointer.cast())
}

pub unsafe extern "C" fn clSVMAlloc(context: Handle, flags: cl_bitfield, bytes: usize, alignment: cl_uint) -> Handle {
    let is_coarse = require(flags & (CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS) == 0, CL_INVALID_VALUE);
    is_coarse
        .and_then(|()| guarded(|| allocate(context, bytes, alignment, crate::buffer::bank_of(flags))))
        .unwrap_or(std::ptr::null_mut())
}

pub unsafe extern "C" fn clSVMFree(_context: Handle, pointer: *mut c_void) {
    free(pointer);
}

entry_points! {
    fn clEnqueueSVMFree(queue: Handle, total: cl_uint, pointers: *const *mut c_void, callback: Free, user_data: *mut c_void, count: cl_uint, after: *const Handle, event: *mut Handle) {
        let queue = handle::get::<Queue>(queue)?;
        let pointers: Vec<_> = list(pointers, total, CL_INVALID_VALUE)?.iter().map(|&pointer| HostPointer::new(pointer)).collect();
        let progress = Queue::submit(&queue, CL_COMMAND_SVM_FREE, Action::nothing(), (), Events(count, after, event))?;
        let (owner, user_data) = (queue.clone(), HostPointer::new(user_data));
        let release = move |_| {
            let mut pointers: Vec<_> = pointers.into_iter().map(HostPointer::get).collect();
            match callback {
                Some(callback) => callback(owner.handle(), total, pointers.as_mut_ptr(), user_data.get()),
                None => pointers.into_iter().for_each(free),
            }
        };
        queue.context.runtime().call_at(&progress, Status::Complete, Box::new(release)).or(Err(CL_OUT_OF_HOST_MEMORY))
    }

    fn clEnqueueSVMMemcpy(queue: Handle, blocks: cl_bool, to: *mut c_void, from: *const c_void, bytes: usize, count: cl_uint, after: *const Handle, event: *mut Handle) {
        let queue = handle::get::<Queue>(queue)?;
        let held = [from, to].map(|pointer| find(pointer).map(|_| holding(pointer, bytes.max(1))).transpose());
        let held = held.into_iter().collect::<Result<Vec<_>>>()?;
        let [source, target] = [from, to].map(|pointer| pointer.addr()..pointer.addr().saturating_add(bytes));
        let (from, to) = (HostPointer::non_null(from)?, HostPointer::non_null(to)?);
        require(!overlap(&source, &target), CL_MEM_COPY_OVERLAP)?;
        let action = transfer(bytes, move |_| std::ptr::copy::<u8>(from.get(), to.get(), bytes));
        Queue::enqueue(&queue, CL_COMMAND_SVM_MEMCPY, action, held, blocks, Events(count, after, event))
    }

    fn clEnqueueSVMMemFill(queue: Handle, pointer: *mut c_void, pattern: *const u8, period: usize, bytes: usize, count: cl_uint, after: *const Handle, event: *mut Handle) {
        let queue = handle::get::<Queue>(queue)?;
        let (held, pattern) = (holding(pointer, bytes)?, fill_pattern(pattern, period, pointer.addr(), bytes)?);
        let pointer = HostPointer::new(pointer);
        let action = transfer(bytes, move |_| fill(std::slice::from_raw_parts_mut(pointer.get(), bytes), &pattern));
        Queue::enqueue(&queue, CL_COMMAND_SVM_MEMFILL, action, held, CL_FALSE, Events(count, after, event))
    }

    fn clEnqueueSVMMap(queue: Handle, blocks: cl_bool, flags: cl_map_flags, pointer: *mut c_void, bytes: usize, count: cl_uint, after: *const Handle, event: *mut Handle) {
        let (queue, _) = (handle::get::<Queue>(queue)?, map_access(flags)?);
        Queue::enqueue(&queue, CL_COMMAND_SVM_MAP, Action::nothing(), holding(pointer, bytes)?, blocks, Events(count, after, event))
    }

    fn clEnqueueSVMUnmap(queue: Handle, pointer: *mut c_void, count: cl_uint, after: *const Handle, event: *mut Handle) {
        let queue = handle::get::<Queue>(queue)?;
        Queue::enqueue(&queue, CL_COMMAND_SVM_UNMAP, Action::nothing(), holding(pointer, 1)?, CL_FALSE, Events(count, after, event))
    }
}
