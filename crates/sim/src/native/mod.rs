//! Simulates a netlist, by interpreting it and by compiling it to native code.
//!
//! `layout` has a `writer` put a clock edge as a `procedure`, in the `idioms` of a processor, and `edge` chooses how
//! to run it. `events` interprets it on `words`. From `samples`, `steady` specialises it. `order` sorts it and `codegen`
//! compiles it.
#![allow(unsafe_code)]

mod codegen;
mod edge;
mod events;
mod idioms;
mod layout;
mod order;
mod procedure;
mod samples;
mod steady;
mod words;
mod writer;

pub use edge::Tier;

use crate::dram::Dram;
use crate::watch::Packing;
use crate::{Circuit, Observed, Pins};
use codegen::{Compiler, Function};
use edge::{Edge, Progress};
use layout::{Layout, UNTIL};
use sluice_netlist::{ModuleId, Netlist};
use std::ops::Range;

/// An idle kernel has long come to rest after this many cycles, and one for each row of a RAM that it may be clearing.
const SETTLING_CYCLES: u64 = 1024;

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
    /// Until the code that regions share has been optimised.
    optimizes_at: Option<u64>,
    settling_cycles: u64,
    compiler: Compiler,
    edges: Vec<Edge>,
    /// For each region.
    progress: Vec<Progress>,
    /// Only where there are several.
    gather: Option<Function>,
    outputs: Function,
    watch: Option<Watch>,
}

/// The code that fills the regions' inboxes, and that which sets the outputs.
fn shared_code(
    layout: &Layout,
    netlist: &Netlist,
    compiler: &mut Compiler,
    optimize: bool,
) -> (Option<Function>, Function) {
    let mut compile = |procedure| compiler.compile([&procedure], optimize)[0];
    ((layout.regions.len() > 1).then(|| compile(layout.gather(netlist))), compile(layout.outputs(netlist)))
}

impl Native {
    /// With no `tier`, it takes each when that pays.
    pub fn new(netlist: Netlist, tier: Option<Tier>) -> Self {
        let ((layout, edges), mut compiler) = (Layout::of(&netlist), Compiler::default());
        let (gather, outputs) = shared_code(&layout, &netlist, &mut compiler, false);
        let design_size = edges.iter().map(procedure::Procedure::size).sum();
        Self {
            pin_words: Pins::of(&netlist).words,
            state: layout.initial_state(&netlist),
            settling_cycles: SETTLING_CYCLES + netlist.rams.values().map(|ram| u64::from(ram.depth)).max().unwrap_or(0),
            progress: layout.regions.iter().map(|_| Progress::default()).collect(),
            netlist,
            layout,
            cycle: 0,
            optimizes_at: Some(edge::cycles_before_optimizing(tier)),
            compiler,
            edges: edges.into_iter().map(|procedure| Edge::new(procedure, design_size, tier)).collect(),
            gather,
            outputs,
            watch: None,
        }
    }

    #[cold]
    fn optimize_shared_code(&mut self) {
        (self.gather, self.outputs) = shared_code(&self.layout, &self.netlist, &mut self.compiler, true);
        (self.optimizes_at, self.watch) = (None, None);
    }

    /// Safety, here and below: the buffers have the sizes of the layout that the code was made for, and every row is masked.
    #[inline(always)]
    fn clock(&mut self, pins: &mut [u64]) {
        let Self { progress, edges, state, compiler, .. } = self;
        let has_run = match &mut progress[..] {
            [alone] => unsafe { alone.stay(|| &edges[0], [state, pins], self.cycle, compiler) },
            _ => false,
        };
        if !has_run {
            self.run_regions(pins);
        }
        self.cycle += 1;
        if !self.layout.edge_has_outputs {
            self.show_outputs(pins);
        }
    }

    #[inline(always)]
    fn show_outputs(&mut self, pins: &mut [u64]) {
        unsafe { self.compiler.call(self.outputs, [&mut self.state, pins, &mut []], self.cycle) };
    }

    #[inline(never)]
    fn run_regions(&mut self, pins: &mut [u64]) {
        let cycle = self.cycle;
        if self.optimizes_at.is_some_and(|due| cycle >= due) {
            self.optimize_shared_code();
        }
        if let Some(gather) = self.gather {
            unsafe { self.compiler.call(gather, [&mut self.state, pins, &mut []], cycle) };
        }
        for (region, progress) in self.layout.regions.iter().zip(&mut self.progress) {
            let (block, edge) = (&mut self.state[region.base..], &mut self.edges[region.edge]);
            // A region that is alone has tried to stay already.
            let has_run = cycle >= block[UNTIL]
                || self.gather.is_some() && unsafe { progress.stay(|| edge, [block, pins], cycle, &mut self.compiler) };
            if !has_run {
                unsafe { edge.run([block, pins], cycle, progress, &mut self.compiler) };
            }
        }
    }
}

impl Circuit for Native {
    fn step(&mut self, pins: &mut [u64]) {
        assert_eq!(pins.len(), self.pin_words);
        self.clock(pins);
        if pins[Pins::RESET] != 0 {
            self.layout.reset(&self.netlist, &mut self.state);
            self.progress.fill_with(Progress::default);
            self.show_outputs(pins);
        }
    }

    fn run(&mut self, pins: &mut [u64], irq: usize, dram: &mut Dram, memory: &mut [u8], cycles: Range<u64>) -> u64 {
        assert!(pins.len() == self.pin_words && pins[Pins::RESET] == 0);
        dram.drive(pins, irq, memory, cycles, |pins| self.clock(pins))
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
            let [read] = self.compiler.compile([&procedure], self.optimizes_at.is_none());
            Watch { words: vec![0; packing.words.len()], packing, read }
        });
        // Safety: as in `clock`, and `words` has the size of its packing.
        unsafe { self.compiler.call(watch.read, [&mut self.state, pins, &mut watch.words], self.cycle) };
        Some(Observed { packing: &watch.packing, words: &watch.words })
    }
}
