//! One launch while it runs: on all cores, or in turn with others.

use crate::abi::{Call, STOP};
use crate::channels::Channels;
use crate::check::Checker;
use crate::native::{Bound, Fiber, Host};
use crate::overreads::Overreads;
use crate::plan::Plan;
use sluice_ir::*;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub enum Fault {
    Stray(Stray),
    Other(Diagnostic),
}

/// Why a task lets the others run.
#[derive(Clone, Copy)]
pub enum Suspension {
    Blocked(Pos, WaitCause),
    /// A call that does not block has failed.
    Polled(Pos, WaitCause),
    /// A loop has gone round, this many times in a row to no effect.
    Looped(Pos, u64),
}

pub type Task = Fiber<Suspension, Result<(), Fault>>;

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Job {
    pub program: Arc<Program>,
    pub kernel: usize,
    pub launch: Launch,
    pub bound: Bound,
    pub plan: Plan,
    pub channels: Arc<Mutex<Channels>>,
    pub overreads: Arc<Mutex<Overreads>>,
    pub options: crate::Options,
}

impl Job {
    pub fn into_task(self) -> Task {
        Fiber::new(self.bound.compiled.stack_bytes(), move |suspend| {
            let crate::Options { check, debug, .. } = self.options;
            if check || debug || self.plan.threads() == 1 {
                let checker = check.then(|| Checker::new(&self.program.kernels[self.kernel], &self.launch));
                let mut services = Services { job: &self, suspend, checker, fault: None };
                self.plan.parts.iter().try_for_each(|&part| services.run(part))
            } else {
                self.run_on_all_cores()
            }
        })
    }

    /// Parts are dealt in order, so the first that fails is found however the threads are timed.
    fn run_on_all_cores(&self) -> Result<(), Fault> {
        let next = AtomicUsize::new(0);
        let work = || {
            let mut services = Services { job: self, suspend: &|_| true, checker: None, fault: None };
            loop {
                let at = next.fetch_add(1, Relaxed);
                if let Err(fault) = services.run(*self.plan.parts.get(at)?) {
                    next.store(self.plan.parts.len(), Relaxed);
                    return Some((at, fault));
                }
            }
        };
        let first = std::thread::scope(|scope| {
            let spawn = |_| {
                std::thread::Builder::new().stack_size(self.bound.compiled.stack_bytes()).spawn_scoped(scope, work).ok()
            };
            let others: Vec<_> = (1..self.plan.threads()).filter_map(spawn).collect();
            let own = work();
            others
                .into_iter()
                .filter_map(|other| other.join().expect("kernels do not panic"))
                .chain(own)
                .min_by_key(|(at, _)| *at)
        });
        first.map_or(Ok(()), |(_, fault)| Err(fault))
    }
}

struct Services<'a> {
    job: &'a Job,
    /// Gives whether to go on.
    suspend: &'a dyn Fn(Suspension) -> bool,
    checker: Option<Checker<'a>>,
    fault: Option<Fault>,
}

impl Host for Services<'_> {
    fn call(&mut self, call: Call, site: Value, numbers: [u64; 2], mailbox: &mut [u8]) -> u64 {
        let kernel = &self.job.program.kernels[self.job.kernel];
        let inst = &kernel[site];
        let reply = match (call, &mut self.checker) {
            (Call::Stray, _) => self.stray(
                Stray {
                    memory: inst.access().expect("only an access strays").memory,
                    pos: inst.pos,
                    is_store: inst.is_store(),
                    offset: numbers[0] as u32,
                    bytes: kernel.access_bytes(site),
                },
                mailbox,
            ),
            (Call::Channel, _) => self.use_channel(inst, mailbox).map_err(Fault::Other),
            (Call::Pause, _) => Ok(if (self.suspend)(Suspension::Looped(inst.pos, numbers[0])) { 0 } else { STOP }),
            (_, checker) => checker
                .as_mut()
                .expect("only checked code asks")
                .observe(call, site, numbers, mailbox)
                .map_err(Fault::Other),
        };
        reply.unwrap_or_else(|fault| {
            self.fault = Some(fault);
            STOP
        })
    }
}

impl Services<'_> {
    fn run(&mut self, part: [u64; 2]) -> Result<(), Fault> {
        self.job.bound.run(part, self);
        self.fault.take().map_or(Ok(()), Err)
    }

    fn stray(&self, stray: Stray, data: &mut [u8]) -> Result<u64, Fault> {
        let Job { program, kernel, launch, bound, overreads, options, .. } = self.job;
        if options.check || !lock(overreads).admit(program, *kernel, launch, stray) {
            return Err(Fault::Stray(stray));
        }
        bound.read_padded(stray.memory, stray.offset, data);
        Ok(0)
    }

    fn use_channel(&self, inst: &Inst, data: &mut [u8]) -> Result<u64, Diagnostic> {
        let ChannelCall { channel: id, blocks } = inst.channel_call().expect("it is a channel call");
        let is_send = matches!(inst.op, Op::Send(_));
        let cause = if is_send { WaitCause::Full(id) } else { WaitCause::Empty(id) };
        let mut is_offered = false;
        loop {
            let mut channels = lock(&self.job.channels);
            if is_send && !is_offered && (blocks || channels.has_room(id)) {
                channels.put(id, data)?;
                is_offered = true;
            }
            if if is_send { is_offered && !(blocks && channels.is_overfull(id)) } else { channels.take(id, data)? } {
                return Ok(1);
            }
            drop(channels);
            match (self.suspend)(if blocks {
                Suspension::Blocked(inst.pos, cause)
            } else {
                Suspension::Polled(inst.pos, cause)
            }) {
                false => return Ok(STOP),
                true if !blocks => return Ok(0),
                true => {}
            }
        }
    }
}
