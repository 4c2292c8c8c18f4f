//! The clocks that are worth scheduling for, and `--clock auto`.

use sluice_board::Board;
use sluice_compiler::Log;
use sluice_ir::{Kernel, Op, Program, Scope};
use sluice_report::{Place, Report};

/// Tenths of the board's clock. Above these, queues and memory units set the clock whatever the schedule is.
const TENTHS: std::ops::RangeInclusive<u32> = 4..=13;
/// The iterations that a loop is taken to have if they are not a constant.
const UNKNOWN_TRIPS: f64 = 1000.0;
/// A higher clock costs registers, so it must gain this factor.
const LEAST_GAIN: f64 = 1.02;

/// In rising order.
pub fn ladder(board: &Board) -> Vec<f64> {
    let clock = |tenths: u32| (board.clock_mhz * f64::from(tenths) / 10.0).round();
    let mut clocks: Vec<f64> =
        TENTHS.map(|tenths| if tenths == 10 { board.clock_mhz } else { clock(tenths) }).collect();
    clocks.retain(|&clock| board.clone().at_clock(clock).is_ok());
    clocks.dedup();
    clocks
}

/// The cycles of one pass through a body, from each loop's II and what memory allows it.
fn cycles(program: &Program, kernel: &Kernel, scope: Scope, report: &Report) -> f64 {
    let (name, mut total) = (kernel.signature.name.as_str(), 0.0);
    for &value in kernel.body_of(scope) {
        let Op::Loop(id) = kernel[value].op else { continue };
        let pos = kernel.loops[id].pos;
        let is_it = |row_kernel: &str, place: &Place| {
            row_kernel.split('[').next() == Some(name)
                && (place.line, place.file.as_str()) == (pos.line, program.sources.name(pos))
        };
        let intervals = report.loops.iter().filter(|row| is_it(&row.kernel, &row.place)).filter_map(|row| row.ii);
        let by_memory = report.bandwidths.iter().filter(|row| is_it(&row.kernel, &row.place));
        let limits = intervals.map(|ii| ii as f64).chain(by_memory.map(|row| row.least_cycles_per_iteration));
        let trips = kernel.repeats(id).and_then(|repeats| kernel.constant_u64(repeats));
        total += trips.map_or(UNKNOWN_TRIPS, |repeats| repeats as f64 + 1.0)
            * limits.fold(cycles(program, kernel, Some(id), report).max(1.0), f64::max);
    }
    total
}

/// The clock at which the program's kernels are modelled to end soonest. `program_at` compiles it for a clock.
pub fn fastest(name: &str, board: &Board, program_at: impl Fn(f64) -> Option<Program>) -> f64 {
    let microseconds = |clock: f64| {
        let (program, board) = (program_at(clock)?, board.clone().at_clock(clock).ok()?);
        let report = sluice_compiler::hardware(name, &program, &board, &mut Log::default())?.report;
        let total: f64 = program.kernels.iter().map(|kernel| cycles(&program, kernel, None, &report)).sum();
        report.fits().then_some((clock, total / clock))
    };
    let timed: Vec<_> = ladder(board).into_iter().filter_map(microseconds).collect();
    let least = timed.iter().map(|&(_, time)| time).fold(f64::MAX, f64::min);
    // Without loops there is nothing to gain.
    let lowest = timed.iter().find(|&&(_, time)| time > 0.0 && time <= least * LEAST_GAIN);
    lowest.map_or(board.clock_mhz, |&(clock, _)| clock)
}
