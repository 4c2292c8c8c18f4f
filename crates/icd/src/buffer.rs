//! Buffers and sub-buffers.

use crate::context::{Context, properties};
use crate::entry::*;
use crate::handle::{self, Kind, Shared};
use crate::info::Answer;
use crate::pipe::Pipe;
use crate::platform::MAX_BUFFER_BYTES;
use opencl_sys::*;
use sluice_ir::BUFFER_ALIGNMENT;
use sluice_runtime::{Allocation, lock};
use std::ffi::c_void;
use std::ops::Range;
use std::sync::{Arc, Mutex, Once, OnceLock};

const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
const HOST_ACCESS: cl_mem_flags = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const HOST_POINTER: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;
/// The vendor's `CL_CHANNEL_n_INTELFPGA` is the number n in these bits, and 0 leaves the choice of bank open.
const CHANNEL: cl_mem_flags = 7 << 16;
const HETEROGENEOUS: cl_mem_flags = 1 << 19;

pub fn bank_of(flags: cl_mem_flags) -> Option<u32> {
    (((flags & CHANNEL) >> CHANNEL.trailing_zeros()) as u32).checked_sub(1)
}

pub struct Buffer {
    pub context: Shared<Context>,
    pub allocation: Arc<Allocation>,
    /// Its part of device memory.
    pub range: Range<usize>,
    /// The memory given with `CL_MEM_USE_HOST_PTR`.
    pub host: Option<HostPointer>,
    pub mappings: Mutex<Vec<Mapping>>,
    /// Set where the memory object is a pipe, and no buffer.
    pub pipe: OnceLock<Pipe>,
    flags: cl_mem_flags,
    parent: Option<Shared<Buffer>>,
    first_use: Once,
    destructors: Mutex<Vec<Box<dyn FnOnce() + Send>>>,
}

pub struct Mapping {
    pub pointer: HostPointer,
    pub range: Range<usize>,
    pub is_written: bool,
}

impl Kind for Buffer {
    const INVALID: cl_int = CL_INVALID_MEM_OBJECT;
}

impl Drop for Buffer {
    fn drop(&mut self) {
        std::mem::take(&mut *lock(&self.destructors)).into_iter().rev().for_each(|destructor| destructor());
    }
}

impl Buffer {
    pub fn get(handle: Handle) -> Result<Shared<Self>> {
        handle::get::<Self>(handle)
            .and_then(|buffer| require(buffer.pipe.get().is_none(), Self::INVALID).map(|()| buffer))
    }

    pub fn for_pipe(context: Shared<Context>, flags: cl_mem_flags, pipe: Pipe) -> Result<Handle> {
        check_flags(flags, 0)?;
        let allocation = context.runtime().allocate(0, None).ok_or(CL_MEM_OBJECT_ALLOCATION_FAILURE)?;
        let start = allocation.address as usize;
        let object = Self::create(context, allocation, start..start, flags, None, None);
        object.pipe.get_or_init(|| pipe);
        Ok(object.handle())
    }

    /// A buffer that a command in `context` is about to use.
    pub unsafe fn in_context(handle: Handle, context: &Shared<Context>) -> Result<Shared<Self>> {
        let buffer = Self::get(handle)?;
        require(Arc::ptr_eq(&buffer.context, context), CL_INVALID_CONTEXT)?;
        buffer.prepare();
        Ok(buffer)
    }

    /// The host's memory is read when the first command needs it, because hosts often fill it after making the buffer.
    pub unsafe fn prepare(&self) {
        match (&self.parent, self.host) {
            (Some(parent), _) => parent.prepare(),
            (None, Some(host)) => self.first_use.call_once(|| self.fill_from(host)),
            (None, None) => {}
        }
    }

    unsafe fn fill_from(&self, host: HostPointer) {
        self.context.runtime().with_memory(|memory| crate::transfer::upload(host, &mut memory[self.range.clone()]));
    }

