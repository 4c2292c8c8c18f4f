//! Drives kernels on a real board. Nothing here needs the compiler, so it builds for the processor of an SoC.

mod description;
mod driver;
mod mirror;
pub mod serial;
pub mod shell;
pub mod uio;

pub use description::Description;
pub use driver::{Connection, Driver};

use std::path::Path;

/// An error is a whole message, with its fix.
pub type Result<T = ()> = std::result::Result<T, String>;

/// The board's memory that kernels may use.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    /// Its address on the kernels' memory bus.
    pub base: u32,
    pub bytes: u64,
}

/// A way to the [`shell`]'s registers and to memory. Every call ends in bounded time.
pub trait Link: Send {
    fn window(&self) -> Window;
    /// Registers are numbered in words.
    fn read(&mut self, register: u32) -> Result<u32>;
    fn write(&mut self, register: u32, words: &[u32]) -> Result;
    /// `address` counts bytes from the start of the window. It and the length are whole words.
    fn upload(&mut self, address: u64, bytes: &[u8]) -> Result;
    fn download(&mut self, address: u64, bytes: &mut [u8]) -> Result;
    /// Returns when a kernel may have finished, and in any case after a moment.
    fn pause(&mut self) -> Result;
}

pub fn is_uio(device: &Path) -> bool {
    let device = device.canonicalize().unwrap_or(device.into());
    device.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"uio"))
}

/// `memory_bytes` is that of a board on a serial link. A UIO device says how much it has.
pub fn open(device: &Path, memory_bytes: u64) -> Result<Box<dyn Link>> {
    Ok(match is_uio(device) {
        true => Box::new(uio::open(device)?),
        false => Box::new(serial::Serial::open(device, memory_bytes)?),
    })
}

/// Keeps other processes from the device for as long as the file is open.
fn claim(device: &Path) -> Result<std::fs::File> {
    use std::os::unix::fs::OpenOptionsExt;
    let file =
        std::fs::File::options().read(true).write(true).custom_flags(libc::O_NOCTTY | libc::O_NONBLOCK).open(device);
    let file = file.map_err(|error| {
        let fix = match error.kind() {
            std::io::ErrorKind::PermissionDenied => "join the group that owns it, such as `dialout`",
            _ => "connect the board, or name its device with `--device`",
        };
        format!("cannot open {}: {error}\n  fix: {fix}", device.display())
    })?;
    file.try_lock().map_err(|_| format!("{} is in use\n  fix: end the other program", device.display()))?;
    Ok(file)
}

fn words(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word))
}
