//! A testbench in plain Verilog that repeats a run on the exported top module, and checks every buffer.

use crate::buses::Role;
use crate::{Core, Design, Files, Protocol};
use sluice_board::GlobalMemory;
use sluice_ir::Launch;
use sluice_netlist::interface::{ACKNOWLEDGE, DONE, START};
use std::fmt::Write;

/// What a host did, in order.
pub enum Event {
    /// The address and bytes of a buffer.
    Fill(u64, Vec<u8>),
    Start(usize, Launch),
    Finish(usize),
    Expect(u64, Vec<u8>),
}

#[derive(Default)]
pub struct Recording {
    pub events: Vec<Event>,
    pub cycles: u64,
}

/// The first digit of a line of the script, as `driver.v` takes it. Then come a count of bytes, an address and a word.
#[derive(Clone, Copy)]
enum Command {
    Fill = 1,
    Write,
    Await,
    Expect,
}

const MOST_BYTES: usize = 64 << 20;
pub const SCRIPT: &str = "testbench.hex";

/// The bank that holds an address, and the offset there.
fn locate(memory: &GlobalMemory, address: u64) -> (u64, u64) {
    let (run, banks) = (memory.run_bytes(), u64::from(memory.banks));
    (address / run % banks, address / run / banks * run + address % run)
}

/// Each 32-bit word of a buffer, with its bytes in use and where it is.
fn words(memory: &GlobalMemory, address: u64, bytes: &[u8]) -> impl Iterator<Item = (usize, (u64, u64), u32)> {
    let word = |chunk: &[u8]| chunk.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
    bytes.chunks(4).zip((address..).step_by(4)).map(move |(chunk, at)| (chunk.len(), locate(memory, at), word(chunk)))
}

fn script(design: &Design, events: &[Event], span: u64) -> String {
    let mut text = String::new();
    let mut line = |command: Command, bytes: usize, address: u64, word: u32| {
        let _ = writeln!(text, "{:x}{bytes:x}_{address:08x}_{word:08x}", command as u8);
    };
    for event in events {
        match event {
            Event::Fill(address, bytes) | Event::Expect(address, bytes) => {
                let command = if matches!(event, Event::Fill(..)) { Command::Fill } else { Command::Expect };
                let words = words(&design.board.memory, *address, bytes);
                words.for_each(|(bytes, (bank, offset), word)| line(command, bytes, bank * span + offset, word));
            }
            Event::Start(kernel, launch) => {
                let map = &design.interface.kernels[*kernel];
                for register in &map.inputs {
                    let words = launch.input(&design.program.kernels[*kernel], register.input).to_u32_digits();
                    let words = words.into_iter().chain(std::iter::repeat(0)).take(register.words as usize);
                    words.zip(register.address..).for_each(|(word, at)| line(Command::Write, 4, at.into(), word));
                }
                line(Command::Write, 4, map.control.into(), START);
            }
            Event::Finish(kernel) => {
                let control = design.interface.kernels[*kernel].control.into();
                line(Command::Await, 4, control, DONE);
                line(Command::Write, 4, control, ACKNOWLEDGE);
            }
        }
    }
    text
}

pub fn files(design: &Design, core: &Core, Recording { events, cycles }: &Recording) -> Result<Files, String> {
    if core.buses.iter().any(|bus| matches!(bus.role, Role::StreamIn | Role::StreamOut)) {
        return Err("a testbench cannot record I/O channels or host pipes\n  fix: export without `--testbench`".into());
    }
    let memory = &design.board.memory;
    let buffers =
        || events.iter().filter_map(|event| if let Event::Fill(at, bytes) = event { Some((*at, bytes)) } else { None });
    if buffers().map(|(_, bytes)| bytes.len()).sum::<usize>() > MOST_BYTES {
        return Err(format!(
            "a testbench holds at most {} MiB\n  fix: record a run with smaller buffers",
            MOST_BYTES >> 20
        ));
    }
    let offsets = buffers().flat_map(|(at, bytes)| words(memory, at, bytes)).map(|(_, (_, offset), _)| offset + 4);
    let span = offsets.max().unwrap_or(1).next_multiple_of(memory.word_bytes().into());
    let (script, name) = (script(design, events, span), &core.name);
    let ports = || core.buses.iter().flat_map(|bus| &bus.ports);
    let declare = |port: &crate::buses::Port| match port.is_input {
        true => format!("  reg [{}:0] {} = 0;\n", port.width - 1, port.name),
        false => format!("  wire [{}:0] {};\n", port.width - 1, port.name),
    };
    let connections: Vec<_> = ports().map(|port| format!(".{0}({0})", port.name)).collect();
    let (control, bank) = match core.protocol {
        Protocol::Avalon => (include_str!("avalon_control.v"), include_str!("avalon_bank.v")),
        Protocol::Axi => (include_str!("axi_control.v"), include_str!("axi_bank.v")),
    };
    let banks = core.buses.iter().filter_map(|bus| match bus.role {
        Role::Memory { bank: number } => Some(bank.replace("BUS", &bus.name).replace("BANK", &number.to_string())),
        _ => None,
    });
    let text = format!(
        "// Generated by Sluice. It reads {SCRIPT} from the folder that it runs in; +seed=N changes its stalls.
module {name}_testbench;
  localparam SCRIPT = \"{SCRIPT}\", LINES = {}, PORTS = {}, SPAN = {span}, WORD_BYTES = {};
  localparam [63:0] MOST_CYCLES = 64'd{};
{}  {} kernels (\n    {}\n  );\n\n{}\n{control}\n{}\n{}endmodule\n",
        script.lines().count(),
        memory.banks,
        memory.word_bytes(),
        // Its memory serves one burst at a time, and stalls.
        100 * cycles + 100_000,
        ports().map(declare).collect::<String>(),
        core.top,
        connections.join(",\n    "),
        include_str!("memory.v"),
        banks.collect::<Vec<_>>().join("\n"),
        include_str!("driver.v"),
    );
    Ok(vec![(format!("{name}_testbench.v"), text), (SCRIPT.into(), script)])
}
