//! The progress of one command.

use std::sync::{Mutex, PoisonError};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Status {
    #[default]
    Queued,
    Running,
    Complete,
    /// It, or a command that it waited for, failed.
    Failed,
}

/// Nanoseconds of simulated time.
#[derive(Clone, Copy, Debug, Default)]
pub struct Times {
    pub queued: u64,
    pub start: u64,
    pub end: u64,
}

#[derive(Default)]
pub struct Event(Mutex<(Status, Times)>);

impl Event {
    pub fn state(&self) -> (Status, Times) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn status(&self) -> Status {
        self.state().0
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.status(), Status::Complete | Status::Failed)
    }

    pub(crate) fn advance(&self, status: Status, time: u64) {
        let state = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        state.0 = status;
        match status {
            Status::Queued => state.1.queued = time,
            Status::Running => state.1.start = time,
            _ => state.1.end = time,
        }
    }
}
