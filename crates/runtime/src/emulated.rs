//! The emulator as an engine. It counts no cycles.

use crate::{Ended, Engine};
use sluice_emulator::{Emulator, Outcome};
use sluice_ir::{ChannelId, Launch};

impl Engine for Emulator {
    fn start(&mut self, kernel: usize, launch: &Launch, memory: &mut [u8]) {
        Emulator::start(self, kernel, launch, memory);
    }

    fn run(&mut self, _: u64, _: &mut [u8]) -> Option<Ended> {
        match Emulator::run(self) {
            Outcome::Finished { kernel } => Some(Ended::Finished { kernel, cycles: 0 }),
            Outcome::Strayed { kernel, access } => Some(Ended::Strayed { kernel, access }),
            Outcome::Faulted(diagnostic) => Some(Ended::Faulted(diagnostic)),
            Outcome::Stuck(standstill) => Some(Ended::Stuck(standstill)),
            Outcome::Running => None,
        }
    }

    fn abort(&mut self) {
        Emulator::abort(self);
    }

    fn write_pipe(&mut self, channel: ChannelId, packet: &[u8]) -> bool {
        Emulator::write_pipe(self, channel, packet)
    }

    fn read_pipe(&mut self, channel: ChannelId, packet: &mut [u8]) -> bool {
        Emulator::read_pipe(self, channel, packet)
    }

    fn cycle(&self) -> u64 {
        0
    }
}
