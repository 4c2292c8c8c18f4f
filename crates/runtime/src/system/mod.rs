//! A board's whole system under Verilator, reached through the driver of the real board.

mod soc;
mod ulx3s;

pub use ulx3s::SerialBoard;

use sluice_board::Board;
use sluice_export::{Platform, System};
use sluice_hardware::Connection;
use sluice_hardware::serial::Serial;
use sluice_netlist::Net;
use sluice_sim::{Pins, verilated};
use std::sync::{Arc, Mutex};

pub(crate) fn connect(
    system: &System,
    board: &Board,
    stall_seed: Option<u64>,
) -> Result<Arc<Mutex<Connection>>, String> {
    Ok(match system.platform {
        Platform::Ulx3s => {
            let simulated = SerialBoard::start(system, board)?;
            Connection::holding(Box::new(Serial::open(&simulated.port, board.memory.bytes())?), simulated)
        }
        Platform::CycloneSoc | Platform::ArriaSoc => Connection::new(Box::new(soc::link(system, board, stall_seed)?)),
    })
}

/// Each port is its name, whether it is an input, and its width.
fn verilate(
    verilog: &[(String, String)],
    top: &str,
    ports: &[(String, bool, u32)],
    board: &Board,
) -> Result<(verilated::Verilated, Pins), String> {
    let net = Net::new(top, "", &board.device);
    for (name, is_input, width) in ports {
        match is_input {
            true => _ = net.input(name, *width),
            false => net.output(name, net.wire(name, *width)),
        }
    }
    let pins = Pins::of(&net.finish());
    // As on a board, there are no bounds checks.
    let library =
        sluice_flow::verilator::build(verilog, top, "SLUICE_SYSTEM", verilated::HEADER, &verilated::harness(&pins))?;
    Ok((verilated::Verilated::load(&library, &pins)?, pins))
}
