//! The edge between C and Rust: errors become codes, and no panic crosses it.

use opencl_sys::*;
use std::ffi::{CStr, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};

pub type Result<T = ()> = std::result::Result<T, cl_int>;
pub type Handle = *mut c_void;

pub fn guarded<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    #[cfg(feature = "llvm")]
    let _mode = sluice_jit::FloatMode::standard();
    catch_unwind(AssertUnwindSafe(body)).unwrap_or(Err(CL_OUT_OF_RESOURCES))
}

pub fn require(holds: bool, error: cl_int) -> Result {
    if holds { Ok(()) } else { Err(error) }
}

/// Writes an optional result.
pub unsafe fn put<T>(place: *mut T, value: T) {
    if !place.is_null() {
        place.write_unaligned(value);
    }
}

/// A list that must be null exactly when it is empty.
pub unsafe fn list<'a, T>(start: *const T, count: impl TryInto<usize>, error: cl_int) -> Result<&'a [T]> {
    let count = count.try_into().map_err(|_| error)?;
    require(start.is_null() == (count == 0), error)?;
    Ok(if count == 0 { &[] } else { std::slice::from_raw_parts(start, count) })
}

/// Empty for a null pointer.
pub unsafe fn text(start: *const c_char) -> String {
    if start.is_null() { String::new() } else { CStr::from_ptr(start).to_string_lossy().into_owned() }
}

/// A pointer that the host has handed over, for use on whichever thread runs a command or a callback.
#[derive(Clone, Copy)]
pub struct HostPointer(usize);

impl HostPointer {
    pub fn new<T>(pointer: *const T) -> Self {
        Self(pointer.expose_provenance())
    }

    pub fn non_null<T>(pointer: *const T) -> Result<Self> {
        require(!pointer.is_null(), CL_INVALID_VALUE).map(|()| Self::new(pointer))
    }

    pub fn get<T>(self) -> *mut T {
        std::ptr::with_exposed_provenance_mut(self.0)
    }

    pub fn plus(self, bytes: usize) -> Self {
        Self(self.0 + bytes)
    }
}

/// A callback that gets an object and the host's own data.
pub type Notify = Option<unsafe extern "C" fn(Handle, *mut c_void)>;

/// Defines entry points whose bodies give a `Result`. One that gives a handle gets a last parameter for its error code.
macro_rules! entry_points {
    () => {};
    (fn $name:ident($($param:ident: $type:ty),* $(,)?) -> Handle $body:block $($rest:tt)*) => {
        pub unsafe extern "C" fn $name($($param: $type,)* error: *mut cl_int) -> Handle {
            let result = guarded(|| $body);
            put(error, result.err().unwrap_or(CL_SUCCESS));
            result.unwrap_or(std::ptr::null_mut())
        }
        entry_points!($($rest)*);
    };
    (fn $name:ident($($param:ident: $type:ty),* $(,)?) $body:block $($rest:tt)*) => {
        pub unsafe extern "C" fn $name($($param: $type),*) -> cl_int {
            guarded::<()>(|| $body).err().unwrap_or(CL_SUCCESS)
        }
        entry_points!($($rest)*);
    };
}
