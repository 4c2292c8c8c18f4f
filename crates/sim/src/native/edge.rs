//! The clock edge of some equal regions. It starts interpreted. Once it has run for long enough to pay for each, it is
//! compiled, then optimised, and then gets versions for its steady states.
#![allow(unsafe_code)]

use super::codegen::{Compiler, Function};
use super::events::{Events, Schedule};
use super::layout::IS_STEADY;
use super::procedure::Procedure;
use super::samples::{Cycles, SAMPLES, Samples};
use super::steady::{self, Terms};

/// The evaluations that the interpreter may lose for each node before it is compiled. A design that fits the
/// processor's caches compiles in a moment, and most runs are long. A larger one first loses all that compiling takes.
const PATIENCE: [u64; 2] = [100, 1500];
/// Optimised code evaluates this many nodes in the time of one that is interpreted: while it fits the processor's
/// caches, and after that.
const COMPILED_SPEEDS: [u64; 2] = [100, 20];
const MOST_CACHED_NODES: u64 = 30_000;
/// Optimising pays for itself in a run of about this many cycles.
const CYCLES_BEFORE_OPTIMIZING: u64 = 250_000;
/// With this many versions, no more samples are taken.
const ENOUGH_VERSIONS: usize = 6;

/// The kinds of code. A test can ask for one that a short run would not reach, or a long one would leave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    Interpreted,
    Compiled,
    Optimized,
}

pub fn cycles_before_optimizing(tier: Option<Tier>) -> u64 {
    tier.map_or(CYCLES_BEFORE_OPTIMIZING, |tier| if tier == Tier::Optimized { 1 } else { u64::MAX / 4 })
}

fn size_class(nodes: u64) -> usize {
    (nodes > MOST_CACHED_NODES).into()
}

/// All that a region needs to go on in a version.
#[derive(Clone, Copy)]
struct Running {
    code: Function,
    /// A faster version for some of its cycles, and the test for entering that, which is tried in each.
    stricter: Option<(Function, usize)>,
}

struct Version {
    /// The test for entering it.
    entry: Function,
    running: Running,
    terms: Terms,
}

/// What one region has of its own, beside its block.
#[derive(Default)]
pub struct Progress {
    /// While its edge is interpreted.
    events: Events,
    /// The version that it entered last. It is still in that if its word `IS_STEADY` is set.
    version: Option<Running>,
}

impl Progress {
    /// Runs the version that the region is in, or a stricter one, and gives whether it could.
    ///
    /// # Safety
    /// As for [`Edge::run`].
    #[inline(always)]
    pub unsafe fn stay<'e>(
        &mut self,
        edge: impl FnOnce() -> &'e Edge,
        [block, pins]: [&mut [u64]; 2],
        cycle: u64,
        compiler: &mut Compiler,
    ) -> bool {
        let Some(version) = self.version.as_mut().filter(|_| block[IS_STEADY] != 0) else { return false };
        // Safety: the code was made for these buffers.
        let mut call = |code| unsafe { compiler.call(code, [block, pins, &mut []], cycle) };
        if let Some((entry, at)) = version.stricter
            && call(entry)
        {
            *version = edge().versions[at].running;
        }
        call(version.code)
    }
}

pub struct Edge {
    procedure: Procedure,
    schedule: Schedule,
    /// The evaluations that the interpreter may yet lose against compiled code.
    credit: u64,
    general: Option<Function>,
    is_optimized: bool,
    versions: Vec<Version>,
    samples: Samples,
    /// The mean runs of the general code between two samples, and those left until the next.
    interval: u64,
    countdown: u64,
    random: fastrand::Rng,
}

impl Edge {
    /// `design_size` is that of all distinct procedures together.
    pub fn new(procedure: Procedure, design_size: u64, tier: Option<Tier>) -> Self {
        // Samples serve only the optimiser, so a run that ends long before it takes none.
        let unsampled = cycles_before_optimizing(tier).div_ceil(2);
        Self {
            schedule: Schedule::new(&procedure),
            credit: match tier {
                None => PATIENCE[size_class(design_size)] * procedure.size(),
                Some(Tier::Interpreted) => u64::MAX,
                Some(_) => 0,
            },
            general: None,
            is_optimized: false,
            versions: Vec::new(),
            samples: Samples::new(&procedure),
            interval: (unsampled / SAMPLES as u64).max(1),
            countdown: unsampled,
            random: fastrand::Rng::with_seed(1),
            procedure,
        }
    }

    /// Runs a region that cannot [stay](Progress::stay) in a version.
    ///
    /// # Safety
    /// `block` is that of a region which has this edge, and `pins` are those of its layout.
    #[inline(never)]
    pub unsafe fn run(
        &mut self,
        [block, pins]: [&mut [u64]; 2],
        cycle: u64,
        Progress { events, version }: &mut Progress,
        compiler: &mut Compiler,
    ) {
        let Some(general) = self.general else { return self.interpret([block, pins], cycle, events, compiler) };
        // Safety: the code was made for these buffers.
        let mut call = |code, block: &mut [u64]| unsafe { compiler.call(code, [block, pins, &mut []], cycle) };
        *version = self.versions.iter().find(|version| call(version.entry, block)).map(|version| version.running);
        block[IS_STEADY] = 1;
        if version.is_some_and(|version| call(version.code, block)) {
            return;
        }
        block[IS_STEADY] = 0;
        self.countdown -= 1;
        if self.countdown == 0 {
            self.sample([block, pins], cycle, compiler);
        }
        // Safety: as above.
        unsafe { compiler.call(general, [block, pins, &mut []], cycle) };
    }

    #[inline(never)]
    fn interpret(&mut self, buffers: [&mut [u64]; 2], cycle: u64, events: &mut Events, compiler: &mut Compiler) {
        let work = self.schedule.run(&self.procedure, events, buffers, cycle);
        let compiled_work = self.procedure.size() / COMPILED_SPEEDS[size_class(self.procedure.size())];
        self.credit = self.credit.saturating_sub(work.saturating_sub(compiled_work));
        if self.credit == 0 {
            self.general = Some(compiler.compile([&self.procedure], false)[0]);
            *events = Events::default();
        }
    }

    #[cold]
    fn sample(&mut self, buffers: [&mut [u64]; 2], cycle: u64, compiler: &mut Compiler) {
        self.samples.take(self.schedule.evaluate_all(&self.procedure, &buffers, cycle));
        if self.samples.taken == SAMPLES {
            if !std::mem::replace(&mut self.is_optimized, true) {
                self.general = Some(compiler.compile([&self.samples.weigh(&self.procedure, Cycles::ALL)], true)[0]);
            }
            self.add_versions(compiler);
            self.samples = Samples::new(&self.procedure);
            self.interval *= 2;
        }
        // At random, so as not to fall in step with a loop.
        self.countdown =
            if self.versions.len() < ENOUGH_VERSIONS { self.random.u64(1..2 * self.interval) } else { u64::MAX };
    }

    fn add_versions(&mut self, compiler: &mut Compiler) {
        for ([entry, edge], terms) in steady::worthwhile(&self.procedure, &self.samples) {
            let gains = self.versions.iter().enumerate().filter_map(|(at, it)| Some((at, terms.gain_from(&it.terms)?)));
            let stricter = gains.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(at, _)| (self.versions[at].entry, at));
            let [entry, code] = compiler.compile([&entry, &edge], true);
            self.versions.push(Version { entry, running: Running { code, stricter }, terms });
        }
    }
}
