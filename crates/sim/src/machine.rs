//! Launches kernels on a circuit through its register map, as a driver would on a board.

use crate::dram::Dram;
use crate::standstill::Watch;
use crate::streams::Streams;
use crate::{Circuit, Instruments, Pins};
use sluice_board::Board;
use sluice_ir::{Ended, Kernel, Launch, Program, Standstill, Stray};
use sluice_netlist::interface::{ACKNOWLEDGE, DONE, Interface, QUEUE, START};
use std::collections::VecDeque;

/// The cycles between looks at the files of I/O channels, and for a standstill.
const SLICE_CYCLES: u64 = 10_000;

pub struct Machine {
    circuit: Box<dyn Circuit>,
    interface: Interface,
    layout: Pins,
    pins: Vec<u64>,
    irq: usize,
    dram: Dram,
    cycle: u64,
    pub streams: Streams,
    watch: Watch,
    /// When each of a kernel's running launches began, the oldest first.
    started: Vec<VecDeque<u64>>,
    pub instruments: Option<Instruments>,
}

impl Machine {
    /// With a seed, memory stalls at random.
    pub fn new(
        circuit: Box<dyn Circuit>,
        layout: Pins,
        interface: Interface,
        program: &Program,
        board: &Board,
        stall_seed: Option<u64>,
    ) -> Self {
        let (dram, started) = (Dram::new(board, &layout, stall_seed), vec![VecDeque::new(); interface.kernels.len()]);
        let mut machine = Self {
            streams: Streams::new(program, &interface, &layout),
            watch: Watch::new(program, &interface, board.memory.latency),
            circuit,
            interface,
            pins: vec![0; layout.words],
            irq: layout.word("irq"),
            layout,
            dram,
            cycle: 0,
            started,
            instruments: None,
        };
        machine.reset();
        machine
    }

    pub fn cycle(&self) -> u64 {
        self.cycle
    }

    /// Stops every launch, empties the channels and starts the autorun kernels again.
    pub fn reset(&mut self) {
        self.dram.clear();
        self.started.fill(VecDeque::new());
        (0..self.started.len()).for_each(|kernel| self.set_idle(kernel, true));
        self.pins[..self.layout.ranges].fill(0);
        self.pins[Pins::RESET] = 1;
        self.circuit.step(&mut self.pins);
        self.pins[Pins::RESET] = 0;
        self.pins[Pins::FAULT] = 0;
    }

    fn set_idle(&mut self, kernel: usize, is_idle: bool) {
        self.interface.probes[kernel].launched.iter().for_each(|&module| self.circuit.set_idle(module, is_idle));
    }

    fn tick(&mut self, memory: &mut [u8]) {
        // A stray write must not reach memory.
        let memory = if self.pins[Pins::FAULT] == 0 { memory } else { &mut [] };
        self.dram.serve(self.cycle, &mut self.pins, memory);
        self.streams.serve(&mut self.pins);
        if let Some(instruments) = &mut self.instruments
            && let Some(signals) = self.circuit.observe(&mut self.pins)
        {
            self.dram.survey(self.cycle, &self.pins);
            instruments.sample(self.cycle, signals, &self.dram);
        }
        self.circuit.step(&mut self.pins);
        self.cycle += 1;
    }

    /// One access to a control register: a write if there is data, else a read.
    fn access(&mut self, address: u32, data: Option<u32>, memory: &mut [u8]) -> u32 {
        let strobe = self.layout.word(if data.is_some() { "csr_write" } else { "csr_read" });
        self.pins[self.layout.word("csr_address")] = address.into();
        self.pins[self.layout.word("csr_writedata")] = data.unwrap_or(0).into();
        self.pins[strobe] = 1;
        self.tick(memory);
        self.pins[strobe] = 0;
        self.pins[self.layout.word("csr_readdata")] as u32
    }

