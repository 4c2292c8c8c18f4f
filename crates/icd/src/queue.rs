//! Command queues, which run in order.

use crate::context::{Context, properties};
use crate::entry::*;
use crate::event::Event;
use crate::handle::{self, Kind, Shared, lock};
use crate::info::Answer;
use crate::platform::Device;
use opencl_sys::*;
use sluice_runtime::{Action, Allocation};
use std::ffi::c_void;
use std::sync::{Arc, Mutex};

pub struct Queue {
    pub context: Shared<Context>,
    pub properties: cl_bitfield,
    latest: Mutex<Option<Arc<sluice_runtime::Event>>>,
}

impl Kind for Queue {
    const INVALID: cl_int = CL_INVALID_COMMAND_QUEUE;
}

/// The last three parameters of every `clEnqueue...` call.
pub struct Events(pub cl_uint, pub *const Handle, pub *mut Handle);

pub unsafe fn enqueue(
    queue: &Shared<Queue>,
    kind: cl_command_type,
    action: Action,
    buffers: Vec<Arc<Allocation>>,
    blocks: bool,
    events: Events,
) -> Result {
    let mut after = Vec::new();
    for &event in list(events.1, events.0, CL_INVALID_EVENT_WAIT_LIST)? {
        let event = handle::get::<Event>(event).map_err(|_| CL_INVALID_EVENT_WAIT_LIST)?;
        require(Arc::ptr_eq(&event.queue.context, &queue.context), CL_INVALID_CONTEXT)?;
        after.push(event.progress.clone());
    }
    let progress = {
        let mut latest = lock(&queue.latest);
        after.extend(latest.take());
        latest.insert(queue.context.device.0.submit(queue.handle() as usize, action, after, buffers)).clone()
    };
    if !events.2.is_null() {
        put(events.2, handle::create(Event { queue: queue.clone(), kind, progress: progress.clone() }).handle());
    }
    require(!blocks || queue.wait(&progress), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
}

impl Queue {
    /// Once the host has been told of a failure, later commands may run.
    pub fn wait(&self, event: &Arc<sluice_runtime::Event>) -> bool {
        let succeeded = self.context.device.0.wait(event);
        lock(&self.latest).take_if(|latest| latest.has_ended());
        succeeded
    }

    fn finish(&self) -> Result {
        let latest = lock(&self.latest).clone();
        require(latest.is_none_or(|event| self.wait(&event)), CL_OUT_OF_RESOURCES)
    }
}

pub fn nothing() -> Action {
    Action::Transfer(0, Box::new(|_| {}))
}

fn create(context: Handle, device: Handle, properties: cl_bitfield) -> Result<Handle> {
    let context = handle::get::<Context>(context)?;
    handle::get::<Device>(device)?;
    require(properties & !(CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0, CL_INVALID_VALUE)?;
    Ok(handle::create(Queue { context, properties, latest: Mutex::default() }).handle())
}

entry_points! {
    fn clCreateCommandQueue(context: Handle, device: Handle, properties: cl_bitfield) -> Handle {
        create(context, device, properties)
    }

    fn clCreateCommandQueueWithProperties(context: Handle, device: Handle, list: *const cl_bitfield) -> Handle {
        match properties(list)[..] {
            [] | [0] => create(context, device, 0),
            [name, properties, 0] if name == cl_bitfield::from(CL_QUEUE_PROPERTIES) => create(context, device, properties),
            _ => Err(CL_INVALID_VALUE),
        }
    }

    fn clRetainCommandQueue(queue: Handle) {
        handle::retain::<Queue>(queue)
    }

    fn clReleaseCommandQueue(queue: Handle) {
        handle::release::<Queue>(queue)
    }

    fn clGetCommandQueueInfo(queue: Handle, name: cl_uint, size: usize, value: *mut c_void, size_out: *mut usize) {
        let (queue, answer) = (handle::get::<Queue>(queue)?, Answer { size, value, size_out });
        match name {
            CL_QUEUE_CONTEXT => answer.one(queue.context.handle()),
            CL_QUEUE_DEVICE => answer.one(queue.context.device.handle()),
            CL_QUEUE_REFERENCE_COUNT => answer.one(queue.references()),
            CL_QUEUE_PROPERTIES => answer.one(queue.properties),
            _ => Err(CL_INVALID_VALUE),
        }
    }

    fn clFlush(queue: Handle) {
        handle::get::<Queue>(queue).map(drop)
    }

    fn clFinish(queue: Handle) {
        handle::get::<Queue>(queue)?.finish()
    }

    fn clEnqueueMarkerWithWaitList(queue: Handle, count: cl_uint, after: *const Handle, event: *mut Handle) {
        enqueue(&handle::get(queue)?, CL_COMMAND_MARKER, nothing(), Vec::new(), false, Events(count, after, event))
    }

    fn clEnqueueBarrierWithWaitList(queue: Handle, count: cl_uint, after: *const Handle, event: *mut Handle) {
        enqueue(&handle::get(queue)?, CL_COMMAND_BARRIER, nothing(), Vec::new(), false, Events(count, after, event))
    }
}
