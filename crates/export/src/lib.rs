//! Packages a design for other tools: as an IP core with Avalon or AXI4 ports, as a Quartus project, or
//! inside the shell that a board's driver expects.

mod axi;
mod buses;
mod fusesoc;
mod overlay;
mod platform_designer;
mod quartus;
mod registers;
mod shell;
mod system;
mod testbench;
mod wrapper;

pub use overlay::DMA_BUFFER;
pub use system::{Platform, SERIAL_LINK, System};
pub use testbench::{Event, Recording};

use sluice_board::Board;
use sluice_ir::Program;
use sluice_netlist::interface::Interface;
use sluice_netlist::{Netlist, verilog};

/// The path and text of each file.
pub type Files = Vec<(String, String)>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    Avalon,
    Axi,
}

pub struct Design<'a> {
    /// The source's stem, which may hold any character.
    pub stem: &'a str,
    pub program: &'a Program,
    pub netlist: &'a Netlist,
    pub interface: &'a Interface,
    pub board: &'a Board,
}

/// A top module, with its buses and its Verilog.
struct Core {
    name: String,
    top: String,
    protocol: Protocol,
    buses: Vec<buses::Bus>,
    verilog: Files,
}

/// A tool's word for a file of Verilog, of SystemVerilog, or that others include. RTL libraries have the last two.
fn by_language(path: &str, [verilog, system_verilog, included]: [&'static str; 3]) -> &'static str {
    match path.rsplit('.').next() {
        Some("sv") => system_verilog,
        Some("vh" | "svh") => included,
        _ => verilog,
    }
}

impl Design<'_> {
    /// The name that goes into Verilog, C and Tcl. It has only letters, digits and `_`.
    pub fn name(&self) -> String {
        verilog::identifier(self.stem)
    }

    fn core(&self, protocol: Protocol) -> Result<Core, String> {
        let memory = &self.board.memory;
        if protocol == Protocol::Axi && memory.max_burst * memory.word_bytes() > 1 << axi::PAGE_BITS {
            return Err("an AXI4 burst holds at most 4096 bytes\n  fix: lower `max_burst` in the board file".into());
        }
        let mut core = Core {
            name: self.name(),
            top: verilog::identifier(&format!("{}_top", self.stem)),
            protocol: Protocol::Avalon,
            buses: buses::avalon(self),
            verilog: verilog::write(self.netlist, &self.program.sources, self.stem),
        };
        if protocol == Protocol::Axi {
            core = wrapper::with_axi(self, core);
        }
        core.verilog.iter_mut().for_each(|(path, _)| path.insert_str(0, "rtl/"));
        Ok(core)
    }

    pub fn ip(&self, protocol: Protocol, recording: Option<&Recording>) -> Result<Files, String> {
        let core = self.core(protocol)?;
        let testbench = recording.map_or(Ok(Vec::new()), |recording| testbench::files(self, &core, recording))?;
        let descriptions = [
            (format!("{}.h", core.name), registers::header(self)),
            ("registers.md".into(), registers::page(self, &core)),
            (format!("{}_hw.tcl", core.name), platform_designer::component(&core)),
            (format!("{}.core", core.name), fusesoc::core(&core, recording.is_some())),
        ];
        Ok(core.verilog.into_iter().chain(descriptions).chain(testbench).collect())
    }

    /// The files beside the IP's. `options` are those of the vendor's `aoc` that tune Quartus, and `regions` are
    /// assignments to instances in the design's own top module.
    pub fn quartus_project(&self, protocol: Protocol, options: &[String], regions: &str) -> Result<Files, String> {
        quartus::project(&self.core(protocol)?, self.board, options, regions)
    }
}
