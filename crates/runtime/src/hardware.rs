//! Kernels on a real board.

use crate::{Ended, Engine, Executable, Settings, lock};
use sluice_board::Board;
use sluice_hardware::{Connection, Description, Driver};
use sluice_ir::{Diagnostic, Launch, Pos, Program};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

const SERIAL_PORT: &str = "/dev/ttyUSB0";
const TIMEOUT: Duration = Duration::from_secs(60);

/// A message of the driver, which may end in its fix.
pub(crate) fn diagnostic(message: String) -> Diagnostic {
    let (message, fix) = message.rsplit_once("\n  fix: ").unwrap_or((&message, "run `sluice doctor`"));
    Diagnostic::error("board", Pos::default(), message, fix)
}

pub(crate) fn device(settings: &Settings) -> PathBuf {
    settings.device.clone().or_else(sluice_hardware::uio::find).unwrap_or(SERIAL_PORT.into())
}

/// A process has one board, however many programs it makes.
pub(crate) fn connect(settings: &Settings, board: &Board) -> Result<Arc<Mutex<Connection>>, String> {
    static OPEN: Mutex<Weak<Mutex<Connection>>> = Mutex::new(Weak::new());
    let mut open = lock(&OPEN);
    let connection = match open.upgrade() {
        Some(connection) => connection,
        None => Connection::new(sluice_hardware::open(&device(settings), board.memory.bytes())?),
    };
    *open = Arc::downgrade(&connection);
    Ok(connection)
}

pub(crate) fn executable(
    connection: Arc<Mutex<Connection>>,
    description: Description,
    mut board: Board,
    settings: &Settings,
) -> Result<Executable, String> {
    let program = Arc::new(description.program());
    let driver = Driver::new(connection, description, settings.timeout.unwrap_or(TIMEOUT))?;
    board.memory.bank_bytes = board.memory.bank_bytes.min(driver.memory_bytes());
    let engine: Box<dyn Engine> = Box::new(Hardware { program: program.clone(), driver, failure: None });
    Ok(Executable { program, board, engine: engine.into() })
}

struct Hardware {
    program: Arc<Program>,
    driver: Driver,
    /// Why a launch did not start.
    failure: Option<String>,
}

impl Hardware {
    fn poll(&mut self, memory: &mut [u8]) -> Result<Option<usize>, String> {
        self.failure.take().map_or(Ok(()), Err)?;
        let Some(kernel) = self.driver.poll(memory)? else { return Ok(None) };
        self.driver.counters()?.iter().for_each(|(label, count)| eprintln!("sluice: {count:>12} {label}"));
        Ok(Some(kernel))
    }
}

impl Engine for Hardware {
    fn start(&mut self, kernel: usize, launch: &Launch, memory: &mut [u8]) {
        if self.failure.is_none() {
            self.failure = self.driver.start(kernel, &self.program.kernels[kernel], launch, memory).err();
        }
    }

    fn run(&mut self, _: u64, memory: &mut [u8]) -> Option<Ended> {
        match self.poll(memory) {
            Ok(kernel) => Some(Ended::Finished { kernel: kernel?, cycles: 0 }),
            Err(message) => Some(Ended::Faulted(diagnostic(message))),
        }
    }

    fn abort(&mut self) {
        self.driver.abort();
    }

    fn cycle(&self) -> u64 {
        0
    }
}
