//! Pipes. Kernels are wired to each other when they are compiled, so the object only stands for the argument.

use crate::buffer::Buffer;
use crate::context::Context;
use crate::entry::*;
use crate::handle;
use crate::info::Answer;
use opencl_sys::*;
use std::ffi::c_void;

pub struct Pipe {
    packet_bytes: cl_uint,
    packets: cl_uint,
}

entry_points! {
    fn clCreatePipe(context: Handle, flags: cl_mem_flags, packet_bytes: cl_uint, packets: cl_uint, properties: *const isize) -> Handle {
        let context = handle::get::<Context>(context)?;
        require(properties.as_ref().is_none_or(|&first| first == 0), CL_INVALID_VALUE)?;
        require(packet_bytes > 0 && packets > 0, CL_INVALID_PIPE_SIZE)?;
        Buffer::for_pipe(context, flags, Pipe { packet_bytes, packets })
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
}
