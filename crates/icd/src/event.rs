//! Events.

use crate::entry::*;
use crate::handle::{self, Kind, Shared};
use crate::info::Answer;
use crate::queue::Queue;
use opencl_sys::*;
use sluice_runtime::Status;
use std::ffi::c_void;
use std::sync::Arc;

pub struct Event {
    pub queue: Shared<Queue>,
    pub kind: cl_command_type,
    pub progress: Arc<sluice_runtime::Event>,
}

impl Kind for Event {
    const INVALID: cl_int = CL_INVALID_EVENT;
}

impl Event {
    fn poll(&self) -> cl_int {
        if !self.progress.has_ended() {
            self.queue.context.device.0.poll();
        }
        match self.progress.status() {
            Status::Queued => CL_QUEUED,
            Status::Running => CL_RUNNING,
            Status::Complete => CL_COMPLETE,
            Status::Failed => CL_OUT_OF_RESOURCES,
        }
    }
}

entry_points! {
    fn clRetainEvent(event: Handle) {
        handle::retain::<Event>(event)
    }

    fn clReleaseEvent(event: Handle) {
        handle::release::<Event>(event)
    }

    fn clWaitForEvents(count: cl_uint, events: *const Handle) {
        require(count > 0, CL_INVALID_VALUE)?;
        let events = list(events, count, CL_INVALID_VALUE)?.iter().map(|&event| handle::get::<Event>(event)).collect::<Result<Vec<_>>>()?;
        let failures = events.iter().filter(|event| !event.queue.wait(&event.progress)).count();
        require(failures == 0, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    }

    fn clGetEventInfo(event: Handle, name: cl_uint, size: usize, value: *mut c_void, size_out: *mut usize) {
        let (event, answer) = (handle::get::<Event>(event)?, Answer { size, value, size_out });
        match name {
            CL_EVENT_COMMAND_QUEUE => answer.one(event.queue.handle()),
            CL_EVENT_CONTEXT => answer.one(event.queue.context.handle()),
            CL_EVENT_COMMAND_TYPE => answer.one(event.kind),
            CL_EVENT_REFERENCE_COUNT => answer.one(event.references()),
            CL_EVENT_COMMAND_EXECUTION_STATUS => answer.one(event.poll()),
            _ => Err(CL_INVALID_VALUE),
        }
    }

    fn clGetEventProfilingInfo(event: Handle, name: cl_uint, size: usize, value: *mut c_void, size_out: *mut usize) {
        let event = handle::get::<Event>(event)?;
        require(event.queue.properties & CL_QUEUE_PROFILING_ENABLE != 0 && event.poll() == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE)?;
        let (_, times) = event.progress.state();
        Answer { size, value, size_out }.one(match name {
            CL_PROFILING_COMMAND_QUEUED | CL_PROFILING_COMMAND_SUBMIT => times.queued,
            CL_PROFILING_COMMAND_START => times.start,
            CL_PROFILING_COMMAND_END => times.end,
            _ => return Err(CL_INVALID_VALUE),
        })
    }
}
