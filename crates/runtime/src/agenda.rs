//! Commands that wait for events, and the callbacks that events trigger. Each step costs the same however many wait.

use crate::{Event, Executable, Status};
use sluice_ir::Launch;
use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

pub type Transfer = Box<dyn FnOnce(&mut [u8]) + Send>;
pub type Callback = Box<dyn FnOnce(Status) + Send>;
/// Whatever must outlive a command, such as its buffers. It is dropped while no lock of the device is held.
pub type Held = Box<dyn Send>;

pub enum Action {
    /// Moves this many bytes between host and device. It gets all of device memory.
    Transfer(u64, Transfer),
    Launch(Job),
}

pub struct Job {
    pub executable: Arc<Executable>,
    pub kernel: usize,
    /// With the arguments that the source declares.
    pub launch: Launch,
}

impl Action {
    pub fn nothing() -> Self {
        Self::Transfer(0, Box::new(|_| {}))
    }
}

/// What is left of a command once its action has been taken.
pub(crate) struct Ticket {
    pub event: Arc<Event>,
    pub held: Held,
}

pub(crate) struct Command {
    pub action: Action,
    pub ticket: Ticket,
    /// Whether an event that it waited for failed.
    pub is_cancelled: bool,
    unmet: usize,
}

#[derive(Default)]
pub(crate) struct Agenda {
    events: u64,
    /// These three are keyed by an event's id.
    waiting: HashMap<u64, Command>,
    dependents: HashMap<u64, Vec<u64>>,
    callbacks: HashMap<u64, Vec<(Status, Callback)>>,
    pub ready: VecDeque<Command>,
    pub due: VecDeque<(Status, Callback)>,
    pub retired: Vec<Held>,
}

impl Agenda {
    pub fn event(&mut self, now: u64) -> Arc<Event> {
        self.events += 1;
        Arc::new(Event::new(self.events, now))
    }

    pub fn add(&mut self, action: Action, after: &[Arc<Event>], ticket: Ticket) {
        let id = ticket.event.id;
        let mut command =
            Command { action, ticket, is_cancelled: after.iter().any(|event| event.has_failed()), unmet: 0 };
        for event in after.iter().filter(|event| !event.has_ended()) {
            self.dependents.entry(event.id).or_default().push(id);
            command.unmet += 1;
        }
        match command.unmet {
            0 => self.ready.push_back(command),
            _ => _ = self.waiting.insert(id, command),
        }
    }

    /// The launches that cannot start until one of these events has ended.
    pub fn behind<'a>(&self, events: impl Iterator<Item = &'a Event>) -> Vec<&Job> {
        let (mut pending, mut seen, mut jobs) =
            (events.map(|event| event.id).collect::<Vec<_>>(), HashSet::new(), Vec::new());
        while let Some(id) = pending.pop() {
            for &dependent in
                self.dependents.get(&id).into_iter().flatten().filter(|&&dependent| seen.insert(dependent))
            {
                pending.push(dependent);
                if let Action::Launch(job) = &self.waiting[&dependent].action {
                    jobs.push(job);
                }
            }
        }
        jobs
    }

    pub fn call_at(&mut self, event: &Event, wanted: Status, callback: Callback) {
        match event.status() {
            status if status >= wanted => self.due.push_back((status, callback)),
            _ => self.callbacks.entry(event.id).or_default().push((wanted, callback)),
        }
    }

    pub fn has_callbacks(&self) -> bool {
        !self.callbacks.is_empty()
    }

    pub fn advance(&mut self, event: &Event, status: Status, time: u64) {
        event.advance(status, time);
        for (wanted, callback) in self.callbacks.remove(&event.id).unwrap_or_default() {
            self.call_at(event, wanted, callback);
        }
        if status < Status::Complete {
            return;
        }
        for id in self.dependents.remove(&event.id).unwrap_or_default() {
            self.release(id, status != Status::Complete);
        }
    }

    fn release(&mut self, id: u64, cancels: bool) {
        let command = self.waiting.get_mut(&id).expect("it waits for an event");
        command.unmet -= 1;
        command.is_cancelled |= cancels;
        if command.unmet == 0 {
            self.ready.extend(self.waiting.remove(&id));
        }
    }

    /// Has some of the launches that wait for a running one go on, because the kernel itself keeps them in order.
    pub fn let_follow(&mut self, event: &Event, follows: impl Fn(&Job) -> bool) {
        let Some(dependents) = self.dependents.get_mut(&event.id) else { return };
        let is_follower = |id: &mut u64| matches!(&self.waiting[id].action, Action::Launch(job) if follows(job));
        for id in Vec::from_iter(dependents.extract_if(.., is_follower)) {
            self.release(id, false);
        }
    }

    pub fn end(&mut self, ticket: Ticket, status: Status, time: u64) {
        self.advance(&ticket.event, status, time);
        self.retired.push(ticket.held);
    }
}
