//! `--check`: watches a launch for what would make hardware differ from one run to the next.

mod promises;
mod races;
mod undefined;

pub use promises::shown_counter;

use crate::abi::Call;
use promises::Promises;
use races::Races;
use sluice_ir::*;
use undefined::Undefined;

type Finding = Result<(), Diagnostic>;

/// One run of a load or store.
#[derive(Clone, Copy)]
struct Touch {
    site: Value,
    memory: MemoryId,
    offset: u32,
    /// Equal for equal bytes, also through different pointers.
    address: u64,
    bytes: u32,
    is_store: bool,
    /// Whether a store changes what is there.
    differs: bool,
}

impl Touch {
    /// The numbers of the aligned blocks of `granule` bytes that it covers.
    fn granules(&self, granule: u64) -> std::ops::Range<u64> {
        self.address / granule..(self.address + u64::from(self.bytes)).div_ceil(granule)
    }
}

pub struct Checker<'a> {
    kernel: &'a Kernel,
    launch: &'a Launch,
    undefined: Undefined<'a>,
    races: Races<'a>,
    promises: Promises<'a>,
}

impl<'a> Checker<'a> {
    pub fn new(kernel: &'a Kernel, launch: &'a Launch) -> Self {
        // No access starts or ends inside a granule, so history is kept for those and not for bytes.
        let sizes =
            kernel.insts.iter().filter_map(|(site, inst)| Some(inst.access()?.align | kernel.access_bytes(site)));
        let granule = 1 << sizes.fold(16, |all, size| all | size).trailing_zeros();
        let (races, promises) = (Races::new(kernel, launch, granule), Promises::new(kernel, granule));
        Self { kernel, launch, undefined: Undefined::new(kernel), races, promises }
    }

    pub fn observe(
        &mut self,
        call: Call,
        site: Value,
        [first, second]: [u64; 2],
        mailbox: &mut [u8],
    ) -> Result<u64, Diagnostic> {
        match (call, &self.kernel[site].op) {
            (Call::Undefined, _) => return Err(self.undefined.explain(site, first)),
            (_, &Op::Load(Access { memory, .. }) | &Op::Store(Access { memory, .. })) => {
                let start = self
                    .launch
                    .buffer(&self.kernel.memories[memory])
                    .map_or(on_chip_address(memory), |(address, _)| address);
                let (offset, is_store, bytes) = (first as u32, call == Call::Store, mailbox.len() as u32);
                let touch = Touch {
                    site,
                    memory,
                    offset,
                    address: start + u64::from(offset),
                    bytes,
                    is_store,
                    differs: first >> 32 != 0,
                };
                self.races.touch(touch)?;
                self.promises.touch(touch)?;
                if !is_store {
                    return Ok(self.undefined.load(touch, mailbox));
                }
                self.undefined.store(touch, mailbox, second);
            }
            (Call::Iteration, &Op::Loop(id)) => {
                self.races.iterate(id, first);
                self.promises.iterate(id, first, second as i64);
            }
            (_, &Op::Loop(id)) => self.promises.leave(id),
            (_, &Op::Declare(memory)) => {
                self.undefined.declare(memory);
                self.promises.declare(memory);
            }
            _ => self.races.barrier(site)?,
        }
        Ok(0)
    }
}

/// Above all of device memory.
fn on_chip_address(memory: MemoryId) -> u64 {
    1 << 62 | u64::from(memory.as_u32()) << OFFSET_BITS
}

/// A place in a memory as the source would write it.
fn element(kernel: &Kernel, site: Value, offset: u32) -> String {
    let memory = &kernel.memories[kernel[site].access().expect("it is an access").memory];
    let whole = [kernel.access_bytes(site)];
    let strides = if memory.strides.is_empty() && memory.bytes != whole[0] { &whole[..] } else { &memory.strides };
    let (mut text, mut left) = (memory.name.clone(), offset);
    for &stride in strides.iter().filter(|&&stride| stride > 0) {
        text += &format!("[{}]", left / stride);
        left %= stride;
    }
    text
}

fn verb(is_store: bool) -> &'static str {
    if is_store { "writes" } else { "reads" }
}
