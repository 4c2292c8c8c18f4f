//! A program that is ready to run.

use crate::{Engine, Recordings, Settings, Target, engine};
use sluice_board::Board;
use sluice_compiler::{Binary, Log, Purpose};
use sluice_emulator::{Emulator, Options};
use sluice_ir::{Diagnostic, Pos, Program};
use std::sync::{Arc, Mutex};

/// Where a program built with `aoc -profile` leaves its profile, as with the vendor's runtime.
const VENDOR_PROFILE: &str = "profile.mon";

pub struct Executable {
    pub program: Arc<Program>,
    pub board: Board,
    pub engine: Mutex<Box<dyn Engine>>,
}

impl Executable {
    /// `None` means that the log holds an error.
    pub fn new(binary: &Binary, settings: &Settings, log: &mut Log) -> Option<Self> {
        let failed = |message: String| Diagnostic::error("setup", Pos::default(), message, "run `sluice doctor`");
        let board = log.check(binary.board().and_then(|built_for| settings.board(Some(built_for))).map_err(failed))?;
        let options = Options { check: settings.check, debug: settings.debug || binary.has_option("-g") };
        let purpose = match settings.target {
            Target::Emulator | Target::Interpreter if options.check || options.debug => Purpose::Checking,
            Target::Emulator => Purpose::Emulation,
            _ => Purpose::Hardware,
        };
        let program = Arc::new(binary.program_for(purpose, log)?);
        let engine = match settings.target {
            Target::Interpreter => engine::interpreter(program.clone()),
            Target::Emulator => Box::new(Emulator::new(program.clone(), options)),
            Target::Simulator | Target::Verilog => {
                let design = sluice_compiler::hardware(&binary.name, &program, &board, log)?;
                let mut settings = settings.clone();
                if binary.has_option(sluice_compiler::PROFILE) && settings.recordings.profile.is_none() {
                    let recordings = Recordings { profile: Some(VENDOR_PROFILE.into()), waves: None };
                    settings.recordings.profile = log.check(recordings.prepare().map_err(failed))?.profile;
                }
                log.check(engine::simulator(program.clone(), design, &board, &settings).map_err(failed))?
            }
        };
        Some(Self { program, board, engine: engine.into() })
    }
}
