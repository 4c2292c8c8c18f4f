//! The ULX3S from its pins inwards. A pseudo-terminal stands in for its USB port, and each bit is driven on the wire.

use serial2::SerialPort;
use sluice_board::Board;
use sluice_export::{SERIAL_LINK, System};
use sluice_flow::ulx3s;
use sluice_hardware::serial::BAUD;
use sluice_sim::verilated::Verilated;
use sluice_sim::{Circuit, Pins};
use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::JoinHandle;
use std::time::Duration;

/// A start bit, eight of data and a stop bit.
const FRAME_BITS: u32 = 10;
/// For the SDRAM to start.
const POWER_UP_SECONDS: f64 = 300e-6;
/// After this many silent frames, time stands still until the host sends more.
const QUIET_FRAMES: u32 = 64;

/// Dropping it pulls the plug.
pub struct SerialBoard {
    pub port: PathBuf,
    is_powered: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

struct Wires {
    circuit: Verilated,
    pins: Vec<u64>,
    rx: usize,
    tx: usize,
    broken_rule: usize,
    cycles_per_bit: f64,
    /// The cycles since the start of the frame that the board is sending, and its bits so far.
    incoming: Option<(f64, Vec<bool>)>,
    sent: Vec<u8>,
}

impl SerialBoard {
    pub fn start(system: &System, board: &Board) -> Result<Self, String> {
        let top = ulx3s::surround(&system.top, board.clock_mhz, SERIAL_LINK)?.verilog;
        let bench = format!("`define CLOCK_MHZ {:?}\n{}", board.clock_mhz, ulx3s::BENCH);
        let verilog = [&[("board.v".into(), top), ("bench.v".into(), bench)], &system.verilog[..]].concat();
        let ports = [("serial_rx".into(), true, 1), ("serial_tx".into(), false, 1), ("broken_rule".into(), false, 4)];
        let (circuit, layout) = super::verilate(&verilog, "ulx3s_bench", &ports, board)?;
        let ([rx, tx, broken_rule], hertz) = (ports.map(|(name, ..)| layout.word(&name)), board.clock_mhz * 1e6);
        let (pins, cycles_per_bit) = (vec![0; layout.words], hertz / f64::from(BAUD));
        let mut wires = Wires { circuit, pins, rx, tx, broken_rule, cycles_per_bit, incoming: None, sent: Vec::new() };
        wires.pins[rx] = 1;
        for cycle in 0..(POWER_UP_SECONDS * hertz) as u32 {
            wires.pins[Pins::RESET] = (cycle < 8).into();
            wires.circuit.step(&mut wires.pins);
        }
        let plug = || {
            let (master, slave) = SerialPort::pair()?;
            let port = std::fs::read_link(format!("/proc/self/fd/{}", slave.as_raw_fd()))?;
            let is_powered = Arc::new(AtomicBool::new(true));
            let power = is_powered.clone();
            let thread = std::thread::Builder::new().stack_size(sluice_compiler::STACK_BYTES).spawn(move || {
                // A terminal that nobody has open reads as hung up.
                let _open = slave;
                wires
                    .serve(master, &power)
                    .unwrap_or_else(|error| eprintln!("error: the simulated board stopped: {error}"));
            })?;
            Ok(Self { port, is_powered, thread: Some(thread) })
        };
        plug().map_err(|error: io::Error| format!("cannot make a pseudo-terminal: {error}"))
    }
}

impl Drop for SerialBoard {
    fn drop(&mut self) {
        self.is_powered.store(false, Relaxed);
        _ = self.thread.take().map(JoinHandle::join);
    }
}

impl Wires {
    fn serve(&mut self, mut terminal: SerialPort, is_powered: &AtomicBool) -> io::Result<()> {
        let (mut waiting, mut quiet, mut buffer) = (VecDeque::new(), 0, [0; 2048]);
        while is_powered.load(Relaxed) {
            if waiting.is_empty() {
                terminal.set_read_timeout(Duration::from_millis(if quiet < QUIET_FRAMES { 0 } else { 20 }))?;
                match terminal.read(&mut buffer) {
                    Ok(count) => waiting.extend(&buffer[..count]),
                    Err(error) if [ErrorKind::TimedOut, ErrorKind::Interrupted].contains(&error.kind()) => {}
                    Err(error) => return Err(error),
                }
            }
            let byte = waiting.pop_front();
            self.frame(byte);
            quiet = if byte.is_some() || !self.sent.is_empty() { 0 } else { quiet.saturating_add(1) };
            terminal.write_all(&std::mem::take(&mut self.sent))?;
            if let rule @ 1.. = self.pins[self.broken_rule] {
                return Err(io::Error::other(format!("the controller broke rule {rule} of the SDRAM's model")));
            }
        }
        Ok(())
    }

    /// The time of one byte, which the host may be sending.
    fn frame(&mut self, byte: Option<u8>) {
        let levels = byte.map_or(u64::MAX, |byte| (!0xff | u64::from(byte)) << 1);
        for cycle in 0..(f64::from(FRAME_BITS) * self.cycles_per_bit).ceil() as u32 {
            self.pins[self.rx] = levels >> (f64::from(cycle) / self.cycles_per_bit) as u32 & 1;
            self.circuit.step(&mut self.pins);
            self.listen(self.pins[self.tx] != 0);
        }
    }

    /// Takes each bit at its middle.
    fn listen(&mut self, level: bool) {
        let Some((cycles, bits)) = &mut self.incoming else {
            self.incoming = (!level).then(Default::default);
            return;
        };
        *cycles += 1.0;
        if *cycles >= (bits.len() as f64 + 0.5) * self.cycles_per_bit {
            bits.push(level);
        }
        if bits.len() == FRAME_BITS as usize {
            self.sent.push(bits[1..9].iter().rev().fold(0, |byte, &bit| byte << 1 | u8::from(bit)));
            self.incoming = None;
        }
    }
}
