//! Lays on-chip arrays out for a device: words, banks and private copies. The emulator needs none of this.

use crate::{apply, banks, copies, exclusive, promote, widen};
use sluice_ir::{Kernel, Memory};

/// What a RAM takes of the device.
pub struct RamCost {
    pub blocks: u64,
    /// The logic that is worth as much as the whole RAM.
    pub luts: u64,
}

pub struct Fabric<'a> {
    /// The cost of a RAM for a memory, from its width in bits and its depth.
    pub ram: &'a (dyn Fn(&Memory, u32, u32) -> RamCost + Sync),
    pub ram_blocks: u64,
}

/// The kernels of one design, which share the device's RAM.
pub fn arrange_memories(kernels: &[Kernel], fabric: &Fabric) -> Vec<Kernel> {
    let arrange = |kernel: &Kernel| {
        let mut kernel = kernel.clone();
        if kernel.signature.launch_loop.is_some() {
            // Its state registers become values that the loop carries.
            apply(&mut kernel, promote::run);
        }
        apply(&mut kernel, |kernel| exclusive::run(kernel, true));
        if apply(&mut kernel, |kernel| banks::run(kernel, fabric)) {
            apply(&mut kernel, promote::run_on_banks);
            apply(&mut kernel, |kernel| exclusive::run(kernel, false));
            while apply(&mut kernel, |kernel| widen::run(kernel, fabric)) {}
        }
        kernel
    };
    let mut kernels = sluice_ir::threads::map(kernels, arrange);
    copies::plan(&mut kernels, fabric);
    kernels
}
