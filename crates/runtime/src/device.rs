//! A device and its commands. Simulated time passes only while the host waits or polls, so runs repeat exactly.

use crate::memory::Allocator;
use crate::*;
use memmap2::{MmapMut, MmapOptions};
use sluice_board::Board;
use sluice_ir::Launch;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The cycles that one poll lets pass, and that a wait holds the device for before other threads get a turn.
const SLICE_CYCLES: u64 = 10_000;
/// The modelled rate of transfers to and from the host.
const BYTES_PER_NANOSECOND: u64 = 6;

type Transfer = Box<dyn FnOnce(&mut [u8]) + Send>;

pub enum Action {
    /// Moves this many bytes. It gets all of device memory.
    Transfer(u64, Transfer),
    Launch {
        executable: Arc<Executable>,
        kernel: usize,
        launch: Launch,
    },
}

struct Command {
    action: Action,
    after: Vec<Arc<Event>>,
    event: Arc<Event>,
    /// Kept until the command has ended.
    buffers: Vec<Arc<Allocation>>,
}

struct Running {
    executable: Arc<Executable>,
    kernel: usize,
    launch: Launch,
    event: Arc<Event>,
    _buffers: Vec<Arc<Allocation>>,
}

pub struct Device {
    pub settings: Settings,
    allocator: Allocator,
    state: Mutex<State>,
}

struct State {
    /// That of the program loaded last.
    board: Board,
    memory: MmapMut,
    nanoseconds: f64,
    /// The commands of each queue that has any.
    queues: Vec<(usize, VecDeque<Command>)>,
    running: Vec<Running>,
}

fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Device {
    pub fn new(settings: Settings) -> Result<Self, String> {
        let board = settings.board(None)?;
        let memory = MmapOptions::new()
            .len(board.memory.bytes() as usize)
            .no_reserve_swap()
            .map_anon()
            .map_err(|error| format!("cannot reserve device memory: {error}"))?;
        Ok(Self {
            settings,
            allocator: Allocator::new(board.memory.bytes()),
            state: State { board, memory, nanoseconds: 1.0, queues: Vec::new(), running: Vec::new() }.into(),
        })
    }

    pub fn board(&self) -> Board {
        lock(&self.state).board.clone()
    }

    pub fn load(&self, executable: &Executable) {
        lock(&self.state).board = executable.board.clone();
    }

    pub fn allocate(&self, bytes: u64) -> Option<Arc<Allocation>> {
        self.allocator.allocate(bytes).map(Arc::new)
    }

    /// Gives all of device memory, which never moves.
    pub fn with_memory<T>(&self, access: impl FnOnce(&mut [u8]) -> T) -> T {
        access(&mut lock(&self.state).memory)
    }

    /// Commands of one `queue` start in order, each once the events `after` have ended.
    pub fn submit(
        &self,
        queue: usize,
        action: Action,
        after: Vec<Arc<Event>>,
        buffers: Vec<Arc<Allocation>>,
    ) -> Arc<Event> {
        let (mut state, event) = (lock(&self.state), Arc::new(Event::default()));
        event.advance(Status::Queued, state.nanoseconds as u64);
        let command = Command { action, after, event: event.clone(), buffers };
        match state.queues.iter_mut().find(|(known, _)| *known == queue) {
            Some((_, commands)) => commands.push_back(command),
            None => state.queues.push((queue, [command].into())),
        }
        event
    }

    /// Lets a little time pass.
    pub fn poll(&self) {
        let mut state = lock(&self.state);
        state.start_ready();
        state.run_kernels();
    }

    /// Whether the command succeeded.
    pub fn wait(&self, event: &Event) -> bool {
        while !event.has_ended() {
            self.poll();
        }
        event.status() == Status::Complete
    }
}

impl State {
    fn start_ready(&mut self) {
        let is_ready = |command: &Command, running: &[Running]| {
            // A chip holds one program, and each kernel takes one launch at a time.
            let is_free = match &command.action {
                Action::Launch { executable, kernel, .. } => {
                    running.iter().all(|other| Arc::ptr_eq(&other.executable, executable) && other.kernel != *kernel)
                }
                Action::Transfer(..) => true,
            };
            is_free && command.after.iter().all(|event| event.has_ended())
        };
        while let Some(command) = self
            .queues
            .iter_mut()
            .find(|(_, commands)| commands.front().is_some_and(|next| is_ready(next, &self.running)))
            .and_then(|(_, commands)| commands.pop_front())
        {
            self.start(command);
        }
        self.queues.retain(|(_, commands)| !commands.is_empty());
    }

    fn start(&mut self, Command { action, after, event, buffers }: Command) {
        event.advance(Status::Running, self.nanoseconds as u64);
        match action {
            _ if after.iter().any(|event| event.status() == Status::Failed) => {
                event.advance(Status::Failed, self.nanoseconds as u64)
            }
            Action::Transfer(bytes, transfer) => {
                transfer(&mut self.memory);
                self.nanoseconds += (1 + bytes / BYTES_PER_NANOSECOND) as f64;
                event.advance(Status::Complete, self.nanoseconds as u64);
            }
            Action::Launch { executable, kernel, launch } => {
                lock(&executable.engine).start(kernel, &launch, &mut self.memory);
                self.running.push(Running { executable, kernel, launch, event, _buffers: buffers });
            }
        }
    }

    fn run_kernels(&mut self) {
        let Some(executable) = self.running.first().map(|running| running.executable.clone()) else { return };
        let (mut engine, period) = (lock(&executable.engine), 1e3 / executable.board.clock_mhz);
        let before = engine.cycle();
        let ended = engine.run(SLICE_CYCLES, &mut self.memory);
        self.nanoseconds += (engine.cycle() - before) as f64 * period;
        match ended {
            Some(Ended::Finished { kernel, cycles }) => {
                for running in self.running.extract_if(.., |running| running.kernel == kernel) {
                    let end = running.event.state().1.start + ((cycles as f64 * period).round() as u64).max(1);
                    running.event.advance(Status::Complete, end);
                    self.nanoseconds = self.nanoseconds.max(end as f64);
                }
            }
            Some(Ended::Strayed { kernel, access }) => {
                for running in self.running.drain(..) {
                    if running.kernel == kernel {
                        eprint!(
                            "{}",
                            access
                                .diagnostic(&executable.program.kernels[kernel], &running.launch)
                                .render(&executable.program.sources)
                        );
                    }
                    running.event.advance(Status::Failed, self.nanoseconds as u64);
                }
            }
            Some(Ended::Faulted(diagnostic)) => {
                eprint!("{}", diagnostic.render(&executable.program.sources));
                self.running
                    .drain(..)
                    .for_each(|running| running.event.advance(Status::Failed, self.nanoseconds as u64));
            }
            Some(Ended::Stuck(_)) | None => {}
        }
    }
}
