//! Command queues, in order and out of order.

use crate::context::{Context, properties};
use crate::entry::*;
use crate::event::Event;
use crate::handle::{self, Kind, Shared};
use crate::info::Answer;
use crate::platform::Device;
use opencl_sys::*;
use sluice_runtime::{Action, Event as Progress, Status, lock};
use std::ffi::c_void;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

pub const PROPERTIES: cl_bitfield = CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

pub struct Queue {
    pub context: Shared<Context>,
    properties: AtomicU64,
    tail: Mutex<Tail>,
}

/// The commands that nothing in the queue waits for yet. In an in-order queue, every command is a barrier.
#[derive(Default)]
struct Tail {
    barrier: Option<Arc<Progress>>,
    since: Vec<Arc<Progress>>,
}

impl Kind for Queue {
    const INVALID: cl_int = CL_INVALID_COMMAND_QUEUE;
}

/// The last three parameters of every `clEnqueue...` call.
pub struct Events(pub cl_uint, pub *const Handle, pub *mut Handle);

impl Events {
    pub unsafe fn wait_list(&self, queue: &Queue) -> Result<Vec<Arc<Progress>>> {
        let events = list(self.1, self.0, CL_INVALID_EVENT_WAIT_LIST).and_then(handle::get_all::<Event>);
        let events = events.or(Err(CL_INVALID_EVENT_WAIT_LIST))?;
        require(events.iter().all(|event| Arc::ptr_eq(&event.context, &queue.context)), CL_INVALID_CONTEXT)?;
        Ok(events.iter().map(|event| event.progress.clone()).collect())
    }
}

impl Queue {
    pub fn has(&self, property: cl_bitfield) -> bool {
        self.properties.load(Relaxed) & property != 0
    }

    /// `held` is kept until the command has ended.
    pub unsafe fn submit(
        queue: &Shared<Self>,
        kind: cl_command_type,
        action: Action,
        held: impl Send + 'static,
        events: Events,
    ) -> Result<Arc<Progress>> {
        let (mut after, in_order) = (events.wait_list(queue)?, !queue.has(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
        let waits_for_all = in_order || after.is_empty() && [CL_COMMAND_MARKER, CL_COMMAND_BARRIER].contains(&kind);
        let progress = queue.context.runtime().event();
        {
            let Tail { barrier, since } = &mut *lock(&queue.tail);
            after.extend(barrier.clone());
            if waits_for_all {
                after.append(since);
            } else if since.len() == since.capacity() {
                since.retain(|event| event.status() != Status::Complete);
                since.reserve(since.len());
            }
            match in_order || kind == CL_COMMAND_BARRIER {
                true => *barrier = Some(progress.clone()),
                false => since.push(progress.clone()),
            }
        }
        // No lock is held here: the command may end at once, and the host's destructor for a buffer may enqueue.
        queue.context.runtime().submit(progress.clone(), action, &after, Box::new(held));
        if !events.2.is_null() {
            put(events.2, Event::create(queue.context.clone(), Some(queue.clone()), kind, progress.clone()));
        }
        Ok(progress)
    }

    pub unsafe fn enqueue(
        queue: &Shared<Self>,
        kind: cl_command_type,
        action: Action,
        held: impl Send + 'static,
        blocks: cl_bool,
        events: Events,
    ) -> Result {
        let progress = Self::submit(queue, kind, action, held, events)?;
        require(blocks == CL_FALSE || queue.wait(&progress), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    }

    /// A failure cancels the commands behind it. Once the host has been told of it, new ones may run.
    pub fn wait(&self, event: &Progress) -> bool {
        let succeeded = self.context.wait(event);
        if !succeeded {
            self.forget_ended();
        }
        succeeded
    }

    pub fn forget_ended(&self) {
        let Tail { barrier, since } = &mut *lock(&self.tail);
        barrier.take_if(|event| event.has_ended());
        since.retain(|event| !event.has_ended());
    }

    fn finish(&self) -> Result {
        let pending: Vec<_> = {
            let tail = lock(&self.tail);
            tail.barrier.iter().chain(&tail.since).cloned().collect()
        };
        let failures = pending.iter().filter(|event| !self.context.wait(event)).count();
        self.forget_ended();
        require(failures == 0, CL_OUT_OF_RESOURCES)
    }
}

fn create(context: Handle, device: Handle, properties: cl_bitfield) -> Result<Handle> {
    let context = handle::get::<Context>(context)?;
    handle::get::<Device>(device)?;
    require(properties & !PROPERTIES == 0, CL_INVALID_VALUE)?;
    Ok(handle::create(Queue { context, properties: properties.into(), tail: Mutex::default() }).handle())
}

unsafe fn synchronize(queue: Handle, kind: cl_command_type, events: Events) -> Result {
    Queue::submit(&handle::get(queue)?, kind, Action::nothing(), (), events).map(drop)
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

    fn clSetCommandQueueProperty(queue: Handle, properties: cl_bitfield, enable: cl_bool, old: *mut cl_bitfield) {
        let queue = handle::get::<Queue>(queue)?;
        require(properties & !PROPERTIES == 0, CL_INVALID_VALUE)?;
        put(old, if enable == CL_FALSE { queue.properties.fetch_and(!properties, Relaxed) } else { queue.properties.fetch_or(properties, Relaxed) });
        Ok(())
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
            CL_QUEUE_PROPERTIES => answer.one(queue.properties.load(Relaxed)),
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
        synchronize(queue, CL_COMMAND_MARKER, Events(count, after, event))
    }

    fn clEnqueueBarrierWithWaitList(queue: Handle, count: cl_uint, after: *const Handle, event: *mut Handle) {
        synchronize(queue, CL_COMMAND_BARRIER, Events(count, after, event))
    }

    fn clEnqueueMarker(queue: Handle, event: *mut Handle) {
        require(!event.is_null(), CL_INVALID_VALUE)?;
        synchronize(queue, CL_COMMAND_MARKER, Events(0, std::ptr::null(), event))
    }

    fn clEnqueueBarrier(queue: Handle) {
        synchronize(queue, CL_COMMAND_BARRIER, Events(0, std::ptr::null(), std::ptr::null_mut()))
    }

    fn clEnqueueWaitForEvents(queue: Handle, count: cl_uint, events: *const Handle) {
        require(count > 0, CL_INVALID_VALUE)?;
        handle::get_all::<Event>(list(events, count, CL_INVALID_VALUE)?)?;
        synchronize(queue, CL_COMMAND_BARRIER, Events(count, events, std::ptr::null_mut()))
    }
}
