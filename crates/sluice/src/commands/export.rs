//! `sluice export`.

use super::build::{Built, checked};
use crate::{Failure, Outcome, progress};
use sluice_board::Board;
use sluice_compiler::{Binary, Log, output};
use sluice_export::{Design, Files, Platform, Protocol, Recording};
use sluice_flow::{quartus, tool::QUARTUS, ulx3s};
use sluice_report::Report;
use sluice_runner::Script;
use sluice_runtime::{Device, Executable, Settings, lock};
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Bus {
    Avalon,
    Axi,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder that `sluice build` wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The protocol of the control, memory and stream ports
    #[arg(long, value_enum, default_value = "avalon")]
    bus: Bus,
    /// Also write a Quartus project, and compile it if Quartus is on PATH
    #[arg(long)]
    quartus: bool,
    /// Only write the Quartus project
    #[arg(long, requires = "quartus")]
    no_compile: bool,
    /// Simulate these launches, written as for `sluice run`, and write a testbench that repeats them
    #[arg(long, num_args = 1.., allow_negative_numbers = true, value_name = "LAUNCH")]
    testbench: Vec<String>,
    /// Write what Sluice's driver needs to run the kernels on a ulx3s, de10nano or a10soc
    #[arg(long, conflicts_with_all = ["bus", "quartus", "testbench"])]
    system: bool,
    /// Build profile counters into the system
    #[arg(long, requires = "system")]
    counters: bool,
    /// The folder to write [default: DIR/export]
    #[arg(short, long, value_name = "FOLDER")]
    output: Option<PathBuf>,
}

/// A build's folder, compiled again.
pub struct Opened {
    report: Report,
    pub binary: Binary,
    pub board: Board,
    built: Built,
}

impl Opened {
    pub fn new(folder: &Path) -> Result<Self, Failure> {
        let ((report, binary), mut log) = (output::open(folder)?, Log::default());
        let built = checked(Built::new(&binary, &mut log), &mut log)?;
        Ok(Self { report, board: binary.board()?, binary, built })
    }

    fn design(&self) -> Design<'_> {
        let Built { program, design } = &self.built;
        Design {
            stem: &self.binary.name,
            program,
            netlist: &design.netlist,
            interface: &design.interface,
            board: &self.board,
        }
    }

    /// The files of the board's system, whose shell's area it prints.
    pub fn system(&self, has_counters: bool) -> Result<Files, String> {
        let system = self.design().system(has_counters || self.binary.has_option(sluice_compiler::PROFILE))?;
        println!(
            "The shell adds about {:.0} LUTs and {:.0} registers",
            system.shell_area.luts, system.shell_area.registers
        );
        if let Some(area) = system.counter_area {
            let count = system.description.counters.len();
            println!(
                "Of those, {count} profile counters take {:.0} LUTs and {:.0} registers",
                area.luts, area.registers
            );
        }
        let (mut verilog, mut files) = (system.verilog, system.integration);
        if system.platform == Platform::Ulx3s {
            let top = ulx3s::surround(&system.top, self.board.clock_mhz, sluice_export::SERIAL_LINK)?;
            verilog.push((format!("{}.v", ulx3s::TOP), top.verilog));
            files.push((format!("{}.lpf", ulx3s::TOP), top.pins));
        }
        files.extend(verilog.into_iter().map(|(name, text)| (format!("rtl/{name}"), text)));
        let binary = Binary { hardware: Some(system.description.to_json()), ..self.binary.clone() };
        files.push((format!("{}.aocx", binary.name), String::from_utf8_lossy(&binary.to_bytes()).into_owned()));
        Ok(files)
    }

    fn record(&self, launches: &[String]) -> Result<Recording, Failure> {
        let script = Script::parse(&launches.iter().map(String::as_str).collect::<Vec<_>>(), 0)?;
        let (settings, mut log) = (Settings::default(), Log::default());
        let executable = Executable::new(&self.binary, &settings, &mut log).ok_or_else(|| log.render())?;
        let (executable, recording) = executable.recorded();
        let (mut work, device) = (script.bind(&executable.program)?, Device::new(settings)?);
        progress::during("Recording", || work.execute(&device, &Arc::new(executable)))?.ok_or(Failure::Diagnosed)?;
        Ok(std::mem::take(&mut lock(&recording)))
    }
}

pub fn run(arguments: &Arguments) -> Outcome {
    let (opened, folder) =
        (Opened::new(&arguments.folder)?, arguments.output.clone().unwrap_or(arguments.folder.join("export")));
    if std::fs::canonicalize(&folder).ok() == std::fs::canonicalize(&arguments.folder).ok() {
        return Err("an export cannot replace its own build\n  fix: name another folder with -o".to_owned().into());
    }
    if arguments.system {
        output::write_files(&folder, opened.system(arguments.counters)?)?;
        println!("Wrote {}; hosts on the board load the .aocx that is there", folder.display());
        return Ok(());
    }
    let (design, Opened { report, binary, board, .. }) = (opened.design(), &opened);
    let protocol = match arguments.bus {
        Bus::Avalon => Protocol::Avalon,
        Bus::Axi => Protocol::Axi,
    };
    let recording = (!arguments.testbench.is_empty()).then(|| opened.record(&arguments.testbench)).transpose()?;
    let mut files = design.ip(protocol, recording.as_ref())?;
    if arguments.quartus {
        let regions = sluice_flow::placement::quartus_assignments(&report.regions, &files, &board.device);
        files.extend(design.quartus_project(protocol, &binary.quartus, &regions)?);
    }
    output::write_files(&folder, files)?;
    println!("Wrote {}; {} describes its ports", folder.display(), folder.join("registers.md").display());
    if !arguments.quartus || arguments.no_compile {
        return Ok(());
    }
    if QUARTUS.find().is_none() {
        println!("Quartus is not on PATH. To compile the project there: quartus_sh --flow compile {}", design.name());
        return Ok(());
    }
    let fit = progress::during("Running Quartus", || quartus::compile(&folder, &design.name(), board.clock_mhz))?;
    output::record(&arguments.folder, report, &fit.synthesis, vec![("acl_quartus_report.txt".into(), fit.summary)])?;
    print!("{}", fit.synthesis);
    Ok(())
}
