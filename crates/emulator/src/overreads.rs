//! Reads just past the end of a buffer. Boards allow them, since buffers are padded, so they are only warned of.

use sluice_ir::*;
use std::collections::{BTreeMap, BTreeSet};

/// A line of a kernel.
type Site = (usize, Pos);

#[derive(Default)]
pub struct Overreads {
    /// The lowest offset of each, which does not depend on how threads are timed.
    fresh: BTreeMap<Site, (u32, Diagnostic)>,
    told: BTreeSet<Site>,
}

impl Overreads {
    /// Whether the kernel may go on.
    pub fn admit(&mut self, program: &Program, index: usize, launch: &Launch, stray: Stray) -> bool {
        let (kernel, site) = (&program.kernels[index], (index, stray.pos));
        let padded = launch
            .buffer(&kernel.memories[stray.memory])
            .map_or(0, |(_, bytes)| bytes.next_multiple_of(BUFFER_ALIGNMENT.into()));
        let is_harmless = !stray.is_store && u64::from(stray.offset) + u64::from(stray.bytes) <= padded;
        if is_harmless
            && !self.told.contains(&site)
            && self.fresh.get(&site).is_none_or(|(offset, _)| stray.offset < *offset)
        {
            let error = stray.diagnostic(kernel, launch);
            let message = format!("{}; it gets zeros there, and `sim` would stop", error.message);
            self.fresh.insert(site, (stray.offset, Diagnostic { severity: Severity::Warning, message, ..error }));
        }
        is_harmless
    }

    /// Those of lines that have had none.
    pub fn take_warnings(&mut self) -> impl Iterator<Item = Diagnostic> + use<> {
        self.told.extend(self.fresh.keys());
        std::mem::take(&mut self.fresh).into_values().map(|(_, warning)| warning)
    }
}
