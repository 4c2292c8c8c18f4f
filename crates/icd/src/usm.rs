//! The vendor's calls for unified shared memory. Host, device and shared allocations are all shared virtual memory.

use crate::context::{Context, properties};
use crate::entry::*;
use crate::handle;
use crate::platform::Device;
use crate::svm;
use opencl_sys::*;
use std::ffi::c_void;

unsafe fn allocate(context: Handle, list: *const cl_bitfield, bytes: usize, alignment: cl_uint) -> Result<Handle> {
    let is_hint =
        |&name: &cl_bitfield| [CL_MEM_ALLOC_FLAGS_INTEL, CL_MEM_ALLOC_BUFFER_LOCATION_INTEL, 0].contains(&name);
    require(properties(list).iter().step_by(2).all(is_hint), CL_INVALID_PROPERTY)?;
    svm::allocate(context, bytes, alignment, None)
}

entry_points! {
    fn clHostMemAllocINTEL(context: Handle, list: *const cl_bitfield, bytes: usize, alignment: cl_uint) -> Handle {
        allocate(context, list, bytes, alignment)
    }

    fn clDeviceMemAllocINTEL(context: Handle, device: Handle, list: *const cl_bitfield, bytes: usize, alignment: cl_uint) -> Handle {
        require(device.is_null() || handle::get::<Device>(device).is_ok(), CL_INVALID_DEVICE)?;
        allocate(context, list, bytes, alignment)
    }

    // Commands keep the memory that they use, so even the blocking form need not wait.
    fn clMemFreeINTEL(context: Handle, pointer: *mut c_void) {
        handle::get::<Context>(context)?;
        require(pointer.is_null() || svm::find(pointer).is_some_and(|(_, offset)| offset == 0), CL_INVALID_VALUE)?;
        svm::free(pointer);
        Ok(())
    }
}
