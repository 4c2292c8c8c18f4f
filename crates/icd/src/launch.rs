//! Launches of a kernel.

use crate::entry::*;
use crate::handle::{self, Shared};
use crate::kernel::Kernel;
use crate::queue::{Events, Queue};
use opencl_sys::*;
use sluice_ir::{Launch, MAX_GROUP_SIZE, NdRange};
use sluice_runtime::{Action, Job};
use std::sync::Arc;

/// The most work-items in a group where neither the host nor the kernel gives its size.
const DEFAULT_GROUP_SIZE: u32 = 256;

unsafe fn range(
    kernel: &Kernel,
    dimensions: cl_uint,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
) -> Result<NdRange> {
    require((1..=3).contains(&dimensions), CL_INVALID_WORK_DIMENSION)?;
    let read = |sizes: *const usize, unused: u32, error: cl_int| -> Result<Option<[u32; 3]>> {
        let size = |axis: u32| {
            if axis < dimensions { u32::try_from(*sizes.add(axis as usize)).or(Err(error)) } else { Ok(unused) }
        };
        (!sizes.is_null()).then(|| Ok([size(0)?, size(1)?, size(2)?])).transpose()
    };
    let items = |sizes: [u32; 3]| {
        sizes.iter().try_fold(1u32, |product, &size| product.checked_mul(size)).filter(|&items| items > 0)
    };
    let global = read(global, 1, CL_INVALID_GLOBAL_WORK_SIZE)?
        .filter(|&sizes| items(sizes).is_some())
        .ok_or(CL_INVALID_GLOBAL_WORK_SIZE)?;
    let offset = read(offset, 0, CL_INVALID_GLOBAL_OFFSET)?.unwrap_or_default();
    require((0..3).all(|axis| offset[axis].checked_add(global[axis] - 1).is_some()), CL_INVALID_GLOBAL_OFFSET)?;
    let (required, most) = (kernel.signature.required_group_size, kernel.max_group_size());
    let chosen =
        || [(1..=DEFAULT_GROUP_SIZE.min(most).min(global[0])).rfind(|size| global[0] % size == 0).unwrap_or(1), 1, 1];
    let local = read(local, 1, CL_INVALID_WORK_ITEM_SIZE)?.or(required).unwrap_or_else(chosen);
    if required.is_none() && most < MAX_GROUP_SIZE && items(local).is_some_and(|items| items > most) {
        // The limit may be one that the source never states.
        eprintln!(
            "sluice: kernel `{}` is built for groups of at most {most} work-items, and is given {local:?}\n  \
             fix: declare a larger `max_work_group_size` or a `reqd_work_group_size`",
            kernel.signature.name
        );
    }
    let fits = items(local).is_some_and(|items| items <= most) && (0..3).all(|axis| global[axis] % local[axis] == 0);
    require(fits && required.is_none_or(|required| required == local), CL_INVALID_WORK_GROUP_SIZE)?;
    Ok(NdRange { dimensions, offset, global, local })
}

unsafe fn launch(
    queue: &Shared<Queue>,
    kernel: &Kernel,
    kind: cl_command_type,
    range: NdRange,
    events: Events,
) -> Result {
    require(Arc::ptr_eq(&queue.context, &kernel.program.context), CL_INVALID_CONTEXT)?;
    let (bound, executable) = (kernel.bound()?, kernel.program.executable()?);
    let allocations: Vec<_> = bound.iter().filter_map(|bound| bound.allocation.clone()).collect();
    let capacity = executable.board.memory.bytes();
    require(allocations.iter().all(|part| part.address + part.bytes <= capacity), CL_MEM_OBJECT_ALLOCATION_FAILURE)?;
    let buffers: Vec<_> = bound.iter().filter_map(|bound| bound.buffer.upgrade()).collect();
    buffers.iter().for_each(|buffer| buffer.prepare());
    let launch = Launch { arguments: bound.into_iter().map(|bound| bound.argument).collect(), range };
    let action = Action::Launch(Job { executable, kernel: kernel.index, launch });
    Queue::submit(queue, kind, action, (allocations, buffers), events).map(drop)
}

entry_points! {
    fn clEnqueueNDRangeKernel(queue: Handle, kernel: Handle, dimensions: cl_uint, offset: *const usize, global: *const usize, local: *const usize, count: cl_uint, after: *const Handle, event: *mut Handle) {
        let (queue, kernel) = (handle::get::<Queue>(queue)?, handle::get::<Kernel>(kernel)?);
        launch(&queue, &kernel, CL_COMMAND_NDRANGE_KERNEL, range(&kernel, dimensions, offset, global, local)?, Events(count, after, event))
    }

    fn clEnqueueTask(queue: Handle, kernel: Handle, count: cl_uint, after: *const Handle, event: *mut Handle) {
        let (queue, kernel) = (handle::get::<Queue>(queue)?, handle::get::<Kernel>(kernel)?);
        launch(&queue, &kernel, CL_COMMAND_TASK, range(&kernel, 1, std::ptr::null(), &1, &1)?, Events(count, after, event))
    }
}
