//! LiteX's serial bridge. A request is a command, a count of words and a word address; all is big-endian.

use crate::{Link, Result, Window, shell};
use serial2::SerialPort;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The fastest that the FT231X of the ULX3S has.
pub const BAUD: u32 = 3_000_000;
/// The byte address of the shell's registers. Memory starts at 0.
pub const REGISTERS_ADDRESS: u32 = 0x8000_0000;
const WRITE: u8 = 1;
const READ: u8 = 2;
const MOST_WORDS: usize = 255;
/// The bridge drops an unfinished request after 100 ms.
const SETTLING: Duration = Duration::from_millis(150);
const TIMEOUT: Duration = Duration::from_secs(5);

pub struct Serial {
    port: SerialPort,
    path: PathBuf,
    memory_bytes: u64,
    /// After a failure, an answer may still be on its way, so nothing more can be trusted.
    failure: Option<String>,
}

/// Eight bits at [`BAUD`], with no parity or flow control. `serial2` would use `termios2`, which QEMU lacks.
#[allow(unsafe_code)]
fn make_raw(port: &SerialPort) -> io::Result<()> {
    let check = |status| if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) };
    // Safety: the settings are plain numbers, and each call gets one whole record.
    unsafe {
        let mut settings = std::mem::zeroed();
        check(libc::tcgetattr(port.as_raw_fd(), &mut settings))?;
        libc::cfmakeraw(&mut settings);
        settings.c_iflag &= !libc::IXOFF;
        settings.c_cflag = settings.c_cflag & !(libc::CSTOPB | libc::CRTSCTS) | libc::CLOCAL | libc::CREAD;
        check(libc::cfsetspeed(&mut settings, libc::B3000000))?;
        check(libc::tcsetattr(port.as_raw_fd(), libc::TCSANOW, &settings))
    }
}

impl Serial {
    pub fn open(path: &Path, memory_bytes: u64) -> Result<Self> {
        let mut port = SerialPort::from(OwnedFd::from(crate::claim(path)?));
        let mut prepare = || {
            make_raw(&port)?;
            port.set_read_timeout(TIMEOUT)?;
            port.set_write_timeout(TIMEOUT)?;
            // The program before may have been killed halfway through a request.
            std::thread::sleep(SETTLING);
            port.discard_input_buffer()
        };
        prepare().map_err(|error| {
            format!(
                "cannot use {} as a serial port: {error}\n  fix: name the board's port with `--device`",
                path.display()
            )
        })?;
        Ok(Self { port, path: path.into(), memory_bytes, failure: None })
    }

    fn fail(&mut self, cause: impl std::fmt::Display) -> String {
        let fix = "check the cable, and load the bitstream with `sluice bitstream --load`";
        let message = format!("the board on {} does not answer: {cause}\n  fix: {fix}", self.path.display());
        self.failure.insert(message).clone()
    }

    fn exchange(&mut self, command: u8, count: usize, word: u32, data: &[u32], answer: &mut [u8]) -> Result {
        self.failure.clone().map_or(Ok(()), Err)?;
        let words = [word].into_iter().chain(data.iter().copied()).flat_map(u32::to_be_bytes);
        let request: Vec<u8> = [command, count as u8].into_iter().chain(words).collect();
        self.port.write_all(&request).and_then(|()| self.port.read_exact(answer)).map_err(|error| self.fail(error))
    }

    /// A write has no answer, so a read follows it. That bounds what is under way, and shows a lost byte.
    fn write_words(&mut self, first: u32, words: &[u32]) -> Result {
        for (chunk, word) in words.chunks(MOST_WORDS).zip((first..).step_by(MOST_WORDS)) {
            self.exchange(WRITE, chunk.len(), word, chunk, &mut [])?;
            if self.read(shell::MAGIC)? != shell::SLUICE {
                return Err(self.fail("bytes were lost"));
            }
        }
        Ok(())
    }
}

impl Link for Serial {
    fn window(&self) -> Window {
        Window { base: 0, bytes: self.memory_bytes }
    }

    fn read(&mut self, register: u32) -> Result<u32> {
        let mut answer = [0; 4];
        self.exchange(READ, 1, REGISTERS_ADDRESS / 4 + register, &[], &mut answer).map(|()| u32::from_be_bytes(answer))
    }

    fn write(&mut self, register: u32, words: &[u32]) -> Result {
        self.write_words(REGISTERS_ADDRESS / 4 + register, words)
    }

    fn upload(&mut self, address: u64, bytes: &[u8]) -> Result {
        self.write_words((address / 4) as u32, &crate::words(bytes).collect::<Vec<_>>())
    }

    fn download(&mut self, address: u64, bytes: &mut [u8]) -> Result {
        for (chunk, word) in bytes.chunks_mut(4 * MOST_WORDS).zip(((address / 4) as u32..).step_by(MOST_WORDS)) {
            self.exchange(READ, chunk.len() / 4, word, &[], chunk)?;
            chunk.chunks_mut(4).for_each(<[u8]>::reverse);
        }
        Ok(())
    }

    /// Each poll already waits for the link.
    fn pause(&mut self) -> Result {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_silent_board_fails_once_and_for_all() {
        let (board, terminal) = SerialPort::pair().unwrap();
        let path = std::fs::read_link(format!("/proc/self/fd/{}", terminal.as_raw_fd())).unwrap();
        let mut serial = Serial::open(&path, 1 << 20).unwrap();
        assert!(Serial::open(&path, 1 << 20).is_err_and(|error| error.contains("in use")));
        serial.port.set_read_timeout(Duration::from_millis(50)).unwrap();
        assert!(serial.read(3).is_err_and(|error| error.contains("does not answer")));
        let mut request = [0; 6];
        board.read_exact(&mut request).unwrap();
        assert_eq!(request, [READ, 1, 0x20, 0, 0, 3]);
        board.write_all(b"late").unwrap();
        assert!(serial.read(3).is_err());
    }
}
