//! Kernels, their arguments and their launches.

use crate::buffer::Buffer;
use crate::entry::*;
use crate::handle::{self, Kind, Shared, lock};
use crate::info::Answer;
use crate::program::Program;
use crate::queue::{Events, Queue, enqueue};
use opencl_sys::*;
use sluice_ir::{Argument, Launch, MAX_GROUP_SIZE, NdRange, ParamKind, Signature};
use sluice_runtime::{Action, Allocation, Executable};
use std::ffi::{c_char, c_void};
use std::sync::{Arc, Mutex};

/// The size of a work-group where neither the host nor the kernel gives one.
const DEFAULT_GROUP_SIZE: u32 = 256;

/// An argument, with the buffer that it refers to.
type Bound = (Argument, Option<Arc<Allocation>>);

pub struct Kernel {
    program: Shared<Program>,
    executable: Arc<Executable>,
    index: usize,
    arguments: Mutex<Vec<Option<Bound>>>,
}

impl Kind for Kernel {
    const INVALID: cl_int = CL_INVALID_KERNEL;
}

impl Kernel {
    fn create(program: &Shared<Program>, executable: &Arc<Executable>, index: usize) -> Handle {
        let arguments = vec![None; executable.program.kernels[index].signature.params.len()].into();
        handle::create(Self { program: program.clone(), executable: executable.clone(), index, arguments }).handle()
    }

    fn signature(&self) -> &Signature {
        &self.executable.program.kernels[self.index].signature
    }

    unsafe fn range(
        &self,
        dimensions: cl_uint,
        offset: *const usize,
        global: *const usize,
        local: *const usize,
    ) -> Result<NdRange> {
        require((1..=3).contains(&dimensions), CL_INVALID_WORK_DIMENSION)?;
        let read = |sizes: *const usize, unused: u32, error: cl_int| -> Result<Option<[u32; 3]>> {
            let size = |axis: u32| {
                if axis < dimensions { u32::try_from(*sizes.add(axis as usize)).or(Err(error)) } else { Ok(unused) }
            };
            (!sizes.is_null()).then(|| Ok([size(0)?, size(1)?, size(2)?])).transpose()
        };
        let items = |sizes: [u32; 3]| {
            sizes.iter().try_fold(1u32, |product, &size| product.checked_mul(size)).filter(|&items| items > 0)
        };
        let global = read(global, 1, CL_INVALID_GLOBAL_WORK_SIZE)?
            .filter(|&sizes| items(sizes).is_some())
            .ok_or(CL_INVALID_GLOBAL_WORK_SIZE)?;
        let offset = read(offset, 0, CL_INVALID_GLOBAL_OFFSET)?.unwrap_or_default();
        require((0..3).all(|axis| offset[axis].checked_add(global[axis] - 1).is_some()), CL_INVALID_GLOBAL_OFFSET)?;
        let required = self.signature().required_group_size;
        let chosen = [(1..=DEFAULT_GROUP_SIZE).rfind(|size| global[0] % size == 0).unwrap_or(1), 1, 1];
        let local = read(local, 1, CL_INVALID_WORK_ITEM_SIZE)?.or(required).unwrap_or(chosen);
        let fits = items(local).is_some_and(|items| items <= MAX_GROUP_SIZE)
            && (0..3).all(|axis| global[axis] % local[axis] == 0);
        require(fits && required.is_none_or(|required| required == local), CL_INVALID_WORK_GROUP_SIZE)?;
        Ok(NdRange { dimensions, offset, global, local })
    }

    unsafe fn launch(&self, queue: &Shared<Queue>, kind: cl_command_type, range: NdRange, events: Events) -> Result {
        require(Arc::ptr_eq(&queue.context, &self.program.context), CL_INVALID_CONTEXT)?;
        let bound: Vec<Bound> =
            lock(&self.arguments).iter().cloned().collect::<Option<_>>().ok_or(CL_INVALID_KERNEL_ARGS)?;
        let (arguments, buffers): (Vec<_>, Vec<_>) = bound.into_iter().unzip();
        let buffers: Vec<_> = buffers.into_iter().flatten().collect();
        require(
            buffers.iter().all(|buffer| buffer.address + buffer.bytes <= self.executable.board.memory.bytes()),
            CL_MEM_OBJECT_ALLOCATION_FAILURE,
        )?;
        let action = Action::Launch {
            executable: self.executable.clone(),
            kernel: self.index,
            launch: Launch { arguments, range },
        };
        enqueue(queue, kind, action, buffers, false, events)
    }
}

