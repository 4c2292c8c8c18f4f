//! Carries out the commands that are ready, and keeps simulated time.

use crate::agenda::{Agenda, Command, Ticket};
use crate::deadlock::{KernelState, Verdict, judge};
use crate::device::lock;
use crate::memory::Allocator;
use crate::pipe::Connections;
use crate::printing::Printout;
use crate::shared::SharedVariables;
use crate::{Action, Ended, Event, Executable, Job, Status};
use memmap2::MmapMut;
use sluice_ir::{Diagnostic, Kernel, Standstill};
use std::collections::{HashSet, VecDeque};
use std::io::IsTerminal;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// The cycles that one poll lets pass, and that a wait holds the device for before other threads get a turn.
const SLICE_CYCLES: u64 = 10_000;
/// A host that polls a pipe is likely to have an answer soon after a packet has moved, so slices start again at this.
const SHORTEST_SLICE: u64 = 64;
/// The modelled rate of transfers to and from the host.
const BYTES_PER_NANOSECOND: u64 = 6;
/// How long kernels stand still before that is reported, while the host might yet launch their partner.
const PATIENCE: Duration = Duration::from_secs(2);
const PROGRESS_PERIOD: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pace {
    Busy,
    /// Kernels are running, but none can move for now.
    Stuck,
    /// Nothing can happen until the host does something.
    Idle,
}

pub(crate) struct Chip {
    pub memory: MmapMut,
    pub allocator: Allocator,
    pub agenda: Agenda,
    pub pipes: Connections,
    /// Called before a kernel's output is written.
    pub before_printing: fn(),
    /// Whether an error in a kernel has been printed.
    pub has_faulted: bool,
    /// Whether the host may yet launch a kernel that others wait for.
    pub expects_more: bool,
    shared: SharedVariables,
    nanoseconds: f64,
    slice: u64,
    /// For each kernel, the launches that wait only for it to be free. No line is empty.
    lines: Vec<VecDeque<(Job, Ticket)>>,
    running: Vec<Running>,
    /// When the present standstill began, and whether the user has been warned of it.
    standstill: Option<(Instant, bool)>,
    /// The names of the kernels whose last launch failed or was cancelled.
    failed: HashSet<String>,
}

struct Running {
    job: Job,
    ticket: Ticket,
    printout: Option<Printout>,
    /// When it started, or its progress was last shown.
    shown: Instant,
}

impl Job {
    fn shares_program(&self, other: &Job) -> bool {
        Arc::ptr_eq(&self.executable, &other.executable)
    }

    fn shares_kernel(&self, other: &Job) -> bool {
        self.shares_program(other) && self.kernel == other.kernel
    }

    fn most_at_a_time(&self) -> usize {
        lock(&self.executable.engine).launches(self.kernel)
    }
}

impl Chip {
    pub fn new(memory: MmapMut) -> Self {
        let (agenda, lines, running) = Default::default();
        let (allocator, before_printing) = (Allocator::new(memory.len() as u64), || ());
        Self {
            memory,
            allocator,
            agenda,
            pipes: Connections::default(),
            before_printing,
            has_faulted: false,
            expects_more: true,
            shared: SharedVariables::default(),
            nanoseconds: 1.0,
            slice: SHORTEST_SLICE,
            lines,
            running,
            standstill: None,
            failed: HashSet::new(),
        }
    }

    pub fn now(&self) -> u64 {
        self.nanoseconds as u64
    }

    pub fn advance(&mut self, event: &Event, status: Status) {
        let now = self.now();
        self.agenda.advance(event, status, now);
    }

    fn end(&mut self, ticket: Ticket, status: Status) {
        let now = self.now();
        self.agenda.end(ticket, status, now);
    }

    /// Makes each ready transfer, and puts each ready launch in line.
    pub fn dispatch(&mut self) {
        while let Some(Command { action, ticket, is_cancelled, .. }) = self.agenda.ready.pop_front() {
            match action {
                _ if is_cancelled => {
                    if let Action::Launch(job) = &action {
                        self.failed.insert(job.signature().name.clone());
                    }
                    self.end(ticket, Status::Cancelled);
                }
                Action::Transfer(bytes, transfer) => {
                    self.advance(&ticket.event, Status::Running);
                    transfer(&mut self.memory);
                    self.nanoseconds += (1 + bytes / BYTES_PER_NANOSECOND) as f64;
                    self.end(ticket, Status::Complete);
                }
                Action::Launch(job) => {
                    match self.lines.iter_mut().find(|line| line.front().is_some_and(|it| it.0.shares_kernel(&job))) {
                        Some(line) => line.push_back((job, ticket)),
                        None => self.lines.push([(job, ticket)].into()),
                    }
                }
            }
        }
    }

