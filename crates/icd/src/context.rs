//! Contexts.

use crate::entry::*;
use crate::handle::{self, Kind, Shared};
use crate::info::Answer;
use crate::platform::{Device, Platform, device_of_type};
use crate::process::with_enough_stack;
use opencl_sys::*;
use std::ffi::c_void;
use std::sync::Arc;

/// The vendor's properties that say where its runtime finds programs. Sluice can always compile, so it needs none.
const COMPILER_MODES: std::ops::RangeInclusive<isize> = 0x40F0..=0x40F2;

pub struct Context {
    pub device: Shared<Device>,
    properties: Vec<isize>,
}

impl Kind for Context {
    const INVALID: cl_int = CL_INVALID_CONTEXT;
}

impl Context {
    pub fn runtime(&self) -> &Arc<sluice_runtime::Device> {
        &self.device.0
    }

    /// Whether the command succeeded.
    pub fn wait(&self, event: &sluice_runtime::Event) -> bool {
        if event.has_ended() { self.runtime().wait(event) } else { with_enough_stack(|| self.runtime().wait(event)) }
    }
}

/// The pairs of a property list, with the zero that ends it.
pub unsafe fn properties<T: Copy + Default + PartialEq>(start: *const T) -> Vec<T> {
    let length = if start.is_null() {
        0
    } else {
        (0..).step_by(2).take_while(|&at| *start.add(at) != T::default()).count() * 2 + 1
    };
    (0..length).map(|at| *start.add(at)).collect()
}

unsafe fn create(
    list: *const isize,
    device: Shared<Device>,
    notify: *const c_void,
    user_data: *const c_void,
) -> Result<Handle> {
    require(!notify.is_null() || user_data.is_null(), CL_INVALID_VALUE)?;
    let properties = properties(list);
    for (index, pair) in properties.chunks_exact(2).enumerate() {
        require(properties.iter().step_by(2).take(index).all(|&earlier| earlier != pair[0]), CL_INVALID_PROPERTY)?;
        match pair[0] {
            CL_CONTEXT_PLATFORM => _ = handle::get::<Platform>(pair[1] as Handle)?,
            name => {
                require(name == CL_CONTEXT_INTEROP_USER_SYNC || COMPILER_MODES.contains(&name), CL_INVALID_PROPERTY)?
            }
        }
    }
    Ok(handle::create(Context { device, properties }).handle())
}

entry_points! {
    fn clCreateContext(properties: *const isize, count: cl_uint, devices: *const Handle, notify: *const c_void, user_data: *const c_void) -> Handle {
        let devices = handle::get_all(list(devices, count, CL_INVALID_VALUE)?)?;
        create(properties, devices.into_iter().next().ok_or(CL_INVALID_VALUE)?, notify, user_data)
    }

    fn clCreateContextFromType(properties: *const isize, kind: cl_device_type, notify: *const c_void, user_data: *const c_void) -> Handle {
        create(properties, device_of_type(kind)?, notify, user_data)
    }

    fn clRetainContext(context: Handle) {
        handle::retain::<Context>(context)
    }

    fn clReleaseContext(context: Handle) {
        handle::release::<Context>(context)
    }

    fn clGetContextInfo(context: Handle, name: cl_uint, size: usize, value: *mut c_void, size_out: *mut usize) {
        let (context, answer) = (handle::get::<Context>(context)?, Answer { size, value, size_out });
        match name {
            CL_CONTEXT_REFERENCE_COUNT => answer.one(context.references()),
            CL_CONTEXT_NUM_DEVICES => answer.one::<cl_uint>(1),
            CL_CONTEXT_DEVICES => answer.one(context.device.handle()),
            CL_CONTEXT_PROPERTIES => answer.list(&context.properties),
            _ => Err(CL_INVALID_VALUE),
        }
    }
}
