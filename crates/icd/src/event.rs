//! Events and their callbacks.

use crate::context::Context;
use crate::entry::*;
use crate::handle::{self, Kind, Shared};
use crate::info::Answer;
use crate::process::with_enough_stack;
use crate::queue::Queue;
use opencl_sys::*;
use sluice_runtime::{Event as Progress, Status};
use std::ffi::c_void;
use std::sync::{Arc, OnceLock};

pub struct Event {
    pub context: Shared<Context>,
    pub progress: Arc<Progress>,
    /// `None` for a user event.
    queue: Option<Shared<Queue>>,
    kind: cl_command_type,
    /// What the host has set a user event to.
    signal: OnceLock<cl_int>,
}

impl Kind for Event {
    const INVALID: cl_int = CL_INVALID_EVENT;
}

impl Event {
    pub fn create(
        context: Shared<Context>,
        queue: Option<Shared<Queue>>,
        kind: cl_command_type,
        progress: Arc<Progress>,
    ) -> Handle {
        handle::create(Self { context, progress, queue, kind, signal: OnceLock::new() }).handle()
    }

    fn code(&self, status: Status) -> cl_int {
        match status {
            Status::Queued => CL_SUBMITTED,
            Status::Running => CL_RUNNING,
            Status::Complete => CL_COMPLETE,
            Status::Failed => self.signal.get().copied().unwrap_or(CL_OUT_OF_RESOURCES),
            Status::Cancelled => CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
        }
    }

    fn poll(&self) -> cl_int {
        if !self.progress.has_ended() {
            with_enough_stack(|| self.context.runtime().poll());
        }
        let code = self.code(self.progress.status());
        self.queue.iter().filter(|_| code < 0).for_each(|queue| queue.forget_ended());
        code
    }

    fn wait(&self) -> bool {
        self.queue.as_ref().map_or_else(|| self.context.wait(&self.progress), |queue| queue.wait(&self.progress))
    }
}

entry_points! {
    fn clCreateUserEvent(context: Handle) -> Handle {
        let context = handle::get::<Context>(context)?;
        Ok(Event::create(context.clone(), None, CL_COMMAND_USER, context.runtime().event()))
    }

    fn clSetUserEventStatus(event: Handle, status: cl_int) {
        let event = handle::get::<Event>(event)?;
        require(event.queue.is_none(), CL_INVALID_EVENT)?;
        require(status <= CL_COMPLETE, CL_INVALID_VALUE)?;
        event.signal.set(status).or(Err(CL_INVALID_OPERATION))?;
        event.context.runtime().signal(&event.progress, status == CL_COMPLETE);
        Ok(())
    }

    fn clSetEventCallback(event: Handle, trigger: cl_int, notify: Option<unsafe extern "C" fn(Handle, cl_int, *mut c_void)>, user_data: *mut c_void) {
        let (event, notify) = (handle::get::<Event>(event)?, notify.ok_or(CL_INVALID_VALUE)?);
        let wanted = [Status::Queued, Status::Running, Status::Complete].into_iter().find(|&status| event.code(status) == trigger);
        let (subject, user_data) = (event.clone(), HostPointer::new(user_data));
        let call = move |status| notify(subject.handle(), if status > Status::Complete { subject.code(status) } else { trigger }, user_data.get());
        event.context.runtime().call_at(&event.progress, wanted.ok_or(CL_INVALID_VALUE)?, Box::new(call)).or(Err(CL_OUT_OF_HOST_MEMORY))
    }

    fn clRetainEvent(event: Handle) {
        handle::retain::<Event>(event)
    }

    fn clReleaseEvent(event: Handle) {
        handle::release::<Event>(event)
    }

    fn clWaitForEvents(count: cl_uint, events: *const Handle) {
        require(count > 0, CL_INVALID_VALUE)?;
        let events = handle::get_all::<Event>(list(events, count, CL_INVALID_VALUE)?)?;
        require(events.iter().all(|event| Arc::ptr_eq(&event.context, &events[0].context)), CL_INVALID_CONTEXT)?;
        require(events.iter().filter(|event| !event.wait()).count() == 0, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    }

    fn clGetEventInfo(event: Handle, name: cl_uint, size: usize, value: *mut c_void, size_out: *mut usize) {
        let (event, answer) = (handle::get::<Event>(event)?, Answer { size, value, size_out });
        match name {
            CL_EVENT_COMMAND_QUEUE => answer.one(event.queue.as_ref().map_or(std::ptr::null_mut(), |queue| queue.handle())),
            CL_EVENT_CONTEXT => answer.one(event.context.handle()),
            CL_EVENT_COMMAND_TYPE => answer.one(event.kind),
            CL_EVENT_REFERENCE_COUNT => answer.one(event.references()),
            CL_EVENT_COMMAND_EXECUTION_STATUS => answer.one(event.poll()),
            _ => Err(CL_INVALID_VALUE),
        }
    }

    fn clGetEventProfilingInfo(event: Handle, name: cl_uint, size: usize, value: *mut c_void, size_out: *mut usize) {
        let event = handle::get::<Event>(event)?;
        let is_profiled = event.queue.as_ref().is_some_and(|queue| queue.has(CL_QUEUE_PROFILING_ENABLE));
        require(is_profiled && event.poll() == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE)?;
        let times = event.progress.times();
        Answer { size, value, size_out }.one(match name {
            CL_PROFILING_COMMAND_QUEUED | CL_PROFILING_COMMAND_SUBMIT => times.queued,
            CL_PROFILING_COMMAND_START => times.start,
            CL_PROFILING_COMMAND_END => times.end,
            _ => return Err(CL_INVALID_VALUE),
        })
    }

    // The vendor's hosts call this to have counters sampled. Sluice's cover every cycle, so there is nothing to sample.
    fn clGetProfileInfoIntelFPGA(event: Handle) {
        handle::get::<Event>(event).map(drop)
    }
}
