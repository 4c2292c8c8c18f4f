//! Gives each running kernel its turn, always in the same order, and notices when none can move.

use crate::Options;
use crate::channels::Channels;
use crate::codegen::Style;
use crate::lasting::Lasting;
use crate::native::{Bound, Compiled};
use crate::overreads::Overreads;
use crate::plan::{Plan, repays_optimising};
use crate::task::{Fault, Job, Suspension, Task, lock};
use corosensei::CoroutineResult;
use sluice_ir::*;
use std::sync::{Arc, Mutex};

/// How many turns one call of [`Emulator::run`] gives.
const TURNS: usize = 200_000;

pub enum Outcome {
    Finished {
        kernel: usize,
    },
    /// Here and for the next, every kernel has been stopped.
    Strayed {
        kernel: usize,
        access: Stray,
    },
    Faulted(Diagnostic),
    Stuck(Standstill),
    Running,
}

pub struct Emulator {
    program: Arc<Program>,
    options: Options,
    code: Vec<Cache>,
    channels: Arc<Mutex<Channels>>,
    overreads: Arc<Mutex<Overreads>>,
    running: Vec<Running>,
    has_started_autoruns: bool,
}

/// A kernel is compiled when it is first launched, and again if optimising comes to pay.
#[derive(Default)]
struct Cache {
    compiled: Option<(bool, Arc<Compiled>)>,
    work: f64,
    lasting: Option<Arc<Lasting>>,
}

struct Running {
    kernel: usize,
    task: Task,
    blocked: Option<Wait>,
    /// The polls that have failed in this iteration of its loop.
    polls: Vec<Wait>,
    /// What a loop whose iterations change nothing is waiting for.
    spin: Vec<Wait>,
    /// The count of progress when such an iteration last ended, and whether the one before ended at the same count.
    idle_at: Option<(u64, bool)>,
}

impl Emulator {
    pub fn new(program: Arc<Program>, options: Options) -> Self {
        let code = program.kernels.iter().map(|_| Cache::default()).collect();
        let channels = Arc::new(Channels::new(&program).into());
        Self {
            program,
            options,
            code,
            channels,
            overreads: Arc::default(),
            running: Vec::new(),
            has_started_autoruns: false,
        }
    }

    fn start_autoruns(&mut self) {
        if !std::mem::replace(&mut self.has_started_autoruns, true) {
            for autorun in 0..self.program.kernels.len() {
                if self.is_autorun(autorun) {
                    let no_buffer = Argument::Buffer { address: 0, bytes: 0 };
                    let arguments = vec![no_buffer; self.program.kernels[autorun].signature.params.len()];
                    self.start(autorun, &Launch { arguments, range: NdRange::TASK }, &mut []);
                }
            }
        }
    }

    /// `memory` is all of device memory, which must not move while the launch runs.
    pub fn start(&mut self, index: usize, launch: &Launch, memory: &mut [u8]) {
        self.start_autoruns();
        let (program, options, cache) = (self.program.clone(), self.options, &mut self.code[index]);
        let plan = Plan::of(&program.kernels[index], launch);
        cache.work += plan.work;
        let repays = options.is_eager || repays_optimising(&program.kernels[index], cache.work);
        let optimize = !options.debug && !options.check && repays;
        cache.compiled.take_if(|(is_optimized, _)| *is_optimized != optimize);
        let compile = || (optimize, Arc::new(Compiled::new(program.clone(), index, Style { optimize, options })));
        let lasting = cache.lasting.get_or_insert_with(|| Lasting::initial(&program.kernels[index]).into()).clone();
        let bound = Bound::new(cache.compiled.get_or_insert_with(compile).1.clone(), lasting, launch, memory);
        let (channels, overreads) = (self.channels.clone(), self.overreads.clone());
        let task = Job { program, kernel: index, launch: launch.clone(), bound, plan, channels, overreads, options }
            .into_task();
        self.running.push(Running {
            kernel: index,
            task,
            blocked: None,
            polls: Vec::new(),
            spin: Vec::new(),
            idle_at: None,
        });
    }

    /// Stops every kernel, empties the channels and gives lasting variables their initial values.
    pub fn abort(&mut self) {
        self.running.clear();
        self.code.iter_mut().for_each(|cache| cache.lasting = None);
        self.has_started_autoruns = false;
        *lock(&self.channels) = Channels::new(&self.program);
    }

    /// Whether the host pipe had room. It holds a packet even at depth 0, as the host cannot wait in it.
    pub fn write_pipe(&mut self, id: ChannelId, packet: &[u8]) -> bool {
        let mut channels = lock(&self.channels);
        (channels.has_room(id) || !channels.has_data(id)) && channels.put(id, packet).is_ok()
    }

    /// Whether the host pipe had a packet.
    pub fn read_pipe(&mut self, id: ChannelId, packet: &mut [u8]) -> bool {
        lock(&self.channels).take(id, packet) == Ok(true)
    }

