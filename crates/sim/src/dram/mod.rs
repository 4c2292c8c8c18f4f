//! Global memory: for each bank, an Avalon-MM port in front of a model of its DRAM.

mod controller;
mod port;
mod replies;

pub use controller::{Activity, Controller, Moves};

use crate::Pins;
use port::Port;
use sluice_board::Board;
use std::ops::Range;

pub struct Dram {
    pub(crate) ports: Vec<Port>,
    /// A kernel cycle, in picoseconds with 32 bits of fraction.
    period: u64,
}

impl Dram {
    /// With a seed, the ports also stall at random.
    pub fn new(board: &Board, pins: &Pins, stall_seed: Option<u64>) -> Self {
        let port = |bank: u32| Port::new(board, bank, pins, stall_seed.map(|seed| seed.wrapping_add(bank.into())));
        Self {
            ports: (0..board.memory.banks).map(port).collect(),
            period: (1e6 / board.clock_mhz * 2f64.powi(32)).ceil() as u64,
        }
    }

    /// Forgets all that is under way, as after a reset.
    pub fn clear(&mut self) {
        self.ports.iter_mut().for_each(Port::clear);
    }

    /// Reads the ports' outputs and sets their inputs for this cycle.
    #[inline(always)]
    pub fn serve(&mut self, cycle: u64, pins: &mut [u64], memory: &mut [u8]) {
        let now = time(cycle, self.period);
        self.ports.iter_mut().for_each(|port| _ = port.serve(now, pins, memory));
    }

    /// Steps through `cycles` with only memory attached, and gives the cycle at which it stopped: early, if the word
    /// `irq` is set or a check fails.
    #[inline(always)]
    pub fn drive(
        &mut self,
        pins: &mut [u64],
        irq: usize,
        memory: &mut [u8],
        cycles: Range<u64>,
        mut step: impl FnMut(&mut [u64]),
    ) -> u64 {
        let Some((first, others)) = self.ports.split_first_mut() else { unreachable!("a board has a bank") };
        let ([read, write], period, mut cycle) = (first.strobes(), self.period, cycles.start);
        while cycle < cycles.end && pins[Pins::FAULT] | pins[irq] == 0 {
            let now = time(cycle, period);
            let mut calm_until = first.serve(now, pins, memory);
            others.iter_mut().for_each(|port| calm_until = calm_until.min(port.serve(now, pins, memory)));
            let is_calm = |pins: &[u64]| {
                pins[Pins::FAULT] | pins[irq] | pins[read] | pins[write] == 0
                    && !others.iter().any(|port| port.has_command(pins))
            };
            step(pins);
            cycle += 1;
            while time(cycle, period) < calm_until && cycle < cycles.end && is_calm(pins) {
                step(pins);
                cycle += 1;
            }
        }
        cycle
    }

    /// Notes what each bank is doing in a cycle that has been served. A profile needs this in every cycle.
    pub fn survey(&mut self, cycle: u64, pins: &[u64]) {
        let now = time(cycle, self.period);
        self.ports.iter_mut().for_each(|port| port.survey(now, pins));
    }
}

#[inline]
fn time(cycle: u64, period: u64) -> u64 {
    ((u128::from(cycle) * u128::from(period)) >> 32) as u64
}