    /// Lets a little time pass. `is_awaited` says that the host is blocked meanwhile.
    pub fn step(&mut self, is_awaited: bool) -> Pace {
        let has_moved = self.pipes.exchange();
        let is_polling_pipes = !is_awaited && self.pipes.program().is_some();
        self.slice = if has_moved || is_awaited { SHORTEST_SLICE } else { (2 * self.slice).min(SLICE_CYCLES) };
        // Autorun kernels, and words on their way to a port, go on while the host polls a pipe.
        if self.running.is_empty() && self.lines.is_empty() && !is_polling_pipes {
            return Pace::Idle;
        }
        let run = || {
            self.start_launches();
            self.run_kernels(if is_polling_pipes { self.slice } else { SLICE_CYCLES }, is_awaited);
        };
        if catch_unwind(AssertUnwindSafe(run)).is_err() {
            self.fault("error: this is a fault in Sluice; please report it with the kernel that caused it\n");
        }
        if self.pipes.exchange() {
            (self.standstill, self.slice) = (None, SHORTEST_SLICE);
        }
        self.lines.retain(|line| !line.is_empty());
        self.dispatch();
        if self.standstill.is_some() { Pace::Stuck } else { Pace::Busy }
    }

    /// A chip holds one program, and most kernels take one launch at a time.
    fn start_launches(&mut self) {
        while let Some(line) = self.lines.iter().position(|line| line.front().is_some_and(|it| self.is_free(&it.0))) {
            self.lines[line].pop_front().into_iter().for_each(|(job, ticket)| self.start(job, ticket));
            self.dispatch();
        }
    }

    fn is_free(&self, next: &Job) -> bool {
        let ahead = self.running.iter().filter(|running| running.job.shares_kernel(next)).count();
        self.running.iter().all(|running| running.job.shares_program(next))
            && (ahead == 0 || ahead < next.most_at_a_time())
    }

    fn start(&mut self, mut job: Job, ticket: Ticket) {
        let has_room = self.shared.attach(&mut job, &self.allocator, &mut self.memory).is_some();
        let prints = !job.signature().prints.is_empty();
        let printout = prints.then(|| Printout::attach(&mut job, &self.allocator, &mut self.memory)).flatten();
        if !has_room || prints && printout.is_none() {
            eprintln!("error: device memory has no room for what kernel `{}` prints or shares", job.signature().name);
            self.has_faulted = true;
            return self.end(ticket, Status::Failed);
        }
        self.failed.remove(&job.signature().name);
        self.advance(&ticket.event, Status::Running);
        self.running.push(Running { job, ticket, printout, shown: Instant::now() });
        let Running { job, ticket, .. } = &self.running[self.running.len() - 1];
        let mut engine = lock(&job.executable.engine);
        let before = engine.cycle();
        engine.start(job.kernel, &job.launch, &mut self.memory);
        self.nanoseconds += (engine.cycle() - before) as f64 * 1e3 / job.executable.board.clock_mhz;
        if engine.launches(job.kernel) > 1 {
            self.agenda.let_follow(&ticket.event, |next| next.shares_kernel(job));
        }
    }

    fn position(&self, kernel: usize) -> usize {
        self.running.iter().position(|running| running.job.kernel == kernel).expect("only a launched kernel ends")
    }

