//! `pipeline_storage`: where a kernel or a loop puts the compiler's own delay lines and queues.

use sluice_ir::{Attributes, Diagnostic, Kernel};
use sluice_netlist::{Implementation, Net};

const NAME: &str = "pipeline_storage";

pub fn check(kernel: &Kernel) -> Result<(), Diagnostic> {
    let lists = kernel.loops.values().map(|info| &info.pragmas).chain([&kernel.signature.attributes]);
    for (attributes, attribute) in lists.flat_map(|list| list.all(NAME).map(move |attribute| (list, attribute))) {
        let value = attribute.texts.first().map_or("", String::as_str);
        let fault = match Implementation::from_name(value) {
            None => format!("`{NAME}` cannot be `{value}`"),
            given if given != choice(attributes) => format!("`{NAME}` is given two values"),
            _ => continue,
        };
        return Err(Diagnostic::error(
            "pipeline-storage",
            attribute.pos,
            fault,
            "choose one of `registers`, `lut_ram` and `block_ram`",
        ));
    }
    Ok(())
}

fn choice(attributes: &Attributes) -> Option<Implementation> {
    Implementation::from_name(attributes.get(NAME)?.texts.first()?)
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
