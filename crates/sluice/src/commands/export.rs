//! `sluice export`.

use super::build::{Built, checked};
use crate::{Outcome, progress};
use sluice_compiler::{Log, output};
use sluice_export::{Design, Protocol};
use sluice_flow::{quartus, tool::QUARTUS};
use std::path::PathBuf;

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
    /// The folder to write [default: DIR/export]
    #[arg(short, long, value_name = "FOLDER")]
    output: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let ((report, binary), mut log) = (output::open(&arguments.folder)?, Log::default());
    let Built { program, design } = checked(Built::new(&binary, &mut log), &mut log)?;
    let (board, folder) = (binary.board()?, arguments.output.clone().unwrap_or(arguments.folder.join("export")));
    if std::fs::canonicalize(&folder).ok() == std::fs::canonicalize(&arguments.folder).ok() {
        return Err("an export cannot replace its own build\n  fix: name another folder with -o".to_owned().into());
    }
    let design = Design {
        stem: &binary.name,
        program: &program,
        netlist: &design.netlist,
        interface: &design.interface,
        board: &board,
    };
    let protocol = match arguments.bus {
        Bus::Avalon => Protocol::Avalon,
        Bus::Axi => Protocol::Axi,
    };
    let files =
        if arguments.quartus { design.quartus_project(protocol, &binary.quartus)? } else { design.ip(protocol)? };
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
    output::record(&arguments.folder, &report, &fit.synthesis, vec![("acl_quartus_report.txt".into(), fit.summary)])?;
    print!("{}", fit.synthesis);
    Ok(())
}
