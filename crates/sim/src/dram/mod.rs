//! Global memory: for each bank, an Avalon-MM port in front of a model of its DRAM.

mod controller;
mod port;

pub use controller::{Activity, Controller};

use crate::Pins;
use port::Port;
use sluice_board::Board;

pub struct Dram {
    pub(crate) ports: Vec<Port>,
    /// A kernel cycle, in picoseconds.
    period: f64,
}

impl Dram {
    /// With a seed, the ports also stall at random.
    pub fn new(board: &Board, pins: &Pins, stall_seed: Option<u64>) -> Self {
        let port = |bank: u32| Port::new(board, bank, pins, stall_seed.map(|seed| seed.wrapping_add(bank.into())));
        Self { ports: (0..board.memory.banks).map(port).collect(), period: 1e6 / board.clock_mhz }
    }

    /// Forgets all that is under way, as after a reset.
    pub fn clear(&mut self) {
        self.ports.iter_mut().for_each(Port::clear);
    }

    /// Reads the ports' outputs and sets their inputs for this cycle.
    pub fn serve(&mut self, cycle: u64, pins: &mut [u64], memory: &mut [u8]) {
        let now = (cycle as f64 * self.period) as u64;
        for port in &mut self.ports {
            port.serve(now, pins, memory);
        }
    }
}
