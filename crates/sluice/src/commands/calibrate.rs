//! `sluice calibrate`.

use crate::Outcome;
use sluice_board::Board;
use sluice_flow::{calibrate, files};

#[derive(clap::Args)]
pub struct Arguments {
    /// A board that nextpnr can route
    #[arg(long, default_value = "ecp5-ddr")]
    board: String,
    /// How many placements to average
    #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u64).range(1..=100))]
    seeds: u64,
    /// What to add to each delay, for the congestion of a full design
    #[arg(long, value_name = "PERCENT", default_value_t = calibrate::DEFAULT_MARGIN_PERCENT, value_parser = clap::value_parser!(u32).range(0..=200))]
    margin: u32,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let (board, scratch) = (Board::find(&arguments.board)?, files::scratch()?);
    print!("{}", calibrate::calibrate(&board.device, arguments.seeds, arguments.margin, scratch.path())?);
    Ok(())
}
