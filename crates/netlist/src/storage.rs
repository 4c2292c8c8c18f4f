//! RAMs and delay lines. The compiler, not synthesis, chooses what each is made of.

use crate::tiling::Blocks;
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
const LUT_RAMS_PER_BLOCK: u64 = 9;

impl Implementation {
    pub fn choose(device: &Device, width: u32, depth: u32) -> Self {
        let tiles = |implementation: Self| u64::from(implementation.tiles(device, width, depth));
        if depth <= 2 {
            Self::Registers
        } else if depth <= 2 * device.lut_ram_shape.0
            || tiles(Self::LutRam) < LUT_RAMS_PER_BLOCK * tiles(Self::BlockRam)
        {
            Self::LutRam
        } else {
            Self::BlockRam
        }
    }

    /// The blocks or LUT RAMs that one copy takes.
    pub fn tiles(self, device: &Device, width: u32, depth: u32) -> u32 {
        let (rows, columns) = device.lut_ram_shape;
        match self {
            Self::Registers => 0,
            Self::LutRam => depth.div_ceil(rows).saturating_mul(width.div_ceil(columns)),
            Self::BlockRam => Blocks::fewest(device, width, depth).count.try_into().unwrap_or(u32::MAX),
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        [Self::Registers, Self::LutRam, Self::BlockRam].into_iter().find(|known| known.name() == name)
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

/// A preference for blocks leaves shorter queues alone. They return a loop's own tokens, and a block would be late.
const MIN_BLOCK_QUEUE: u32 = 17;

impl Net {
    /// The spec's own implementation, or else the one that the current module prefers, or else the cheapest.
    pub fn implementation(&self, spec: &StorageSpec) -> Implementation {
        let least_depth = |preferred| match preferred {
            Implementation::Registers => 0,
            Implementation::LutRam => 3,
            Implementation::BlockRam => MIN_BLOCK_QUEUE,
        };
        let preferred = self.preferred_storage().filter(|&preferred| spec.depth >= least_depth(preferred));
        spec.implementation.or(preferred).unwrap_or_else(|| spec.implementation_on(&self.device))
    }

    pub fn ram(&self, spec: &StorageSpec, contents: Vec<BigUint>) -> RamId {
        let implementation = self.implementation(spec);
        let ram = Ram {
            name: spec.name.clone(),
            purpose: spec.purpose.clone(),
            pos: self.pos(),
            module: self.current_module(),
            width: spec.width,
            depth: spec.depth,
            implementation,
            contents,
            tiling: Tiling::new(&self.device, implementation, spec.width, spec.depth),
            is_movable: spec.implementation.or(self.preferred_storage()).is_none(),
            chain: Vec::new(),
        };
        self.netlist.borrow_mut().rams.push(ram)
    }

    /// Enters storage that is made of these registers in the ledger.
    pub(crate) fn list_registers(&self, spec: &StorageSpec, chain: &[Expr]) {
        let spec =
            StorageSpec { depth: chain.len() as u32, implementation: Some(Implementation::Registers), ..spec.clone() };
        let ram = self.ram(&spec, Vec::new());
        self.netlist.borrow_mut().rams[ram].chain = chain.iter().map(|register| register.value).collect();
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
        if cycles < MIN_RAM_DELAY || signal.as_constant().is_some() {
            return (0..cycles).fold(signal, |signal, _| self.delayed(signal));
        }
        let name = self.name_of(signal);
        let what = name.as_ref().map_or("a value".into(), |name| format!("`{name}`"));
        let implementation = implementation.or(self.preferred_storage());
        let spec = StorageSpec {
            implementation,
            ..StorageSpec::new(
                "delay",
                format!("delay of {what} by {cycles} cycles"),
                signal.width(),
                cycles.next_power_of_two(),
            )
        };
        if cycles * signal.width() < MIN_RAM_DELAY_BITS || implementation == Some(Implementation::Registers) {
            let later = |&signal: &Expr<'n>| Some(self.delayed(signal));
            let chain: Vec<_> = std::iter::successors(Some(signal), later).skip(1).take(cycles as usize).collect();
            self.list_registers(&spec, &chain);
            return chain[chain.len() - 1];
        }
        // A block's slow output gets a register of its own.
        let extra = u32::from(self.implementation(&spec) == Implementation::BlockRam);
        let (ram, pointer) = (self.ram(&spec, Vec::new()), self.state("delay_pointer", spec.address_bits(), 0));
        pointer.set(pointer.q.plus(1));
        self.write(ram, self.flag(true), pointer.q, signal);
        let data = self.read(ram, pointer.q.plus(1 + i64::from(extra) - i64::from(cycles)), self.flag(true));
        self.delay_line(name.map_or(data, |name| self.named(&name, data)), extra, None)
    }
}
