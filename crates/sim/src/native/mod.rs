//! The netlist as native code. A clock edge starts interpreted. Once it has run for long enough to pay for each, it is
//! compiled, then optimised, and then gets versions for its steady states.
//!
//! `layout` writes a clock edge as a `procedure`, which `events` interprets with `words`. `steady` specialises it,
//! `order` sorts it and `codegen` compiles it.
#![allow(unsafe_code)]

mod codegen;
mod events;
mod layout;
mod order;
mod procedure;
mod steady;
mod words;

use crate::watch::Packing;
use crate::{Circuit, Observed, Pins};
use codegen::Function;
use events::{Events, Schedule};
use layout::{Layout, UNTIL, VERSION};
use procedure::Procedure;
use sluice_jit::Code;
use sluice_netlist::{ModuleId, Netlist};
use steady::{SAMPLES, Samples};

/// Compiling a node takes as long as interpreting it this many times.
const EVALUATIONS_PER_COMPILATION: u64 = 1500;
/// Optimised code evaluates this many nodes in the time of one that is interpreted: while it fits the processor's
/// caches, and after that.
const COMPILED_SPEEDS: [u64; 2] = [100, 20];
const MOST_CACHED_NODES: u64 = 30_000;
/// Optimising pays for itself in a run of about this many cycles.
const CYCLES_BEFORE_OPTIMIZING: u64 = 250_000;
/// An idle kernel has long come to rest after this many cycles, and one for each row of a RAM that it may be clearing.
const SETTLING_CYCLES: u64 = 1024;
const MOST_VERSIONS: usize = 6;
/// A version that keeps more of the general code does not pay for its compilation.
const LARGEST_VERSION_PERCENT: usize = 85;

/// The kinds of code. A test can ask for one that a short run would not reach, or a long one would leave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    Interpreted,
    Compiled,
    Optimized,
}

enum General {
    /// With the evaluations that it may yet lose against compiled code.
    Interpreted(Schedule, u64),
    Compiled(Function),
}

/// The clock edge of some equal regions.
struct Edge {
    procedure: Procedure,
    general: General,
    is_optimized: bool,
    /// The test for entering each, and its code.
    versions: Vec<[Function; 2]>,
    samples: Samples,
    /// The mean runs of the general code between two samples, and those left until the next.
    interval: u64,
    countdown: u64,
    random: fastrand::Rng,
}

/// Owns all code that has been made, and the buffer through which its parts pass values.
#[derive(Default)]
struct Compiler {
    code: Vec<Code>,
    scratch: Vec<u64>,
}

impl Compiler {
    fn compile(&mut self, procedures: &[&Procedure], optimize: bool) -> Vec<Function> {
        let compiled = codegen::compile(procedures, optimize);
        self.scratch.resize(self.scratch.len().max(compiled.scratch_words), 0);
        self.code.push(compiled.code);
        compiled.functions
    }

    /// # Safety
    /// The function is one of this compiler's, and the buffers are those that its procedure was written for.
    unsafe fn call(&mut self, function: Function, [state, pins, watched]: [&mut [u64]; 3], cycle: u64) -> bool {
        unsafe {
            function(state.as_mut_ptr(), pins.as_mut_ptr(), watched.as_mut_ptr(), self.scratch.as_mut_ptr(), cycle) != 0
        }
    }
}

/// Code that reads the observed signals.
struct Watch {
    packing: Packing,
    words: Vec<u64>,
    read: Function,
}

pub struct Native {
    netlist: Netlist,
    layout: Layout,
    pin_words: usize,
    state: Vec<u64>,
    cycle: u64,
    optimizes_at: u64,
    settling_cycles: u64,
    compiler: Compiler,
    edges: Vec<Edge>,
    /// For each region, while its edge is interpreted.
    events: Vec<Events>,
    /// Where there is only one region, the version that it entered last.
    shortcut: Option<Function>,
    gather: Function,
    outputs: Function,
    watch: Option<Watch>,
}

impl Edge {
    /// The block is that of a region which has this edge.
    fn run_general(
        &mut self,
        block: &mut [u64],
        pins: &mut [u64],
        cycle: u64,
        events: &mut Events,
        compiler: &mut Compiler,
    ) {
        match &mut self.general {
            &mut General::Compiled(code) => {
                self.countdown -= 1;
                if self.countdown == 0 {
                    self.sample(block, pins, compiler);
                }
                // Safety: the code was made for these buffers.
                unsafe { compiler.call(code, [block, pins, &mut []], cycle) };
            }
            General::Interpreted(schedule, credit) => {
                let (work, size) = (schedule.run(&self.procedure, events, [block, pins], cycle), self.procedure.size());
                let compiled_work = size / COMPILED_SPEEDS[usize::from(size > MOST_CACHED_NODES)];
                *credit = credit.saturating_sub(work.saturating_sub(compiled_work));
                if *credit == 0 {
                    self.general = General::Compiled(compiler.compile(&[&self.procedure], false)[0]);
                }
            }
        }
    }

    #[cold]
    fn sample(&mut self, block: &[u64], pins: &[u64], compiler: &mut Compiler) {
        self.samples.take(block, pins);
        if self.samples.taken == SAMPLES {
            if !std::mem::replace(&mut self.is_optimized, true) {
                self.general = General::Compiled(compiler.compile(&[&self.procedure], true)[0]);
            } else {
                let [entry, edge] = steady::version(&self.procedure, &self.samples.steady());
                if order::size(&edge) * 100 < order::size(&self.procedure) * LARGEST_VERSION_PERCENT {
                    let functions = compiler.compile(&[&entry, &edge], true);
                    self.versions.push([functions[0], functions[1]]);
                }
            }
            self.samples = Samples::new(&self.procedure);
            self.interval *= 3;
        }
        // At random, so as not to fall in step with a loop.
        self.countdown =
            if self.versions.len() < MOST_VERSIONS { self.random.u64(1..2 * self.interval) } else { u64::MAX };
    }
}

