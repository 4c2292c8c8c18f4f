//! Launches kernels through a link. The host keeps a copy of device memory, and buffers cross at each launch.

use crate::mirror::Mirror;
use crate::{Description, Link, Result, shell};
use sluice_ir::{Argument, Kernel, Launch, printf};
use sluice_netlist::interface::{ACKNOWLEDGE, DONE, START};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

const MEMORY_TIMEOUT: Duration = Duration::from_secs(5);

/// A board, which every program that its bitstream matches can share.
pub struct Connection {
    link: Box<dyn Link>,
    mirror: Mirror,
    /// Whether its kernels have been reset, and nothing has failed since.
    is_ready: bool,
    _held: Box<dyn Send>,
}

pub struct Driver {
    connection: Arc<Mutex<Connection>>,
    description: Description,
    timeout: Duration,
    running: Vec<Running>,
    /// The last reading of each counter. It is empty if the bitstream has none.
    counts: Vec<u64>,
}

struct Running {
    kernel: usize,
    since: Instant,
    written: Vec<Range<usize>>,
    /// The buffer for `printf`. It is large, so only the part in use crosses the link.
    printout: Option<Range<usize>>,
}

impl Connection {
    pub fn new(link: Box<dyn Link>) -> Arc<Mutex<Self>> {
        Self::holding(link, ())
    }

    /// `held`, such as a simulated board, outlives the link.
    pub fn holding(link: Box<dyn Link>, held: impl Send + 'static) -> Arc<Mutex<Self>> {
        Arc::new(Mutex::new(Self { link, mirror: Mirror::default(), is_ready: false, _held: Box::new(held) }))
    }

    fn read_long(&mut self, register: u32) -> Result<u64> {
        Ok(u64::from(self.link.read(register)?) | u64::from(self.link.read(register + 1)?) << 32)
    }

    fn check_identity(&mut self, Description { name, identity, .. }: &Description) -> Result {
        let fix =
            "load the bitstream that was made with this .aocx, or use the .aocx that was exported with the bitstream";
        if self.link.read(shell::MAGIC)? != shell::SLUICE {
            return Err(format!("the board does not hold a bitstream made by Sluice\n  fix: {fix}"));
        }
        match self.read_long(shell::IDENTITY)? {
            found if found == *identity => Ok(()),
            found => Err(format!(
                "the board's bitstream does not match `{name}`: it holds design {found:016x}, not {identity:016x}\n  fix: {fix}"
            )),
        }
    }

    fn stop(&mut self) -> Result {
        (self.is_ready, self.mirror) = (false, Mirror::default());
        self.link.write(shell::RUN, &[0])?;
        self.await_memory(shell::RUN, 0)
    }

    fn await_memory(&mut self, register: u32, value: u32) -> Result {
        let since = Instant::now();
        while self.link.read(register)? != value {
            if since.elapsed() > MEMORY_TIMEOUT {
                return Err("the board's memory does not answer the kernels\n  fix: load the bitstream again".into());
            }
        }
        Ok(())
    }

    /// A burst that starts below this ends inside the window.
    fn limit(&self, description: &Description) -> u64 {
        self.link
            .window()
            .bytes
            .saturating_sub(description.burst_bytes.next_multiple_of(sluice_ir::BUFFER_ALIGNMENT).into())
    }

    fn prepare(&mut self, description: &Description) -> Result {
        self.check_identity(description)?;
        // The board may also have been reset, and lost its memory.
        if !self.is_ready || self.link.read(shell::RUN)? == 0 {
            self.stop()?;
            self.link.write(shell::BASE, &[self.link.window().base, self.limit(description) as u32])?;
            self.link.write(shell::RUN, &[1])?;
            self.is_ready = true;
        }
        Ok(())
    }
}

/// Kernels must not go on writing a buffer that the next program will be given.
impl Drop for Connection {
    fn drop(&mut self) {
        _ = self.is_ready.then(|| self.stop());
    }
}