    /// Some of its bytes, as a range of device memory.
    pub fn part(&self, offset: usize, bytes: usize) -> Result<Range<usize>> {
        require(bytes > 0 && offset.checked_add(bytes).is_some_and(|end| end <= self.range.len()), CL_INVALID_VALUE)?;
        Ok(self.range.start + offset..self.range.start + offset + bytes)
    }

    pub fn allow_host(&self, reads: bool, writes: bool) -> Result {
        let forbids = |flag| self.flags & (flag | CL_MEM_HOST_NO_ACCESS) != 0;
        let is_forbidden = reads && forbids(CL_MEM_HOST_WRITE_ONLY) || writes && forbids(CL_MEM_HOST_READ_ONLY);
        require(!is_forbidden, CL_INVALID_OPERATION)
    }

    fn create(
        context: Shared<Context>,
        allocation: Arc<Allocation>,
        range: Range<usize>,
        flags: cl_mem_flags,
        host: Option<HostPointer>,
        parent: Option<Shared<Self>>,
    ) -> Shared<Self> {
        let ((mappings, destructors, pipe), first_use) = (Default::default(), Once::new());
        handle::create(Self { context, allocation, range, host, mappings, pipe, flags, parent, first_use, destructors })
    }
}

fn check_flags(flags: cl_mem_flags, allowed: cl_mem_flags) -> Result {
    let exclusive = [
        KERNEL_ACCESS,
        HOST_ACCESS,
        CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR,
        CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR,
    ];
    let is_known = flags & !(allowed | KERNEL_ACCESS | HOST_ACCESS | CHANNEL | HETEROGENEOUS) == 0;
    require(is_known && exclusive.iter().all(|group| (flags & group).count_ones() <= 1), CL_INVALID_VALUE)
}

unsafe fn create(
    context: Handle,
    list: *const cl_bitfield,
    flags: cl_mem_flags,
    bytes: usize,
    host: *mut c_void,
) -> Result<Handle> {
    let context = handle::get::<Context>(context)?;
    check_flags(flags, HOST_POINTER)?;
    let mut channel = (flags & CHANNEL) >> CHANNEL.trailing_zeros();
    for pair in properties(list).chunks_exact(2) {
        match pair[0] {
            name if name == u64::from(CL_MEM_CHANNEL_INTEL) && flags & CHANNEL == 0 => channel = pair[1],
            CL_MEM_ALLOC_BUFFER_LOCATION_INTEL => {}
            _ => return Err(CL_INVALID_PROPERTY),
        }
    }
    require((1..=max_bytes(context.runtime())).contains(&(bytes as u64)), CL_INVALID_BUFFER_SIZE)?;
    require(host.is_null() == (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) == 0), CL_INVALID_HOST_PTR)?;
    let allocation = context.runtime().allocate(bytes as u64, (channel as u32).checked_sub(1));
    let allocation = allocation.ok_or(CL_MEM_OBJECT_ALLOCATION_FAILURE)?;
    let (start, host) = (allocation.address as usize, HostPointer::new(host));
    let flags = if flags & KERNEL_ACCESS == 0 { flags | CL_MEM_READ_WRITE } else { flags };
    let used = Some(host).filter(|_| flags & CL_MEM_USE_HOST_PTR != 0);
    let buffer = Buffer::create(context, allocation, start..start + bytes, flags, used, None);
    if flags & CL_MEM_COPY_HOST_PTR != 0 {
        buffer.fill_from(host);
    }
    Ok(buffer.handle())
}

/// The first kibibyte of device memory is kept for the null pointer.
pub fn max_bytes(device: &sluice_runtime::Device) -> u64 {
    (device.with_memory(|memory| memory.len() as u64) - 1024).min(MAX_BUFFER_BYTES)
}

