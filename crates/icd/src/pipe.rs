//! Pipes. Kernels are wired to each other when they are compiled, so only a pipe that the host uses holds packets.

use crate::buffer::Buffer;
use crate::context::Context;
use crate::entry::*;
use crate::handle::{self, Shared};
use crate::info::Answer;
use crate::process::with_enough_stack;
use opencl_sys::*;
use sluice_runtime::{HostPipe, lock};
use std::collections::VecDeque;
use std::ffi::c_void;
use std::sync::{Arc, Mutex};

const CL_PIPE_FULL: cl_int = -1111;
const CL_PIPE_EMPTY: cl_int = -1112;

pub struct Pipe {
    pub host: Option<Arc<HostPipe>>,
    packet_bytes: cl_uint,
    packets: cl_uint,
    /// Oldest first: the bytes of each mapping, and how many of them have been unmapped.
    mappings: Mutex<VecDeque<(Box<[u8]>, usize)>>,
}

/// A pipe that the host reads or writes.
struct HostEnd {
    object: Shared<Buffer>,
    queue: Arc<HostPipe>,
}

impl HostEnd {
    fn get(handle: Handle) -> Result<Self> {
        let object = handle::get::<Buffer>(handle)?;
        let queue = object.pipe.get().and_then(|pipe| pipe.host.clone()).ok_or(CL_INVALID_MEM_OBJECT)?;
        Ok(Self { object, queue })
    }

    fn mappings(&self) -> std::sync::MutexGuard<'_, VecDeque<(Box<[u8]>, usize)>> {
        lock(&self.object.pipe.get().expect("it is a pipe").mappings)
    }

    /// The packets that can be moved now. A host that finds none is polling, so kernels get a turn.
    fn available(&self, reserved: usize) -> usize {
        if self.queue.available() <= reserved {
            with_enough_stack(|| self.object.context.runtime().poll());
        }
        self.queue.available().saturating_sub(reserved)
    }
}

entry_points! {
    fn clCreatePipe(context: Handle, flags: cl_mem_flags, packet_bytes: cl_uint, packets: cl_uint, properties: *const isize) -> Handle {
        let context = handle::get::<Context>(context)?;
        require(properties.as_ref().is_none_or(|&first| first == 0), CL_INVALID_VALUE)?;
        require(packet_bytes > 0 && packets > 0, CL_INVALID_PIPE_SIZE)?;
        let is_hosts = flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY) != 0;
        let host = is_hosts.then(|| HostPipe::new(flags & CL_MEM_HOST_WRITE_ONLY != 0, packet_bytes as usize, packets as usize));
        Buffer::for_pipe(context, flags, Pipe { host, packet_bytes, packets, mappings: Mutex::default() })
    }

    fn clGetPipeInfo(pipe: Handle, name: cl_uint, size: usize, value: *mut c_void, size_out: *mut usize) {
        let object = handle::get::<Buffer>(pipe)?;
        let pipe = object.pipe.get().ok_or(CL_INVALID_MEM_OBJECT)?;
        Answer { size, value, size_out }.one(match name {
            CL_PIPE_PACKET_SIZE => pipe.packet_bytes,
            CL_PIPE_MAX_PACKETS => pipe.packets,
            _ => return Err(CL_INVALID_VALUE),
        })
    }

    fn clWritePipeIntelFPGA(pipe: Handle, packet: *const u8) {
        let end = HostEnd::get(pipe)?;
        let (packet, mappings) = (list(packet, end.queue.packet_bytes, CL_INVALID_VALUE)?, end.mappings());
        require(end.queue.host_writes, CL_INVALID_MEM_OBJECT)?;
        require(mappings.is_empty(), CL_INVALID_OPERATION)?;
        require(end.available(0) > 0, CL_PIPE_FULL).map(|()| end.queue.push(packet))
    }

    fn clReadPipeIntelFPGA(pipe: Handle, packet: *mut u8) {
        let (end, target) = (HostEnd::get(pipe)?, HostPointer::non_null(packet)?);
        require(!end.queue.host_writes, CL_INVALID_MEM_OBJECT)?;
        require(end.available(0) > 0, CL_PIPE_EMPTY)?;
        end.queue.pop().map(|packet| crate::transfer::download(&packet, target)).ok_or(CL_PIPE_EMPTY)
    }

    fn clMapHostPipeIntelFPGA(pipe: Handle, _flags: cl_map_flags, wanted: usize, mapped: *mut usize) -> Handle {
        let end = HostEnd::get(pipe)?;
        let (HostPipe { host_writes, packet_bytes, .. }, mut mappings) = (&*end.queue, end.mappings());
        require(!mapped.is_null() && wanted > 0 && wanted.is_multiple_of(*packet_bytes), CL_INVALID_VALUE)?;
        put(mapped, 0);
        let reserved: usize = mappings.iter().filter(|_| *host_writes).map(|(bytes, done)| bytes.len() - done).sum();
        let packets = end.available(reserved / packet_bytes).min(wanted / packet_bytes);
        require(packets > 0, CL_OUT_OF_RESOURCES)?;
        let bytes: Box<[u8]> = match host_writes {
            true => vec![0; packets * packet_bytes].into(),
            false => (0..packets).filter_map(|_| end.queue.pop()).flatten().collect(),
        };
        put(mapped, bytes.len());
        mappings.push_back((bytes, 0));
        Ok(mappings.back_mut().map_or(std::ptr::null_mut(), |(bytes, _)| bytes.as_mut_ptr().cast()))
    }

    // Packets keep their order, so mappings that are written must be unmapped oldest first.
    fn clUnmapHostPipeIntelFPGA(pipe: Handle, pointer: *const u8, size: usize, unmapped: *mut usize) {
        let end = HostEnd::get(pipe)?;
        let (HostPipe { host_writes, packet_bytes, .. }, mut mappings) = (&*end.queue, end.mappings());
        let found = mappings.iter().position(|(bytes, _)| bytes.as_ptr() == pointer);
        let at = found.filter(|&at| at == 0 || !host_writes).ok_or(CL_INVALID_VALUE)?;
        let (bytes, done) = &mut mappings[at];
        let part = bytes[*done..].get(..size).filter(|_| size.is_multiple_of(*packet_bytes)).ok_or(CL_INVALID_VALUE)?;
        part.chunks(*packet_bytes).filter(|_| *host_writes).for_each(|packet| end.queue.push(packet));
        *done += size;
        if *done == bytes.len() {
            mappings.remove(at);
        }
        put(unmapped, size);
        Ok(())
    }
}