    /// The kernel must not be running.
    pub fn start(&mut self, index: usize, kernel: &Kernel, launch: &Launch, memory: &mut [u8]) {
        for (site, check) in self.interface.checks.iter().enumerate().filter(|(_, check)| check.kernel == index) {
            let (_, bytes) = launch.buffer(&kernel.memories[check.access.memory]).unwrap_or_default();
            let range = [check.access.offset.into(), (bytes + 1).saturating_sub(check.access.bytes.into())];
            self.pins[self.layout.ranges + 2 * site..][..2].copy_from_slice(&range);
        }
        self.set_idle(index, false);
        let registers = self.interface.kernels[index].clone();
        for register in &registers.inputs {
            let words = launch.input(kernel, register.input).to_u32_digits().into_iter().chain(std::iter::repeat(0));
            for (address, word) in (register.address..register.address + register.words).zip(words) {
                self.access(address, Some(word), memory);
            }
        }
        self.started[index].push_back(self.cycle);
        self.instruments.iter_mut().for_each(|instruments| instruments.start(index, self.cycle));
        self.access(registers.control, Some(START | QUEUE), memory);
    }

    /// Runs until a kernel ends, for about `cycles` at most.
    pub fn run(&mut self, cycles: u64, memory: &mut [u8]) -> Option<Ended> {
        let mut outcome = None;
        for slice in 0..=cycles.div_ceil(SLICE_CYCLES) {
            if let Err(error) = self.streams.visit_files() {
                self.reset();
                return Some(Ended::Faulted(error));
            }
            if outcome.is_some() || slice * SLICE_CYCLES >= cycles {
                break;
            }
            outcome = match self.advance(cycles.min(SLICE_CYCLES), memory) {
                None if cycles >= SLICE_CYCLES => self.standstill(memory).map(Ended::Stuck),
                ended => ended,
            };
        }
        self.instruments.iter_mut().for_each(Instruments::flush);
        outcome
    }

    /// Watches until something moves, which is nearly always at once. Verilog shows nothing, so it is never stuck.
    fn standstill(&mut self, memory: &mut [u8]) -> Option<Standstill> {
        if self.interface.channels.is_empty() && self.interface.spins.is_empty() {
            return None;
        }
        self.watch.begin();
        for _ in 0..self.watch.patience {
            let has_news = self.pins[self.irq] != 0 || self.pins[Pins::FAULT] != 0;
            if has_news || self.watch.sees_progress(&self.interface, &self.circuit.observe(&mut self.pins)?) {
                return None;
            }
            self.tick(memory);
        }
        Some(self.watch.describe(&self.interface, &self.circuit.observe(&mut self.pins)?))
    }

    fn advance(&mut self, cycles: u64, memory: &mut [u8]) -> Option<Ended> {
        let end = self.cycle + cycles;
        if self.instruments.is_none() && self.streams.is_empty() {
            self.cycle = self.circuit.run(&mut self.pins, self.irq, &mut self.dram, memory, self.cycle..end);
        }
        while self.cycle < end {
            if self.pins[Pins::FAULT] != 0 {
                let check = &self.interface.checks[self.pins[Pins::FAULT] as usize - 1];
                let outcome = Ended::Strayed {
                    kernel: check.kernel,
                    access: Stray { offset: self.pins[Pins::FAULT + 1] as u32, ..check.access },
                };
                self.reset();
                return Some(outcome);
            }
            if self.pins[self.irq] != 0 {
                return self.acknowledge(memory);
            }
            self.tick(memory);
        }
        None
    }

    fn acknowledge(&mut self, memory: &mut [u8]) -> Option<Ended> {
        let now = self.cycle;
        self.instruments.iter_mut().for_each(|instruments| instruments.pause(now));
        for kernel in 0..self.started.len() {
            let control = self.interface.kernels[kernel].control;
            let oldest = self.started[kernel].front().copied();
            if let Some(start) = oldest.filter(|_| self.access(control, None, memory) & DONE != 0) {
                self.access(control, Some(ACKNOWLEDGE), memory);
                self.started[kernel].pop_front();
                self.set_idle(kernel, self.started[kernel].is_empty());
                self.instruments.iter_mut().for_each(|instruments| instruments.finish(kernel));
                return Some(Ended::Finished { kernel, cycles: now - start });
            }
        }
        unreachable!("the interrupt is raised only by a kernel that was started")
    }
}