entry_points! {
    fn clCreateKernel(program: Handle, name: *const c_char) -> Handle {
        let program = handle::get::<Program>(program)?;
        require(!name.is_null(), CL_INVALID_VALUE)?;
        let (executable, name) = (program.executable()?, text(name));
        let index = executable.program.kernels.iter().position(|kernel| kernel.signature.name == name).ok_or(CL_INVALID_KERNEL_NAME)?;
        Ok(Kernel::create(&program, &executable, index))
    }

    fn clCreateKernelsInProgram(program: Handle, capacity: cl_uint, kernels: *mut Handle, count: *mut cl_uint) {
        let program = handle::get::<Program>(program)?;
        let executable = program.executable()?;
        let total = executable.program.kernels.len();
        if !kernels.is_null() {
            require(capacity as usize >= total, CL_INVALID_VALUE)?;
            (0..total).for_each(|index| put(kernels.add(index), Kernel::create(&program, &executable, index)));
        }
        put(count, total as cl_uint);
        Ok(())
    }

    fn clRetainKernel(kernel: Handle) {
        handle::retain::<Kernel>(kernel)
    }

    fn clReleaseKernel(kernel: Handle) {
        handle::release::<Kernel>(kernel)
    }

    fn clSetKernelArg(kernel: Handle, index: cl_uint, size: usize, value: *const c_void) {
        let kernel = handle::get::<Kernel>(kernel)?;
        let bound = match kernel.signature().params.get(index as usize).ok_or(CL_INVALID_ARG_INDEX)?.kind {
            ParamKind::Value { bytes } => {
                require(size == bytes as usize, CL_INVALID_ARG_SIZE)?;
                (Argument::Value(list(value.cast(), size, CL_INVALID_ARG_VALUE)?.to_vec()), None)
            }
            ParamKind::Local { bytes } => {
                require(value.is_null(), CL_INVALID_ARG_VALUE)?;
                require((1..=bytes as usize).contains(&size), CL_INVALID_ARG_SIZE)?;
                (Argument::Local { bytes: size as u32 }, None)
            }
            ParamKind::Global | ParamKind::Constant => {
                require(size == size_of::<Handle>(), CL_INVALID_ARG_SIZE)?;
                let buffer = value.cast::<Handle>().as_ref().filter(|buffer| !buffer.is_null()).map(|&buffer| handle::get::<Buffer>(buffer)).transpose()?;
                let allocation = buffer.map(|buffer| buffer.allocation.clone());
                let (address, bytes) = allocation.as_ref().map_or((0, 0), |allocation| (allocation.address, allocation.bytes));
                (Argument::Buffer { address, bytes }, allocation)
            }
        };
        lock(&kernel.arguments)[index as usize] = Some(bound);
        Ok(())
    }

    fn clGetKernelInfo(kernel: Handle, name: cl_uint, size: usize, value: *mut c_void, size_out: *mut usize) {
        let (kernel, answer) = (handle::get::<Kernel>(kernel)?, Answer { size, value, size_out });
        match name {
            CL_KERNEL_FUNCTION_NAME => answer.text(&kernel.signature().name),
            CL_KERNEL_NUM_ARGS => answer.one(kernel.signature().params.len() as cl_uint),
            CL_KERNEL_REFERENCE_COUNT => answer.one(kernel.references()),
            CL_KERNEL_CONTEXT => answer.one(kernel.program.context.handle()),
            CL_KERNEL_PROGRAM => answer.one(kernel.program.handle()),
            CL_KERNEL_ATTRIBUTES => answer.text(""),
            _ => Err(CL_INVALID_VALUE),
        }
    }

    fn clGetKernelWorkGroupInfo(kernel: Handle, _device: Handle, name: cl_uint, size: usize, value: *mut c_void, size_out: *mut usize) {
        let (kernel, answer) = (handle::get::<Kernel>(kernel)?, Answer { size, value, size_out });
        let required = kernel.signature().required_group_size;
        match name {
            CL_KERNEL_WORK_GROUP_SIZE => answer.one(required.map_or(MAX_GROUP_SIZE, |sizes| sizes.iter().product()) as usize),
            CL_KERNEL_COMPILE_WORK_GROUP_SIZE => answer.list(&required.unwrap_or_default().map(|size| size as usize)),
            CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => answer.one(1usize),
            CL_KERNEL_LOCAL_MEM_SIZE | CL_KERNEL_PRIVATE_MEM_SIZE => {
                let space = if name == CL_KERNEL_LOCAL_MEM_SIZE { sluice_ir::Space::Local } else { sluice_ir::Space::Private };
                let memories = kernel.executable.program.kernels[kernel.index].memories.values().filter(|memory| memory.space == space);
                answer.one(memories.map(|memory| cl_ulong::from(memory.bytes)).sum::<cl_ulong>())
            }
            _ => Err(CL_INVALID_VALUE),
        }
    }

    fn clEnqueueNDRangeKernel(queue: Handle, kernel: Handle, dimensions: cl_uint, offset: *const usize, global: *const usize, local: *const usize, count: cl_uint, after: *const Handle, event: *mut Handle) {
        let (queue, kernel) = (handle::get::<Queue>(queue)?, handle::get::<Kernel>(kernel)?);
        kernel.launch(&queue, CL_COMMAND_NDRANGE_KERNEL, kernel.range(dimensions, offset, global, local)?, Events(count, after, event))
    }

    fn clEnqueueTask(queue: Handle, kernel: Handle, count: cl_uint, after: *const Handle, event: *mut Handle) {
        let (queue, kernel) = (handle::get::<Queue>(queue)?, handle::get::<Kernel>(kernel)?);
        kernel.launch(&queue, CL_COMMAND_TASK, kernel.range(1, std::ptr::null(), &1, &1)?, Events(count, after, event))
    }
}
