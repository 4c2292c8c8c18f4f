//! RAMs and delay lines. The compiler, not synthesis, chooses what each is made of.

use crate::*;
use sluice_board::Device;
use sluice_ir::{BigUint, Expr, Graph, bits_for};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Implementation {
    Registers,
    LutRam,
    BlockRam,
}

/// A block is taken where it saves this many LUT RAMs.
const LUT_RAMS_PER_BLOCK: u32 = 9;

impl Implementation {
    pub fn choose(device: &Device, width: u32, depth: u32) -> Self {
        let lut_rams = Self::LutRam.tiles(device, width, depth);
        if depth <= 2 {
            Self::Registers
        } else if depth <= 2 * device.lut_ram_shape.0
            || lut_rams < LUT_RAMS_PER_BLOCK * Self::BlockRam.tiles(device, width, depth)
        {
            Self::LutRam
        } else {
            Self::BlockRam
        }
    }

    /// The blocks or LUT RAMs that one copy takes.
    pub fn tiles(self, device: &Device, width: u32, depth: u32) -> u32 {
        let count = |&(rows, columns): &(u32, u32)| depth.div_ceil(rows) * width.div_ceil(columns);
        match self {
            Self::Registers => 0,
            Self::LutRam => count(&device.lut_ram_shape),
            Self::BlockRam => device.block_ram_shapes.iter().map(count).min().unwrap_or(0),
        }
    }

    /// The name in reports and in `pipeline_storage`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Registers => "registers",
            Self::LutRam => "lut_ram",
            Self::BlockRam => "block_ram",
        }
    }
}

#[derive(Clone, Debug)]
pub struct StorageSpec {
    pub name: String,
    /// What it holds, for the ledger.
    pub purpose: String,
    pub width: u32,
    pub depth: u32,
    /// `None` leaves the choice to [`Implementation::choose`].
    pub implementation: Option<Implementation>,
}

impl StorageSpec {
    pub fn new(name: &str, purpose: impl Into<String>, width: u32, depth: u32) -> Self {
        Self { name: name.into(), purpose: purpose.into(), width, depth, implementation: None }
    }

    pub fn implementation_on(&self, device: &Device) -> Implementation {
        self.implementation.unwrap_or_else(|| Implementation::choose(device, self.width, self.depth))
    }

    pub fn address_bits(&self) -> u32 {
        bits_for(u64::from(self.depth.max(1)) - 1)
    }
}

/// A shorter delay, or one of fewer bits in all, is cheaper in registers.
const MIN_RAM_DELAY: u32 = 6;
const MIN_RAM_DELAY_BITS: u32 = 96;

impl Net {
    pub fn ram(&self, spec: &StorageSpec, contents: Vec<BigUint>) -> RamId {
        self.netlist.borrow_mut().rams.push(Ram {
            name: spec.name.clone(),
            purpose: spec.purpose.clone(),
            pos: self.pos(),
            module: self.current_module(),
            width: spec.width,
            depth: spec.depth,
            implementation: spec.implementation_on(&self.device),
            contents,
        })
    }

    /// Adds a port, which belongs to the RAM's own module.
    fn port(&self, ram: RamId, kind: Kind, args: &[Expr]) -> Expr<'_> {
        let (module, width) = {
            let ram = &self.netlist.borrow().rams[ram];
            (ram.module, if matches!(kind, Kind::Write(_)) { 0 } else { ram.width })
        };
        self.inside(module, || self.cell(kind, args, width))
    }

    pub fn write(&self, ram: RamId, enable: Expr, address: Expr, data: Expr) {
        self.port(ram, Kind::Write(ram), &[enable, address, data]);
    }

    /// Not for block RAM.
    pub fn peek(&self, ram: RamId, address: Expr) -> Expr<'_> {
        self.port(ram, Kind::Peek(ram), &[address])
    }

    pub fn read(&self, ram: RamId, address: Expr, enable: Expr) -> Expr<'_> {
        self.port(ram, Kind::Read(ram), &[address, enable])
    }

    /// Data some cycles later.
    pub fn delay_line<'n>(&'n self, signal: Expr<'n>, cycles: u32, implementation: Option<Implementation>) -> Expr<'n> {
        let is_small = cycles < MIN_RAM_DELAY || cycles * signal.width() < MIN_RAM_DELAY_BITS;
        if is_small || implementation == Some(Implementation::Registers) || signal.as_constant().is_some() {
            return (0..cycles).fold(signal, |signal, _| self.delayed(signal));
        }
        let name = self.name_of(signal);
        let purpose = format!(
            "delay of {} by {cycles} cycles",
            name.as_ref().map_or("a value".into(), |name| format!("`{name}`"))
        );
        let spec = StorageSpec {
            implementation,
            ..StorageSpec::new("delay", purpose, signal.width(), cycles.next_power_of_two())
        };
        // A block's slow output gets a register of its own.
        let extra = u32::from(spec.implementation_on(&self.device) == Implementation::BlockRam);
        let (ram, pointer) = (self.ram(&spec, Vec::new()), self.state("delay_pointer", spec.address_bits(), 0));
        pointer.set(pointer.q.plus(1));
        self.write(ram, self.flag(true), pointer.q, signal);
        let data = self.read(ram, pointer.q.plus(1 + i64::from(extra) - i64::from(cycles)), self.flag(true));
        self.delay_line(name.map_or(data, |name| self.named(&name, data)), extra, None)
    }
}
