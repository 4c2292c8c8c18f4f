//! Runs work on a device, as a host program would.

use crate::Work;
use sluice_runtime::{Action, Device, Executable, Job};
use std::sync::Arc;

pub struct Timing {
    pub kernel: usize,
    /// Of simulated time.
    pub nanoseconds: u64,
}

impl Work {
    /// Leaves the results in the buffers. `None` means that a launch failed, and the device has printed why.
    pub fn execute(&mut self, device: &Device, executable: &Arc<Executable>) -> Result<Option<Vec<Timing>>, String> {
        device.load(executable);
        let allocate = |buffer: &crate::Buffer| {
            let allocation = device.allocate(buffer.array.bytes.len() as u64, None);
            allocation.ok_or(format!("`{}` does not fit in the board's memory", buffer.name))
        };
        let allocations = self.buffers.iter().map(allocate).collect::<Result<Vec<_>, _>>()?;
        let addresses: Vec<u64> = allocations.iter().map(|allocation| allocation.address).collect();
        for (buffer, &address) in self.buffers.iter().zip(&addresses) {
            let bytes = &buffer.array.bytes;
            device.with_memory(|memory| memory[address as usize..][..bytes.len()].copy_from_slice(bytes));
        }
        let (mut launched, mut earlier) = (Vec::new(), Vec::new());
        for stage in &self.stages {
            for step in stage {
                let job =
                    Job { executable: executable.clone(), kernel: step.kernel, launch: self.launch(step, &addresses) };
                let event = device.event();
                device.submit(event.clone(), Action::Launch(job), &earlier, Box::new(()));
                launched.push((step.kernel, event));
            }
            earlier = launched.iter().map(|(_, event)| event.clone()).collect();
        }
        device.expect_no_more();
        if !earlier.iter().all(|event| device.wait(event)) {
            return Ok(None);
        }
        for (buffer, &address) in self.buffers.iter_mut().zip(&addresses) {
            let bytes = &mut buffer.array.bytes;
            device.with_memory(|memory| *bytes = memory[address as usize..][..bytes.len()].into());
        }
        let timing = |(kernel, event): (usize, Arc<sluice_runtime::Event>)| Timing {
            kernel,
            nanoseconds: event.times().end - event.times().start,
        };
        Ok(Some(launched.into_iter().map(timing).collect()))
    }
}
