//! The ways to run a program's kernels.

use crate::Settings;
use sluice_board::Board;
use sluice_compiler::Design;
use sluice_ir::{ChannelId, Launch, Program, interpret};
pub use sluice_sim::Ended;
use sluice_sim::{Circuit, Instruments, Machine, Native, Pins, Shadowed, Subject, verilated};
use std::collections::VecDeque;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Target {
    /// The interpreter that defines what is right. It counts no cycles.
    Interpreter,
    /// Native code. It counts no cycles either.
    Emulator,
    #[default]
    Simulator,
    /// The written Verilog, under Verilator.
    Verilog,
}

const TARGETS: [(&str, Target); 4] = [
    ("interpreter", Target::Interpreter),
    ("emu", Target::Emulator),
    ("sim", Target::Simulator),
    ("rtl", Target::Verilog),
];

impl std::str::FromStr for Target {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = TARGETS.iter().find(|(known, _)| *known == name);
        found
            .map(|&(_, target)| target)
            .ok_or_else(|| format!("choose one of: {}", TARGETS.map(|(name, _)| name).join(", ")))
    }
}

impl std::fmt::Display for Target {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        TARGETS.iter().filter(|(_, target)| target == self).try_for_each(|(name, _)| out.write_str(name))
    }
}

/// A program's kernels, each of which can have [`Engine::launches`] running. `memory` is all of device memory.
pub trait Engine: Send {
    fn start(&mut self, kernel: usize, launch: &Launch, memory: &mut [u8]);
    /// How many launches a kernel takes at a time. They end in order.
    fn launches(&self, _kernel: usize) -> usize {
        1
    }
    /// Runs until a launch ends, for about `cycles` at most.
    fn run(&mut self, cycles: u64, memory: &mut [u8]) -> Option<Ended>;
    /// Drops every running launch, empties the channels and restarts the autorun kernels.
    fn abort(&mut self) {}
    /// Whether a channel that the host writes had room for the packet.
    fn write_pipe(&mut self, _channel: ChannelId, _packet: &[u8]) -> bool {
        false
    }
    /// Whether a channel that the host reads had a packet.
    fn read_pipe(&mut self, _channel: ChannelId, _packet: &mut [u8]) -> bool {
        false
    }
    /// The kernel cycles that have passed.
    fn cycle(&self) -> u64;
}

pub fn interpreter(program: Arc<Program>) -> Box<dyn Engine> {
    Box::new(Interpreted {
        on_chip: vec![Default::default(); program.kernels.len()],
        program,
        waiting: VecDeque::new(),
    })
}

pub fn simulator(
    program: Arc<Program>,
    mut design: Design,
    board: &Board,
    settings: &Settings,
) -> Result<Box<dyn Engine>, String> {
    let pins = Pins::of(&design.netlist);
    let instruments = Instruments::new(&settings.recordings, &mut design.netlist, || Subject {
        program: program.clone(),
        interface: design.interface.clone(),
        report: design.report.clone(),
        board: board.clone(),
    })?;
    let circuit: Box<dyn Circuit> = if settings.target == Target::Verilog {
        let (verilog, top) =
            (sluice_compiler::write_verilog(&design, &program), sluice_compiler::top_module(&design.report.name));
        let library = sluice_flow::verilator::build(
            &verilog,
            &top,
            verilated::MACRO,
            verilated::HEADER,
            &verilated::harness(&pins),
        )?;
        let verilated = Box::new(verilated::Verilated::load(&library, &pins)?);
        // Verilog shows no inner signal, so profiles and deadlock reports come from the simulator beside it.
        let can_wait = !design.interface.sites.is_empty() || !design.interface.spins.is_empty();
        match instruments.is_some() || can_wait {
            true => Box::new(Shadowed::new(verilated, Box::new(Native::new(design.netlist, settings.warm_cycles)))),
            false => verilated,
        }
    } else {
        Box::new(Native::new(design.netlist, settings.warm_cycles))
    };
    // Instruments tell launches apart only if they do not overlap.
    let launches = design
        .interface
        .kernels
        .iter()
        .map(|it| if instruments.is_some() { 1 } else { it.launches as usize })
        .collect();
    let mut machine = Machine::new(circuit, pins, design.interface, &program, board, settings.stall_seed);
    machine.instruments = instruments;
    Ok(Box::new(Simulated { program, machine, launches }))
}

struct Simulated {
    program: Arc<Program>,
    machine: Machine,
    launches: Vec<usize>,
}

impl Engine for Simulated {
    fn launches(&self, kernel: usize) -> usize {
        self.launches[kernel]
    }

    fn start(&mut self, kernel: usize, launch: &Launch, memory: &mut [u8]) {
        self.machine.start(kernel, &self.program.kernels[kernel], launch, memory);
    }

    fn run(&mut self, cycles: u64, memory: &mut [u8]) -> Option<Ended> {
        self.machine.run(cycles, memory)
    }

    fn abort(&mut self) {
        self.machine.reset();
    }

    fn write_pipe(&mut self, channel: ChannelId, packet: &[u8]) -> bool {
        self.machine.streams.write_pipe(channel, packet)
    }

    fn read_pipe(&mut self, channel: ChannelId, packet: &mut [u8]) -> bool {
        self.machine.streams.read_pipe(channel, packet)
    }

    fn cycle(&self) -> u64 {
        self.machine.cycle()
    }
}

struct Interpreted {
    program: Arc<Program>,
    waiting: VecDeque<(usize, Launch)>,
    on_chip: Vec<interpret::OnChip>,
}

impl Engine for Interpreted {
    fn start(&mut self, kernel: usize, launch: &Launch, _: &mut [u8]) {
        self.waiting.push_back((kernel, launch.clone()));
    }

    fn run(&mut self, _: u64, memory: &mut [u8]) -> Option<Ended> {
        let (kernel, launch) = self.waiting.pop_front()?;
        Some(match self.on_chip[kernel].run(&self.program.kernels[kernel], &launch, memory) {
            Ok(_) => Ended::Finished { kernel, cycles: 0 },
            Err(access) => {
                self.waiting.clear();
                Ended::Strayed { kernel, access }
            }
        })
    }

    fn cycle(&self) -> u64 {
        0
    }
}