impl Native {
    /// With no `tier`, it takes each when that pays.
    pub fn new(netlist: Netlist, tier: Option<Tier>) -> Self {
        let (evaluations, cycles) = match tier {
            None => (EVALUATIONS_PER_COMPILATION, CYCLES_BEFORE_OPTIMIZING),
            Some(Tier::Interpreted) => (u64::MAX, u64::MAX / 4),
            Some(Tier::Compiled) => (0, u64::MAX / 4),
            Some(Tier::Optimized) => (0, 1),
        };
        let ((layout, edges), mut compiler) = (Layout::of(&netlist), Compiler::default());
        let functions = compiler.compile(&[&layout.gather(&netlist), &layout.outputs(&netlist)], false);
        let edge = |procedure: Procedure| Edge {
            samples: Samples::new(&procedure),
            general: General::Interpreted(Schedule::new(&procedure), evaluations.saturating_mul(procedure.size())),
            procedure,
            is_optimized: false,
            versions: Vec::new(),
            interval: (cycles / SAMPLES as u64).max(1),
            countdown: 1,
            random: fastrand::Rng::with_seed(1),
        };
        Self {
            pin_words: Pins::of(&netlist).words,
            state: layout.initial_state(&netlist),
            settling_cycles: SETTLING_CYCLES + netlist.rams.values().map(|ram| u64::from(ram.depth)).max().unwrap_or(0),
            events: layout.regions.iter().map(|_| Events::default()).collect(),
            netlist,
            layout,
            cycle: 0,
            optimizes_at: cycles,
            compiler,
            edges: edges.into_iter().map(edge).collect(),
            shortcut: None,
            gather: functions[0],
            outputs: functions[1],
            watch: None,
        }
    }

    #[cold]
    fn optimize_shared_code(&mut self) {
        let (gather, outputs) = (self.layout.gather(&self.netlist), self.layout.outputs(&self.netlist));
        let functions = self.compiler.compile(&[&gather, &outputs], true);
        (self.gather, self.outputs, self.watch) = (functions[0], functions[1], None);
    }

    #[inline(never)]
    fn run_regions(&mut self, pins: &mut [u64]) {
        let (cycle, is_alone) = (self.cycle, self.layout.regions.len() == 1);
        if !is_alone {
            // Safety: as in `step`.
            unsafe { self.compiler.call(self.gather, [&mut self.state, pins, &mut []], cycle) };
        }
        for (region, events) in self.layout.regions.iter().zip(&mut self.events) {
            let (block, edge) = (&mut self.state[region.base..], &mut self.edges[region.edge]);
            if cycle >= block[UNTIL] {
                continue;
            }
            // Safety: these are the edge's functions, and the block of a region that has this edge.
            let mut call =
                |function, block: &mut [u64]| unsafe { self.compiler.call(function, [block, pins, &mut []], cycle) };
            if block[VERSION] == 0 {
                let entered = edge.versions.iter().position(|&[entry, _]| call(entry, block));
                block[VERSION] = entered.map_or(0, |at| at as u64 + 1);
                self.shortcut = entered.filter(|_| is_alone).map(|at| edge.versions[at][1]);
            }
            if block[VERSION] == 0 || !call(edge.versions[block[VERSION] as usize - 1][1], block) {
                block[VERSION] = 0;
                edge.run_general(block, pins, cycle, events, &mut self.compiler);
            }
        }
    }
}

impl Circuit for Native {
    #[inline(always)]
    fn step(&mut self, pins: &mut [u64]) {
        assert_eq!(pins.len(), self.pin_words);
        if self.cycle == self.optimizes_at {
            self.optimize_shared_code();
        }
        // Safety: the buffers have the sizes of the layout that the code was made for, and every row is masked.
        let has_run = self
            .shortcut
            .filter(|_| self.state[VERSION] != 0)
            .is_some_and(|edge| unsafe { self.compiler.call(edge, [&mut self.state, pins, &mut []], self.cycle) });
        if !has_run {
            self.run_regions(pins);
        }
        if pins[Pins::RESET] != 0 {
            self.layout.reset(&self.netlist, &mut self.state);
            self.events.fill_with(Events::default);
        }
        self.cycle += 1;
        // Safety: as above.
        unsafe { self.compiler.call(self.outputs, [&mut self.state, pins, &mut []], self.cycle) };
    }

    fn set_idle(&mut self, module: ModuleId, is_idle: bool) {
        if let Some(region) = self.layout.regions.iter().find(|region| region.module == Some(module)) {
            self.state[region.base + UNTIL] = if is_idle { self.cycle + self.settling_cycles } else { u64::MAX };
        }
    }

    fn observe(&mut self, pins: &mut [u64]) -> Option<Observed<'_>> {
        assert_eq!(pins.len(), self.pin_words);
        let watch = self.watch.get_or_insert_with(|| {
            let packing = Packing::of(&self.netlist, &self.netlist.observed);
            let procedure = self.layout.watch(&self.netlist, &packing.words);
            let read = self.compiler.compile(&[&procedure], self.cycle > self.optimizes_at)[0];
            Watch { words: vec![0; packing.words.len()], packing, read }
        });
        // Safety: as in `step`, and `words` has the size of its packing.
        unsafe { self.compiler.call(watch.read, [&mut self.state, pins, &mut watch.words], self.cycle) };
        Some(Observed { packing: &watch.packing, words: &watch.words })
    }
}
