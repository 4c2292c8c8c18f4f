//! A device that any thread may use. Simulated time passes while the host waits or polls, so runs repeat exactly.
//! Only a host that sleeps until a callback wakes it is served in the background.

use crate::agenda::{Callback, Held, Ticket};
use crate::chip::{Chip, Pace};
use crate::memory::Allocator;
use crate::*;
use memmap2::{MmapMut, MmapOptions};
use sluice_board::Board;
use sluice_ir::ChannelId;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::time::Duration;

/// A host with a callback outstanding is taken to be asleep once it has neither waited nor polled for this long.
const ASLEEP_AFTER: Duration = Duration::from_millis(5);
/// Hosts often assume that a wait covers the callbacks too. It is bounded, as one may need a lock that the waiter holds.
const CALLBACK_GRACE: Duration = Duration::from_millis(200);

pub struct Device {
    pub settings: Settings,
    state: Mutex<State>,
    changed: Condvar,
    /// The threads that want `state`. One that runs kernels lets them go first.
    contenders: AtomicUsize,
    has_faulted: AtomicBool,
}

struct State {
    /// That of the program loaded last.
    board: Board,
    chip: Chip,
    /// How often the host has let time pass.
    polls: u64,
    /// The thread that makes callbacks, while there are any.
    attendant: Option<ThreadId>,
    is_calling_back: bool,
}

pub fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn reserve(board: &Board) -> Result<MmapMut, String> {
    let mapping = MmapOptions::new().len(board.memory.bytes() as usize).no_reserve_swap().map_anon();
    mapping.map_err(|error| format!("cannot reserve device memory: {error}"))
}

impl Device {
    pub fn new(settings: Settings) -> Result<Arc<Self>, String> {
        let board = settings.board(None)?;
        let chip = Chip::new(reserve(&board)?);
        let state = State { board, chip, polls: 0, attendant: None, is_calling_back: false }.into();
        Ok(Arc::new(Self { settings, state, changed: Condvar::new(), contenders: 0.into(), has_faulted: false.into() }))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.contenders.fetch_add(1, Relaxed);
        let state = lock(&self.state);
        self.contenders.fetch_sub(1, Relaxed);
        state
    }

    /// Ends a turn in which events may have changed.
    fn publish(&self, mut state: MutexGuard<State>) {
        let retired = std::mem::take(&mut state.chip.agenda.retired);
        self.has_faulted.store(state.chip.has_faulted, Relaxed);
        drop(state);
        self.changed.notify_all();
        drop(retired);
    }

    /// Ends a turn in which kernels ran. The lock is not fair, so a thread that runs them in a loop must stand aside.
    fn give_way(&self, state: MutexGuard<State>) {
        self.publish(state);
        if self.contenders.load(Relaxed) > 0 {
            thread::sleep(Duration::from_micros(20));
        }
    }

    /// Leaves time for another thread or a file to end a standstill.
    fn pause(&self, state: MutexGuard<State>) {
        self.publish(state);
        thread::sleep(Duration::from_millis(1));
    }

    pub fn board(&self) -> Board {
        self.state().board.clone()
    }

    /// Whether an error in a kernel has been printed. It never blocks.
    pub fn has_faulted(&self) -> bool {
        self.has_faulted.load(Relaxed)
    }

    /// Promises that nothing more will be submitted, so a kernel that waits for one not yet launched is in a deadlock.
    pub fn expect_no_more(&self) {
        self.state().chip.expects_more = false;
    }

    /// For a host with its own buffer for standard output, which must be emptied before a kernel's output is written.
    pub fn before_printing(&self, flush: fn()) {
        self.state().chip.before_printing = flush;
    }

    /// Becomes the board that a program was built for. Memory changes its size only while it holds no buffer.
    pub fn load(&self, executable: &Executable) {
        let (mut state, board) = (self.state(), &executable.board);
        if state.chip.allocator.is_unused()
            && state.chip.memory.len() as u64 != board.memory.bytes()
            && let Ok(memory) = reserve(board)
        {
            (state.chip.allocator, state.chip.memory) = (Allocator::new(board.memory.bytes()), memory);
        }
        state.board = board.clone();
    }

