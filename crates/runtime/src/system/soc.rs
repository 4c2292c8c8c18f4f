//! Stands in for Linux's UIO driver: its registers are the system's pins, and its buffer is the memory model's.

use memmap2::{MmapMut, MmapOptions};
use sluice_board::Board;
use sluice_export::System;
use sluice_flow::files;
use sluice_hardware::uio::{Map, Node, Uio};
use sluice_hardware::{Window, shell};
use sluice_sim::dram::Dram;
use sluice_sim::verilated::Verilated;
use sluice_sim::{Circuit, Pins};

const PAUSE_CYCLES: u32 = 10_000;

pub struct Simulated {
    circuit: Verilated,
    layout: Pins,
    pins: Vec<u64>,
    dram: Dram,
    /// All of the processor's memory.
    memory: MmapMut,
    window: Window,
    cycle: u64,
}

pub fn link(system: &System, board: &Board, stall_seed: Option<u64>) -> Result<Uio<Simulated>, String> {
    let (circuit, layout) = super::verilate(&system.verilog, &system.top, &system.ports, board)?;
    let sysfs = files::scratch()?;
    let Window { base, bytes } = sluice_export::DMA_BUFFER;
    for (name, value) in [("map0/size", (4 * shell::WORDS).into()), ("map1/addr", base.into()), ("map1/size", bytes)] {
        files::write(&sysfs.path().join("maps").join(name), format!("{value:#x}\n"))?;
    }
    Uio::new(sysfs.path(), |window| {
        let memory =
            MmapOptions::new().len(window.base as usize + window.bytes as usize).no_reserve_swap().map_anon()?;
        let (pins, dram) = (vec![0; layout.words], Dram::new(board, &layout, stall_seed));
        let mut node = Simulated { circuit, layout, pins, dram, memory, window, cycle: 0 };
        // The shell leaves reset first, and resets the kernels.
        node.pins[Pins::RESET] = 1;
        (0..2).for_each(|_| node.circuit.step(&mut node.pins));
        node.pins[Pins::RESET] = 0;
        Ok(node)
    })
}

impl Simulated {
    fn tick(&mut self) {
        self.dram.serve(self.cycle, &mut self.pins, &mut self.memory);
        self.circuit.step(&mut self.pins);
        self.cycle += 1;
    }

    fn access(&mut self, strobe: &str, word: usize, value: u32) -> u32 {
        for (port, value) in [("csr_address", word as u64), ("csr_writedata", value.into()), (strobe, 1)] {
            self.pins[self.layout.word(port)] = value;
        }
        self.tick();
        self.pins[self.layout.word(strobe)] = 0;
        self.pins[self.layout.word("csr_readdata")] as u32
    }

    fn buffer(&mut self, word: usize) -> &mut [u8; 4] {
        &mut self.memory[self.window.base as usize..].as_chunks_mut().0[word]
    }
}

impl Node for Simulated {
    fn load(&mut self, map: Map, word: usize) -> u32 {
        match map {
            Map::Registers => self.access("csr_read", word, 0),
            Map::Buffer => u32::from_le_bytes(*self.buffer(word)),
        }
    }

    fn store(&mut self, map: Map, word: usize, value: u32) {
        match map {
            Map::Registers => _ = self.access("csr_write", word, value),
            Map::Buffer => *self.buffer(word) = value.to_le_bytes(),
        }
    }

    fn await_interrupt(&mut self) -> std::io::Result<()> {
        let (irq, end) = (self.layout.word("irq"), self.cycle + u64::from(PAUSE_CYCLES));
        while self.pins[irq] == 0 && self.cycle < end {
            self.tick();
        }
        Ok(())
    }
}