fn lock(connection: &Mutex<Connection>) -> MutexGuard<'_, Connection> {
    connection.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Driver {
    /// A launch that takes longer than `timeout` fails.
    pub fn new(connection: Arc<Mutex<Connection>>, description: Description, timeout: Duration) -> Result<Self> {
        lock(&connection).prepare(&description)?;
        let built = lock(&connection).link.read(shell::COUNTER_COUNT)? as usize;
        let counts = vec![0; built.min(description.counters.len())];
        Ok(Self { connection, description, timeout, running: Vec::new(), counts })
    }

    /// The bytes of device memory that buffers may take.
    pub fn memory_bytes(&self) -> u64 {
        lock(&self.connection).limit(&self.description)
    }

    /// After an error, no kernel is running.
    pub fn start(&mut self, index: usize, kernel: &Kernel, launch: &Launch, memory: &[u8]) -> Result {
        self.try_start(index, kernel, launch, memory).inspect_err(|_| self.abort())
    }

    /// Waits a moment, and gives a kernel that has finished. Its results are then in `memory`.
    pub fn poll(&mut self, memory: &mut [u8]) -> Result<Option<usize>> {
        self.try_poll(memory).inspect_err(|_| self.abort())
    }

    pub fn abort(&mut self) {
        self.running.clear();
        self.counts.fill(0);
        let mut connection = lock(&self.connection);
        // A link that has failed has said so already.
        _ = connection.is_ready.then(|| connection.stop());
    }

    fn try_start(&mut self, index: usize, kernel: &Kernel, launch: &Launch, memory: &[u8]) -> Result {
        let (limit, entry) = (self.memory_bytes(), &self.description.kernels[index]);
        let (connection, mut written, mut printout) = (&mut *lock(&self.connection), Vec::new(), None);
        // Another bitstream may have been loaded since the last launch, and then nothing may be written to it.
        connection.prepare(&self.description).inspect_err(|_| connection.is_ready = false)?;
        let arguments = entry.params.iter().zip(&launch.arguments).enumerate();
        for (at, (param, argument)) in arguments.filter(|(_, (param, _))| param.is_read || param.is_written) {
            let &Argument::Buffer { address, bytes } = argument else { continue };
            if address + bytes > limit {
                return Err(format!(
                    "the buffers of `{}` reach past the {limit} bytes that the board has for them\n  \
                     fix: use smaller buffers, or on an SoC reserve more in the device tree",
                    entry.name
                ));
            }
            let mut range = address as usize..(address + bytes) as usize;
            if at + 1 == entry.params.len() && !kernel.signature.prints.is_empty() {
                (printout, range.end) = (Some(range.clone()), range.start + printf::HEADER_BYTES);
            }
            connection.mirror.send(&mut *connection.link, memory, range.clone())?;
            written.extend(param.is_written.then_some(range));
        }
        for register in &entry.registers {
            let mut words = launch.input(kernel, register.input).to_u32_digits();
            words.resize(register.words as usize, 0);
            connection.link.write(shell::KERNELS + register.address, &words)?;
        }
        connection.link.write(shell::KERNELS + entry.control, &[START])?;
        self.running.push(Running { kernel: index, since: Instant::now(), written, printout });
        Ok(())
    }

    fn try_poll(&mut self, memory: &mut [u8]) -> Result<Option<usize>> {
        let connection = &mut *lock(&self.connection);
        for (at, running) in self.running.iter().enumerate() {
            let entry = &self.description.kernels[running.kernel];
            let is_done = connection.link.read(shell::KERNELS + entry.control)? & DONE != 0;
            if connection.link.read(shell::STRAYED)? != 0 {
                return Err("a kernel wrote outside device memory, and the write was dropped\n  \
                            fix: run it with `--on emu` to find the line"
                    .into());
            }
            if is_done {
                connection.link.write(shell::KERNELS + entry.control, &[ACKNOWLEDGE])?;
                // A kernel is done once the shell has its last write.
                connection.await_memory(shell::FLUSHED, 1)?;
                let Running { kernel, written, printout, .. } = self.running.remove(at);
                written
                    .into_iter()
                    .try_for_each(|range| connection.mirror.fetch(&mut *connection.link, memory, range))?;
                if let Some(Range { start, end }) = printout {
                    let used = crate::words(&memory[start..end]).next().unwrap_or(0) as usize;
                    let records = start + printf::HEADER_BYTES;
                    connection.mirror.fetch(
                        &mut *connection.link,
                        memory,
                        records..end.min(records.saturating_add(used)),
                    )?;
                }
                return Ok(Some(kernel));
            }
            if running.since.elapsed() > self.timeout {
                return Err(format!(
                    "kernel `{}` has not finished after {} seconds, so the board's kernels were reset\n  \
                     fix: raise `--timeout`, or run it with `--on sim`, which explains a deadlock",
                    entry.name,
                    self.timeout.as_secs_f64()
                ));
            }
        }
        connection.link.pause().map(|()| None)
    }

    /// What each counter has counted since the last call. They are read only while they stand still.
    pub fn counters(&mut self) -> Result<Vec<(&str, u64)>> {
        let (mut connection, mut counted) = (lock(&self.connection), Vec::new());
        let counters = self.counts.iter_mut().zip(&self.description.counters).filter(|_| self.running.is_empty());
        for ((last, label), register) in counters.zip((shell::COUNTERS..).step_by(2)) {
            let now = connection.read_long(register)?;
            counted.push((label.as_str(), now.saturating_sub(std::mem::replace(last, now))));
        }
        Ok(counted)
    }
}