    /// `bank` is a hint: it is taken modulo the board's banks, and a full bank spills into the others. Without one,
    /// the emptiest bank is taken, so that streams spread over the banks where they are not interleaved.
    pub fn allocate(&self, bytes: u64, bank: Option<u32>) -> Option<Arc<Allocation>> {
        let State { board: Board { memory, .. }, chip: Chip { allocator, .. }, .. } = &*self.state();
        let start = |bank: u32| u64::from(bank % memory.banks) * memory.bank_bytes;
        let room = |&bank: &u32| allocator.free_bytes(start(bank)..start(bank) + memory.bank_bytes);
        let bank = bank.or_else(|| (0..memory.banks).rev().max_by_key(room));
        let in_bank = bank.and_then(|bank| allocator.allocate(bytes, start(bank)));
        in_bank.or_else(|| allocator.allocate(bytes, 0)).map(Arc::new)
    }

    /// Gives all of device memory, which does not move while it holds a buffer.
    pub fn with_memory<T>(&self, access: impl FnOnce(&mut [u8]) -> T) -> T {
        access(&mut self.state().chip.memory)
    }

    /// Joins the host's end of a pipe to a program's channel.
    pub fn connect(&self, executable: &Arc<Executable>, channel: ChannelId, pipe: &Arc<HostPipe>) {
        self.state().chip.pipes.connect(executable, channel, pipe);
    }

    /// An event for one command, or for the host to end with [`Device::signal`].
    pub fn event(&self) -> Arc<Event> {
        let chip = &mut self.state().chip;
        let now = chip.now();
        chip.agenda.event(now)
    }

    /// The command starts once the events `after` have ended, and is cancelled if one of them failed.
    pub fn submit(&self, event: Arc<Event>, action: Action, after: &[Arc<Event>], held: Held) {
        let mut state = self.state();
        state.chip.agenda.add(action, after, Ticket { event, held });
        state.chip.dispatch();
        self.publish(state);
    }

    pub fn signal(&self, event: &Event, succeeded: bool) {
        let mut state = self.state();
        state.chip.advance(event, if succeeded { Status::Complete } else { Status::Failed });
        state.chip.dispatch();
        self.publish(state);
    }

    /// Lets a little time pass.
    pub fn poll(&self) {
        let mut state = self.state();
        state.polls += 1;
        state.chip.step(false);
        self.give_way(state);
    }

    /// Whether the command succeeded.
    pub fn wait(&self, event: &Event) -> bool {
        loop {
            let mut state = self.state();
            if event.has_ended() {
                if state.attendant.is_some_and(|attendant| attendant != thread::current().id()) {
                    let is_behind = |state: &mut State| state.is_calling_back || !state.chip.agenda.due.is_empty();
                    drop(self.changed.wait_timeout_while(state, CALLBACK_GRACE, is_behind));
                }
                return !event.has_failed();
            }
            state.polls += 1;
            match state.chip.step(true) {
                Pace::Busy => self.give_way(state),
                Pace::Stuck => self.pause(state),
                Pace::Idle => drop(self.changed.wait(state)),
            }
        }
    }

    /// Calls back from another thread, once the event has reached `status` or a later one.
    pub fn call_at(self: &Arc<Self>, event: &Event, status: Status, callback: Callback) -> std::io::Result<()> {
        let mut state = self.state();
        if state.attendant.is_none() {
            let device = self.clone();
            let builder = thread::Builder::new().name("sluice".into()).stack_size(sluice_compiler::STACK_BYTES);
            state.attendant = Some(builder.spawn(move || device.attend())?.thread().id());
        }
        state.chip.agenda.call_at(event, status, callback);
        self.publish(state);
        Ok(())
    }

    fn attend(&self) {
        let mut asleep_at = None;
        loop {
            let mut state = self.state();
            if let Some((status, callback)) = state.chip.agenda.due.pop_front() {
                state.is_calling_back = true;
                drop(state);
                callback(status);
                self.state().is_calling_back = false;
                self.changed.notify_all();
            } else if !state.chip.agenda.has_callbacks() {
                state.attendant = None;
                return;
            } else if asleep_at == Some(state.polls) && state.chip.step(false) == Pace::Busy {
                self.give_way(state);
            } else {
                asleep_at = Some(state.polls);
                drop(self.changed.wait_timeout_while(state, ASLEEP_AFTER, |state| state.chip.agenda.due.is_empty()));
            }
        }
    }
}