    /// Runs until a launch ends or none can move, or for a while.
    pub fn run(&mut self) -> Outcome {
        self.start_autoruns();
        // The host may have changed the memory that a kernel spins on.
        lock(&self.channels).progress += 1;
        let mut outcome = self.take_turns(false);
        if matches!(outcome, Outcome::Finished { .. })
            && self.program.channels.values().any(|channel| channel.io.is_some())
        {
            // What is still on its way through autorun kernels belongs in the files before the host looks.
            if let failure @ (Outcome::Strayed { .. } | Outcome::Faulted(_)) = self.take_turns(true) {
                outcome = failure;
            }
        }
        lock(&self.overreads).take_warnings().for_each(|warning| eprint!("{}", warning.render(&self.program.sources)));
        let visited = lock(&self.channels).visit_files();
        let outcome = visited.map_or_else(Outcome::Faulted, |()| outcome);
        if matches!(outcome, Outcome::Strayed { .. } | Outcome::Faulted(_)) {
            self.abort();
        }
        outcome
    }

    fn is_autorun(&self, kernel: usize) -> bool {
        self.program.kernels[kernel].signature.compute_id.is_some()
    }

    fn take_turns(&mut self, autoruns_only: bool) -> Outcome {
        let (mut turns, mut last_of_a_launch) = (0, 0);
        while turns < TURNS {
            let (before, mut at) = (turns, 0);
            while let Some(kernel) = self.running.get(at).map(|running| running.kernel) {
                let is_autorun = self.is_autorun(kernel);
                let running = &mut self.running[at];
                at += 1;
                if autoruns_only && !is_autorun || !running.can_move(&lock(&self.channels)) {
                    continue;
                }
                turns += 1;
                last_of_a_launch = if is_autorun { last_of_a_launch } else { turns };
                match running.task.resume() {
                    CoroutineResult::Yield(suspension) => {
                        running.note(suspension, !is_autorun, &mut lock(&self.channels))
                    }
                    CoroutineResult::Return(Err(Fault::Stray(access))) => return self.strayed(kernel, access),
                    CoroutineResult::Return(Err(Fault::Other(diagnostic))) => return Outcome::Faulted(diagnostic),
                    CoroutineResult::Return(Ok(())) => {
                        at -= 1;
                        self.running.remove(at);
                        if !is_autorun {
                            return Outcome::Finished { kernel };
                        }
                    }
                }
            }
            if turns == before {
                return Outcome::Stuck(self.standstill());
            }
        }
        // A free-running autorun kernel, such as a timer, must not hide that the others are stuck.
        if last_of_a_launch > TURNS / 2 { Outcome::Running } else { Outcome::Stuck(self.standstill()) }
    }

    /// The runtime words a stray access from the host's launch, which an autorun kernel lacks.
    fn strayed(&self, kernel: usize, access: Stray) -> Outcome {
        if !self.is_autorun(kernel) || self.program.kernels[kernel].memories[access.memory].is_global() {
            return Outcome::Strayed { kernel, access };
        }
        let launch = Launch { arguments: Vec::new(), range: NdRange::TASK };
        Outcome::Faulted(access.diagnostic(&self.program.kernels[kernel], &launch))
    }

    fn standstill(&self) -> Standstill {
        let channels = lock(&self.channels);
        let stuck = self.running.iter().filter(|running| !running.can_move(&channels));
        let waits = stuck.flat_map(|running| running.blocked.map_or_else(|| running.spin.clone(), |wait| vec![wait]));
        Standstill {
            waits: waits.collect(),
            fills: self.program.channels.keys().map(|id| (id, channels.fill(id))).collect(),
        }
    }
}

impl Running {
    fn can_move(&self, channels: &Channels) -> bool {
        match self.blocked.map(|wait| wait.cause) {
            Some(WaitCause::Full(id)) => !channels.is_overfull(id),
            Some(WaitCause::Empty(id)) => channels.has_data(id),
            _ => self.idle_at != Some((channels.progress, true)),
        }
    }

    /// The work of a kernel with buffers counts as progress, since another may be spinning on them.
    fn note(&mut self, suspension: Suspension, has_buffers: bool, channels: &mut Channels) {
        let kernel = self.kernel;
        self.blocked = None;
        match suspension {
            Suspension::Blocked(pos, cause) => {
                self.blocked = Some(Wait { kernel, pos, cause });
                channels.progress += u64::from(has_buffers);
            }
            Suspension::Polled(pos, cause) => {
                let wait = Wait { kernel, pos, cause };
                self.polls.extend((!self.polls.contains(&wait)).then_some(wait));
            }
            Suspension::Looped(pos, streak) => {
                // Whatever came before the streak may have changed memory.
                channels.progress += u64::from(has_buffers && streak <= 1);
                let was_idle = self.idle_at.is_some_and(|(progress, _)| progress == channels.progress);
                self.idle_at = (streak > 0).then_some((channels.progress, was_idle));
                std::mem::swap(&mut self.spin, &mut self.polls);
                self.polls.clear();
                if self.spin.is_empty() {
                    self.spin.push(Wait { kernel, pos, cause: WaitCause::Spin });
                }
            }
        }
    }
}
