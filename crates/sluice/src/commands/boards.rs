//! `sluice boards`.

use crate::Outcome;
use sluice_board::Board;

pub fn run() -> Outcome {
    for Board { name, description, clock_mhz, memory, .. } in Board::built_in() {
        println!(
            "{name:<10} {description}; {clock_mhz} MHz; {} x {} bits at {} MHz, latency {}",
            memory.banks, memory.width_bits, memory.clock_mhz, memory.latency
        );
    }
    Ok(())
}
