//! Compiles a program for the engine that will run it.

use crate::{Executable, Recordings, Settings, Target, Tier, hardware, simulated, system};
use sluice_board::Board;
use sluice_compiler::{Binary, Design, Log, Purpose};
use sluice_emulator::{Emulator, Options};
use sluice_ir::{Diagnostic, Pos, Program};
use std::sync::Arc;

/// Where a program built with `aoc -profile` leaves its profile, as with the vendor's runtime.
const VENDOR_PROFILE: &str = "profile.mon";

impl Executable {
    pub(crate) fn compile(binary: &Binary, settings: &Settings, log: &mut Log) -> Option<Self> {
        let failed = |message: String| Diagnostic::error("setup", Pos::default(), message, "run `sluice doctor`");
        let board = log.check(binary.board().and_then(|built_for| settings.board(Some(built_for))).map_err(failed))?;
        let options = Options {
            check: settings.check,
            debug: settings.debug || binary.has_option("-g"),
            is_eager: settings.tier == Some(Tier::Optimized),
        };
        let purpose = match settings.target {
            Target::Emulator | Target::Interpreter if options.check || options.debug => Purpose::Checking,
            Target::Emulator => Purpose::Emulation,
            _ => Purpose::Hardware,
        };
        let program = Arc::new(binary.program_for(purpose, log)?);
        let engine = match settings.target {
            Target::Interpreter => simulated::interpreter(program.clone()),
            Target::Emulator => Box::new(Emulator::new(program.clone(), options)),
            Target::System | Target::Board => {
                let design = sluice_compiler::hardware(&binary.name, &program, &board, log)?;
                return log.check(on_system(binary, &program, &design, board, settings).map_err(hardware::diagnostic));
            }
            Target::Simulator | Target::Verilog => {
                let design = sluice_compiler::hardware(&binary.name, &program, &board, log)?;
                let mut settings = settings.clone();
                if binary.has_option(sluice_compiler::PROFILE) && settings.recordings.profile.is_none() {
                    let recordings = Recordings { profile: Some(VENDOR_PROFILE.into()), waves: None };
                    settings.recordings.profile = log.check(recordings.prepare().map_err(failed))?.profile;
                }
                log.check(simulated::simulator(program.clone(), design, &board, &settings).map_err(failed))?
            }
        };
        Some(Self { program, board, engine: engine.into() })
    }
}

fn on_system(
    binary: &Binary,
    program: &Program,
    design: &Design,
    board: Board,
    settings: &Settings,
) -> Result<Executable, String> {
    let (netlist, interface) = (&design.netlist, &design.interface);
    let design = sluice_export::Design { stem: &binary.name, program, netlist, interface, board: &board };
    let system = design.system(binary.has_option(sluice_compiler::PROFILE))?;
    let connection = match settings.target {
        Target::System => system::connect(&system, &board, settings.stall_seed)?,
        _ => hardware::connect(settings, &board)?,
    };
    hardware::executable(connection, system.description, board, settings)
}