entry_points! {
    fn clCreateBuffer(context: Handle, flags: cl_mem_flags, bytes: usize, host: *mut c_void) -> Handle {
        create(context, std::ptr::null(), flags, bytes, host)
    }

    fn clCreateBufferWithProperties(context: Handle, list: *const cl_bitfield, flags: cl_mem_flags, bytes: usize, host: *mut c_void) -> Handle {
        create(context, list, flags, bytes, host)
    }

    fn clCreateSubBuffer(parent: Handle, flags: cl_mem_flags, kind: cl_uint, region: *const [usize; 2]) -> Handle {
        let parent = Buffer::get(parent)?;
        require(parent.parent.is_none(), CL_INVALID_MEM_OBJECT)?;
        check_flags(flags, 0)?;
        let widens = |group: cl_mem_flags, all: cl_mem_flags, none: cl_mem_flags| {
            ![0, none, parent.flags & group].contains(&(flags & group)) && parent.flags & group != all
        };
        require(!widens(KERNEL_ACCESS, CL_MEM_READ_WRITE, 0) && !widens(HOST_ACCESS, 0, CL_MEM_HOST_NO_ACCESS), CL_INVALID_VALUE)?;
        let &[offset, bytes] = region.as_ref().filter(|_| kind == CL_BUFFER_CREATE_TYPE_REGION).ok_or(CL_INVALID_VALUE)?;
        require(bytes > 0, CL_INVALID_BUFFER_SIZE)?;
        let range = parent.part(offset, bytes)?;
        require(offset.is_multiple_of(BUFFER_ALIGNMENT as usize), CL_MISALIGNED_SUB_BUFFER_OFFSET)?;
        let inherited = [KERNEL_ACCESS, HOST_ACCESS, HOST_POINTER].into_iter().filter(|group| flags & group == 0);
        let flags = inherited.fold(flags, |flags, group| flags | parent.flags & group);
        let host = parent.host.map(|host| host.plus(offset));
        Ok(Buffer::create(parent.context.clone(), parent.allocation.clone(), range, flags, host, Some(parent)).handle())
    }

    fn clRetainMemObject(buffer: Handle) {
        handle::retain::<Buffer>(buffer)
    }

    fn clReleaseMemObject(buffer: Handle) {
        handle::release::<Buffer>(buffer)
    }

    fn clSetMemObjectDestructorCallback(buffer: Handle, notify: Notify, user_data: *mut c_void) {
        let (object, notify) = (handle::get::<Buffer>(buffer)?, notify.ok_or(CL_INVALID_VALUE)?);
        let (buffer, user_data) = (HostPointer::new(buffer), HostPointer::new(user_data));
        lock(&object.destructors).push(Box::new(move || notify(buffer.get(), user_data.get())));
        Ok(())
    }

    fn clGetMemObjectInfo(buffer: Handle, name: cl_uint, size: usize, value: *mut c_void, size_out: *mut usize) {
        let (buffer, answer) = (handle::get::<Buffer>(buffer)?, Answer { size, value, size_out });
        match name {
            CL_MEM_TYPE => answer.one(buffer.pipe.get().map_or(CL_MEM_OBJECT_BUFFER, |_| CL_MEM_OBJECT_PIPE)),
            CL_MEM_FLAGS => answer.one(buffer.flags),
            CL_MEM_SIZE => answer.one(buffer.range.len()),
            CL_MEM_HOST_PTR => answer.one::<Handle>(buffer.host.map_or(std::ptr::null_mut(), HostPointer::get)),
            CL_MEM_MAP_COUNT => answer.one(lock(&buffer.mappings).len() as cl_uint),
            CL_MEM_REFERENCE_COUNT => answer.one(buffer.references()),
            CL_MEM_CONTEXT => answer.one(buffer.context.handle()),
            CL_MEM_ASSOCIATED_MEMOBJECT => answer.one(buffer.parent.as_ref().map_or(std::ptr::null_mut(), |parent| parent.handle())),
            CL_MEM_OFFSET => answer.one(buffer.range.start - buffer.allocation.address as usize),
            _ => Err(CL_INVALID_VALUE),
        }
    }

    fn clGetSupportedImageFormats(context: Handle, _flags: cl_mem_flags, _kind: cl_uint, _capacity: cl_uint, _formats: *mut c_void, count: *mut cl_uint) {
        handle::get::<Context>(context).map(|_| put(count, 0))
    }
}
