//! OpenCL objects. A handle is the address of one, and is checked against the live ones before each use.

use crate::dispatch::{Dispatch, TABLE};
use crate::entry::*;
use opencl_sys::*;
use sluice_runtime::lock;
use std::any::Any;
use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, Weak};

pub trait Kind: Any + Send + Sync {
    /// The error for a handle that is not of this kind.
    const INVALID: cl_int;
}

/// The loader finds the driver through the first field.
#[repr(C)]
pub struct Object<T> {
    dispatch: &'static Dispatch,
    value: T,
}

pub type Shared<T> = Arc<Object<T>>;

struct Entry {
    object: Weak<dyn Any + Send + Sync>,
    /// One for each reference that the host holds. Other objects may keep it alive beyond those.
    held: Vec<Arc<dyn Any + Send + Sync>>,
}

static LIVE: Mutex<BTreeMap<usize, Entry>> = Mutex::new(BTreeMap::new());

/// The loader reads a handle before the driver sees it. The memory of the latest objects to go is not reused, so that
/// a host which uses one by mistake gets an error code.
static GONE: Mutex<VecDeque<Entry>> = Mutex::new(VecDeque::new());
const GONE_KEPT: usize = 4096;

impl<T> std::ops::Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> Drop for Object<T> {
    fn drop(&mut self) {
        let entry = lock(&LIVE).remove(&(self.handle() as usize));
        let mut gone = lock(&GONE);
        gone.extend(entry);
        if gone.len() > GONE_KEPT {
            gone.pop_front();
        }
    }
}

impl<T> Object<T> {
    pub fn handle(&self) -> Handle {
        std::ptr::from_ref(self).cast_mut().cast()
    }

    pub fn references(&self) -> cl_uint {
        lock(&LIVE).get(&(self.handle() as usize)).map_or(0, |entry| entry.held.len() as cl_uint)
    }
}

/// A new object that the host holds one reference to.
pub fn create<T: Kind>(value: T) -> Shared<T> {
    let object = Arc::new(Object { dispatch: &TABLE, value });
    let held: Arc<dyn Any + Send + Sync> = object.clone();
    lock(&LIVE).insert(object.handle() as usize, Entry { object: Arc::downgrade(&held), held: vec![held] });
    object
}

pub fn get<T: Kind>(handle: Handle) -> Result<Shared<T>> {
    let object = lock(&LIVE).get(&(handle as usize)).and_then(|entry| entry.object.upgrade());
    object.and_then(|object| object.downcast().ok()).ok_or(T::INVALID)
}

pub fn get_all<T: Kind>(handles: &[Handle]) -> Result<Vec<Shared<T>>> {
    handles.iter().map(|&handle| get(handle)).collect()
}

pub fn retain<T: Kind>(handle: Handle) -> Result {
    let object = get::<T>(handle)?;
    lock(&LIVE).get_mut(&(handle as usize)).map(|entry| entry.held.push(object.clone())).ok_or(T::INVALID)
}

pub fn release<T: Kind>(handle: Handle) -> Result {
    // This reference outlives the lock, which dropping the object takes.
    let _object = get::<T>(handle)?;
    let released = lock(&LIVE).get_mut(&(handle as usize)).and_then(|entry| entry.held.pop());
    released.map(drop).ok_or(T::INVALID)
}
