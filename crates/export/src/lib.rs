//! Packages a design for other tools: as an IP core with Avalon or AXI4 ports, or as a Quartus project.

mod axi;
mod buses;
mod fusesoc;
mod platform_designer;
mod quartus;
mod registers;
mod wrapper;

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

    pub fn ip(&self, protocol: Protocol) -> Result<Files, String> {
        let core = self.core(protocol)?;
        let descriptions = [
            (format!("{}.h", core.name), registers::header(self)),
            ("registers.md".into(), registers::page(self, &core)),
            (format!("{}_hw.tcl", core.name), platform_designer::component(&core)),
            (format!("{}.core", core.name), fusesoc::core(&core)),
        ];
        Ok(core.verilog.into_iter().chain(descriptions).collect())
    }

    /// `options` are those of the vendor's `aoc` that tune Quartus.
    pub fn quartus_project(&self, protocol: Protocol, options: &[String]) -> Result<Files, String> {
        let mut files = self.ip(protocol)?;
        files.extend(quartus::project(&self.core(protocol)?, self.board, options)?);
        Ok(files)
    }
}
