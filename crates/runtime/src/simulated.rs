//! The interpreter and the simulator as engines.

use crate::{Ended, Engine, Settings, Target};
use sluice_board::Board;
use sluice_compiler::Design;
use sluice_ir::{ChannelId, Launch, Program, interpret};
use sluice_sim::{Circuit, Instruments, Machine, Native, Pins, Shadowed, Subject, verilated};
use std::collections::VecDeque;
use std::sync::Arc;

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
            true => Box::new(Shadowed::new(verilated, Box::new(Native::new(design.netlist, settings.tier)))),
            false => verilated,
        }
    } else {
        Box::new(Native::new(design.netlist, settings.tier))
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