    fn run_kernels(&mut self, slice: u64, is_awaited: bool) {
        let Some(executable) =
            self.running.first().map(|running| running.job.executable.clone()).or_else(|| self.pipes.program())
        else {
            return;
        };
        let (mut engine, period) = (lock(&executable.engine), 1e3 / executable.board.clock_mhz);
        let (before, began) = (engine.cycle(), Instant::now());
        let ended = engine.run(slice, &mut self.memory);
        // An engine that counts no cycles gives the time that it really took.
        let is_timed = engine.cycle() > 0;
        self.nanoseconds +=
            if is_timed { (engine.cycle() - before) as f64 * period } else { began.elapsed().as_nanos() as f64 };
        drop(engine);
        let earlier = self.standstill.take();
        match ended {
            Some(Ended::Finished { kernel, cycles }) => {
                let running = self.running.remove(self.position(kernel));
                let ticket = self.wind_up(running);
                let start = ticket.event.times().start;
                let end = (if is_timed { start + (cycles as f64 * period).round() as u64 } else { self.now() })
                    .max(start + 1);
                self.nanoseconds = self.nanoseconds.max(end as f64);
                self.agenda.end(ticket, Status::Complete, end);
            }
            Some(Ended::Strayed { kernel, access }) => {
                let (program, launch) = (&executable.program, &self.running[self.position(kernel)].job.launch);
                self.fault(&access.diagnostic(&program.kernels[kernel], launch).render(&program.sources));
            }
            Some(Ended::Faulted(diagnostic)) => self.fault(&diagnostic.render(&executable.program.sources)),
            Some(Ended::Stuck(_)) if self.running.is_empty() => self.standstill = Some((Instant::now(), false)),
            Some(Ended::Stuck(standstill)) => {
                let (since, has_warned) = earlier.unwrap_or((Instant::now(), false));
                let is_late = since.elapsed() > PATIENCE;
                self.standstill = Some((since, has_warned));
                match self.judge(&executable, &standstill, is_late) {
                    Verdict::Deadlock(error) if is_awaited || is_late => {
                        lock(&executable.engine).abort();
                        self.fault(&error.render(&executable.program.sources));
                    }
                    Verdict::Waiting(warning) if is_late && !has_warned => {
                        eprint!("{}", warning.render(&executable.program.sources));
                        self.standstill = Some((since, true));
                    }
                    Verdict::Busy => self.standstill = None,
                    _ => {}
                }
            }
            None if is_timed && !self.running.is_empty() => self.show_progress(period),
            None => {}
        }
    }

    /// Tells a user at a terminal that a long simulation is alive.
    fn show_progress(&mut self, period: f64) {
        let (now, Running { job, ticket, shown, .. }) = (self.now(), &mut self.running[0]);
        if shown.elapsed() > PROGRESS_PERIOD && std::io::stderr().is_terminal() {
            *shown = Instant::now();
            let cycles = (now - ticket.event.times().start) as f64 / period;
            eprintln!("sluice: `{}` has run for {cycles:.0} cycles; `--on emu` is quicker", job.signature().name);
        }
    }

    fn judge(&self, executable: &Arc<Executable>, standstill: &Standstill, is_late: bool) -> Verdict {
        // A host that recovers from a failure has had its time to launch the kernel again.
        let has_failed = |kernel: &Kernel| is_late && self.failed.contains(&kernel.signature.name);
        let at_rest = |kernel| if has_failed(kernel) { KernelState::Failed } else { KernelState::Idle };
        let mut states: Vec<_> = executable.program.kernels.iter().map(at_rest).collect();
        let held = self.agenda.behind(self.running.iter().map(|running| &*running.ticket.event));
        for job in held.iter().filter(|job| Arc::ptr_eq(&job.executable, executable)) {
            states[job.kernel] = KernelState::HeldBack;
        }
        self.running.iter().for_each(|Running { job, .. }| states[job.kernel] = KernelState::Running(&job.launch));
        match judge(&executable.program, standstill, &states) {
            Verdict::Waiting(warning) if !self.expects_more => {
                let message = "deadlock: a kernel waits for a partner that never comes";
                Verdict::Deadlock(Diagnostic {
                    notes: warning.notes,
                    ..Diagnostic::error("deadlock", warning.pos, message, warning.fix)
                })
            }
            verdict => verdict,
        }
    }

    /// Prints an error, and fails every launch that is running.
    fn fault(&mut self, message: &str) {
        (self.has_faulted, self.standstill) = (true, None);
        for running in std::mem::take(&mut self.running) {
            self.failed.insert(running.job.signature().name.clone());
            let ticket = self.wind_up(running);
            self.end(ticket, Status::Failed);
        }
        eprint!("{message}");
    }

    /// Prints what a launch that has stopped printed.
    fn wind_up(&self, Running { job, ticket, printout, .. }: Running) -> Ticket {
        if let Some(printout) = printout {
            (self.before_printing)();
            printout.print(&job, &self.memory);
        }
        ticket
    }
}
