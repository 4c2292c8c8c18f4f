//! What the library behind the SYCL and HLS headers needs beyond OpenCL. Stored programs call these.

use crate::buffer::Buffer;
use crate::entry::*;
use crate::handle;
use crate::program::Program;
use opencl_sys::*;
use sluice_ir::Op;
use sluice_runtime::lock;
use std::ffi::c_char;

entry_points! {
    // Joins a host's pipe to the channel that has this key. Where the optimiser has dropped that, nothing ever moves.
    fn clConnectPipeSLUICE(program: Handle, key: *const c_char, pipe: Handle) {
        let (owner, object, key) = (handle::get::<Program>(program)?, handle::get::<Buffer>(pipe)?, text(key));
        let host = object.pipe.get().and_then(|pipe| pipe.host.as_ref()).ok_or(CL_INVALID_MEM_OBJECT)?;
        let executable = owner.executable()?;
        let program = &executable.program;
        let name = program.pipe_keys.iter().find(|(known, _)| *known == key).map(|(_, name)| name);
        let Some((id, channel)) = program.channels.iter().find(|(_, channel)| Some(&channel.name) == name) else {
            return Ok(());
        };
        let mut insts = program.kernels.iter().flat_map(|kernel| kernel.insts.values());
        let sends = insts.any(|inst| matches!(inst.op, Op::Send(call) if call.channel == id));
        require(channel.is_host_pipe && host.host_writes != sends, CL_INVALID_OPERATION)?;
        require(host.packet_bytes == channel.width.div_ceil(8) as usize, CL_INVALID_PIPE_SIZE)?;
        owner.context.runtime().connect(&executable, id, host);
        Ok(())
    }

    // Resets the hardware, while no launch is running. The emulator has none.
    fn clResetProgramSLUICE(program: Handle) {
        let owner = handle::get::<Program>(program)?;
        require(owner.context.runtime().settings.target != sluice_runtime::Target::Emulator, CL_INVALID_OPERATION)?;
        lock(&owner.executable()?.engine).abort();
        Ok(())
    }
}
