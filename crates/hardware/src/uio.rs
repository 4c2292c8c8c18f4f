//! A device of Linux's userspace I/O. Its first map is the shell's registers, and its second the DMA buffer.

use crate::{Link, Result, Window, shell};
use memmap2::{MmapOptions, MmapRaw};
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::atomic::{Ordering, fence};

const CLASS: &str = "/sys/class/uio";
/// The name of the device tree's node.
pub const NAME: &str = "sluice";
const PAUSE_MILLISECONDS: i32 = 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Map {
    Registers,
    Buffer,
}

/// What the kernel's driver gives. Device memory takes only whole, aligned words.
pub trait Node: Send {
    fn load(&mut self, map: Map, word: usize) -> u32;
    fn store(&mut self, map: Map, word: usize, value: u32);
    /// Unmasks the interrupt, and waits a moment for it.
    fn await_interrupt(&mut self) -> io::Result<()>;
}

pub struct Uio<N> {
    node: N,
    window: Window,
}

/// The device that the overlay made, if there is one.
pub fn find() -> Option<PathBuf> {
    let is_ours = |name: String| name.trim_end().split('@').next() == Some(NAME);
    let mut devices = std::fs::read_dir(CLASS).ok()?.flatten();
    let device = devices.find(|device| std::fs::read_to_string(device.path().join("name")).is_ok_and(is_ours))?;
    Some(Path::new("/dev").join(device.file_name()))
}

pub fn open(device: &Path) -> Result<Uio<impl Node + use<>>> {
    let (file, real) = (crate::claim(device)?, device.canonicalize().unwrap_or_default());
    Uio::new(&Path::new(CLASS).join(real.file_name().unwrap_or_default()), |window| Mapped::new(file, window))
}

impl<N: Node> Uio<N> {
    /// `sysfs` is the device's folder there.
    pub fn new(sysfs: &Path, node: impl FnOnce(Window) -> io::Result<N>) -> Result<Self> {
        let failure = |cause: String| {
            format!(
                "cannot use {}: {cause}\n  fix: boot with the overlay that `sluice export --system` wrote",
                sysfs.display()
            )
        };
        let number = |name: &str| {
            let text = std::fs::read_to_string(sysfs.join("maps").join(name)).unwrap_or_default();
            u64::from_str_radix(text.trim().trim_start_matches("0x"), 16)
                .map_err(|_| failure(format!("it has no {name}")))
        };
        let (base, bytes) = (number("map1/addr")?, number("map1/size")?);
        if number("map0/size")? < u64::from(4 * shell::WORDS) || base.saturating_add(bytes) > 1 << 32 || bytes < 1 << 16
        {
            return Err(failure("its maps are not the registers and a buffer of 64 KiB or more below 4 GiB".into()));
        }
        let window = Window { base: base as u32, bytes };
        Ok(Self { node: node(window).map_err(|error| failure(error.to_string()))?, window })
    }
}

impl<N: Node> Link for Uio<N> {
    fn window(&self) -> Window {
        self.window
    }

    fn read(&mut self, register: u32) -> Result<u32> {
        let value = self.node.load(Map::Registers, register as usize);
        // Results are read only after the status that announces them.
        fence(Ordering::SeqCst);
        Ok(value)
    }

    fn write(&mut self, register: u32, words: &[u32]) -> Result {
        // Buffers are written before the kernel that reads them starts.
        fence(Ordering::SeqCst);
        words.iter().zip(register as usize..).for_each(|(&value, word)| self.node.store(Map::Registers, word, value));
        Ok(())
    }

    fn upload(&mut self, address: u64, bytes: &[u8]) -> Result {
        crate::words(bytes)
            .zip(address as usize / 4..)
            .for_each(|(value, word)| self.node.store(Map::Buffer, word, value));
        Ok(())
    }

