//! A program that is ready to run.

use crate::{Engine, Settings, Target, hardware};
use sluice_board::Board;
use sluice_compiler::{Binary, Log};
use sluice_hardware::Description;
use sluice_ir::Program;
use std::sync::{Arc, Mutex};

pub struct Executable {
    pub program: Arc<Program>,
    pub board: Board,
    pub engine: Mutex<Box<dyn Engine>>,
}

impl Executable {
    /// `None` means that the log holds an error.
    pub fn new(binary: &Binary, settings: &Settings, log: &mut Log) -> Option<Self> {
        let Some(stored) = binary.hardware.as_ref().filter(|_| settings.target == Target::Board) else {
            return Self::compile(binary, settings, log);
        };
        let load = || {
            if !binary.local_bytes.is_empty() {
                let fix = "declare it with `local_mem_size`, and make the bitstream again";
                return Err(format!("a `__local` argument is larger than the bitstream has built\n  fix: {fix}"));
            }
            let (board, description) = (binary.board()?, Description::from_json(stored)?);
            hardware::executable(hardware::connect(settings, &board)?, description, board, settings)
        };
        log.check(load().map_err(hardware::diagnostic))
    }

    #[cfg(not(feature = "llvm"))]
    fn compile(_: &Binary, _: &Settings, log: &mut Log) -> Option<Self> {
        sluice_compiler::refuse(log)
    }
}
