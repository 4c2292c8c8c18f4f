//! The progress of one command.

use crate::device::lock;
use std::sync::Mutex;

/// In the order that they are reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Queued,
    Running,
    Complete,
    Failed,
    /// It never ran, because something that it waited for failed.
    Cancelled,
}

/// Nanoseconds of simulated time.
#[derive(Clone, Copy, Debug, Default)]
pub struct Times {
    pub queued: u64,
    pub start: u64,
    pub end: u64,
}

pub struct Event {
    pub(crate) id: u64,
    state: Mutex<(Status, Times)>,
}

impl Event {
    pub(crate) fn new(id: u64, queued: u64) -> Self {
        Self { id, state: (Status::Queued, Times { queued, ..Times::default() }).into() }
    }

    pub fn status(&self) -> Status {
        lock(&self.state).0
    }

    pub fn times(&self) -> Times {
        lock(&self.state).1
    }

    pub fn has_ended(&self) -> bool {
        self.status() >= Status::Complete
    }

    pub fn has_failed(&self) -> bool {
        self.status() > Status::Complete
    }

    pub(crate) fn advance(&self, status: Status, time: u64) {
        let (current, times) = &mut *lock(&self.state);
        *current = status;
        *if status == Status::Running { &mut times.start } else { &mut times.end } = time;
    }
}
