//! The answer to a `clGet...Info` query.

use crate::entry::*;
use opencl_sys::*;
use std::ffi::c_void;

pub struct Answer {
    pub size: usize,
    pub value: *mut c_void,
    pub size_out: *mut usize,
}

impl Answer {
    pub unsafe fn list<T: Copy>(&self, values: &[T]) -> Result {
        let bytes = size_of_val(values);
        if !self.value.is_null() {
            require(self.size >= bytes, CL_INVALID_VALUE)?;
            std::ptr::copy_nonoverlapping(values.as_ptr().cast::<u8>(), self.value.cast(), bytes);
        }
        put(self.size_out, bytes);
        Ok(())
    }

    pub unsafe fn one<T: Copy>(&self, value: T) -> Result {
        self.list(&[value])
    }

    pub unsafe fn text(&self, text: &str) -> Result {
        self.list(&[text.as_bytes(), &[0]].concat())
    }
}