    fn download(&mut self, address: u64, bytes: &mut [u8]) -> Result {
        let words = bytes.as_chunks_mut().0.iter_mut().zip(address as usize / 4..);
        words.for_each(|(bytes, word)| *bytes = self.node.load(Map::Buffer, word).to_le_bytes());
        Ok(())
    }

    fn pause(&mut self) -> Result {
        let fix = "check the `interrupts` of the device tree's node";
        self.node.await_interrupt().map_err(|error| format!("cannot wait for the interrupt: {error}\n  fix: {fix}"))
    }
}

struct Mapped {
    file: File,
    maps: [MmapRaw; 2],
}

#[allow(unsafe_code)]
impl Mapped {
    fn new(file: File, window: Window) -> io::Result<Self> {
        // Safety: it takes and gives plain numbers.
        let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64;
        // An offset of N pages selects map N.
        let map = |index: u64, bytes: u64| MmapOptions::new().offset(index * page).len(bytes as usize).map_raw(&file);
        Ok(Self { maps: [map(0, (4 * shell::WORDS).into())?, map(1, window.bytes)?], file })
    }

    fn word(&self, map: Map, word: usize) -> *mut u32 {
        let map = &self.maps[map as usize];
        assert!(word < map.len() / 4, "the word is outside its map");
        map.as_mut_ptr().cast::<u32>().wrapping_add(word)
    }
}

// Safety: each pointer is aligned and inside a mapping that lives as long as `self`, and `poll` gets one whole record.
#[allow(unsafe_code)]
impl Node for Mapped {
    fn load(&mut self, map: Map, word: usize) -> u32 {
        unsafe { self.word(map, word).read_volatile() }
    }

    fn store(&mut self, map: Map, word: usize, value: u32) {
        unsafe { self.word(map, word).write_volatile(value) }
    }

    fn await_interrupt(&mut self) -> io::Result<()> {
        self.file.write_all(&1u32.to_ne_bytes())?;
        let mut request = libc::pollfd { fd: self.file.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        if unsafe { libc::poll(&mut request, 1, PAUSE_MILLISECONDS) } > 0 {
            self.file.read_exact(&mut [0; 4])?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::fs::FileExt;

    fn sysfs(maps: &[[u64; 2]]) -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        for (index, [address, size]) in maps.iter().enumerate() {
            let map = folder.path().join(format!("maps/map{index}"));
            std::fs::create_dir_all(&map).unwrap();
            std::fs::write(map.join("addr"), format!("{address:#010x}\n")).unwrap();
            std::fs::write(map.join("size"), format!("{size:#010x}\n")).unwrap();
        }
        folder
    }

    #[test]
    fn the_buffer_is_the_second_map() {
        let (folder, file) = (sysfs(&[[0xff30_0000, 1 << 16], [0x3000_0000, 1 << 20]]), tempfile::tempfile().unwrap());
        file.set_len(2 << 20).unwrap();
        let mut uio = Uio::new(folder.path(), |window| Mapped::new(file.try_clone()?, window)).unwrap();
        assert_eq!(uio.window(), Window { base: 0x3000_0000, bytes: 1 << 20 });
        uio.upload(8, b"data").unwrap();
        uio.write(3, &[u32::from_le_bytes(*b"regs")]).unwrap();
        uio.pause().unwrap();
        let mut start = vec![0; 1 << 17];
        file.read_exact_at(&mut start, 0).unwrap();
        assert_eq!((&start[..4], &start[12..16]), (&1u32.to_ne_bytes()[..], &b"regs"[..]));
        let page = start.windows(4).position(|word| word == b"data").unwrap() - 8;
        assert!(page.is_power_of_two() && page >= 4096);
    }

    #[test]
    fn another_kind_of_device_is_refused() {
        let opened = Uio::<Mapped>::new(sysfs(&[[0xff30_0000, 1 << 16]]).path(), |_| unreachable!());
        assert!(opened.is_err_and(|error| error.contains("map1") && error.contains("overlay")));
    }
}
