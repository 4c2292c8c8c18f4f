//! `pipeline_storage`: where a kernel or a loop puts the compiler's own delay lines and queues.

use sluice_ir::Attributes;
use sluice_netlist::{Implementation, Net};

fn choice(attributes: &Attributes) -> Option<Implementation> {
    Implementation::from_name(attributes.get("pipeline_storage")?.texts.first()?)
}

/// Applies a kernel's or a loop's choice, if it has one, to the current module.
pub fn apply(net: &Net, attributes: &Attributes) {
    net.prefer_storage(choice(attributes).or(net.preferred_storage()));
}

/// A memory unit buffers whole bursts of the bus. They leave block RAM when asked, but go no further than LUT RAM.
pub fn apply_to_memory_unit(net: &Net) {
    let avoids_blocks = net.preferred_storage().is_some_and(|preferred| preferred != Implementation::BlockRam);
    net.prefer_storage(avoids_blocks.then_some(Implementation::LutRam));
}
