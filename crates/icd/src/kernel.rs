//! Kernels and their arguments.

use crate::buffer::Buffer;
use crate::entry::*;
use crate::handle::{self, Kind, Object, Shared};
use crate::info::Answer;
use crate::platform::{Device, LOCAL_BYTES};
use crate::program::Program;
use opencl_sys::*;
use sluice_ir::{Argument, BUFFER_ALIGNMENT, MAX_GROUP_SIZE, Op, Param, ParamKind, Signature, Space};
use sluice_runtime::{Allocation, Executable, HostPipe, lock};
use std::ffi::{c_char, c_void};
use std::sync::{Arc, Mutex, Weak};

/// An argument's memory stays valid after the host has released the buffer, which is not itself kept alive.
#[derive(Clone)]
pub struct Bound {
    pub argument: Argument,
    pub allocation: Option<Arc<Allocation>>,
    pub buffer: Weak<Object<Buffer>>,
}

impl From<Argument> for Bound {
    fn from(argument: Argument) -> Self {
        Self { argument, allocation: None, buffer: Weak::new() }
    }
}

const NULL: Argument = Argument::Buffer { address: 0, bytes: 0 };

pub struct Kernel {
    pub program: Shared<Program>,
    pub index: usize,
    pub signature: Signature,
    arguments: Mutex<Vec<Option<Bound>>>,
    _attachment: Arc<()>,
}

impl Kind for Kernel {
    const INVALID: cl_int = CL_INVALID_KERNEL;
}

/// The kernels that a host can launch, which autorun ones are not, with their places in the program.
pub fn launchable(executable: &Executable) -> impl Iterator<Item = (usize, &Signature)> {
    let signatures = executable.program.kernels.iter().map(|kernel| &kernel.signature);
    signatures.enumerate().filter(|(_, signature)| signature.compute_id.is_none())
}

impl Kernel {
    fn create(program: &Shared<Program>, (index, signature): (usize, &Signature)) -> Handle {
        let (arguments, _attachment) = (vec![None; signature.host_params().len()].into(), program.attachments.clone());
        handle::create(Self { program: program.clone(), index, signature: signature.clone(), arguments, _attachment })
            .handle()
    }

    pub fn bound(&self) -> Result<Vec<Bound>> {
        lock(&self.arguments).iter().cloned().collect::<Option<_>>().ok_or(CL_INVALID_KERNEL_ARGS)
    }

    pub fn max_group_size(&self) -> u32 {
        self.signature.group_limit().unwrap_or(MAX_GROUP_SIZE)
    }

    fn param(&self, index: cl_uint) -> Result<&Param> {
        self.signature.host_params().get(index as usize).ok_or(CL_INVALID_ARG_INDEX)
    }

    unsafe fn bind(&self, index: cl_uint, size: usize, value: *const c_void) -> Result<Bound> {
        let param = self.param(index)?;
        match param.kind {
            _ if param.type_name == "sampler_t" => {
                require(size == size_of::<Handle>(), CL_INVALID_ARG_SIZE).and(Err(CL_INVALID_SAMPLER))
            }
            _ if param.qualifiers == "pipe" => {
                require(size == size_of::<Handle>(), CL_INVALID_ARG_SIZE)?;
                let pipe = handle::get::<Buffer>(*value.cast::<Handle>().as_ref().ok_or(CL_INVALID_ARG_VALUE)?)?;
                let host = pipe.pipe.get().ok_or(CL_INVALID_MEM_OBJECT)?.host.as_ref();
                self.connect(&param.name, host)?;
                Ok(Argument::Value(vec![0; size]).into())
            }
            ParamKind::Value { bytes } => {
                require(size == bytes as usize, CL_INVALID_ARG_SIZE)?;
                Ok(Argument::Value(list(value.cast(), size, CL_INVALID_ARG_VALUE)?.to_vec()).into())
            }
            ParamKind::Local { bytes } => {
                require(value.is_null(), CL_INVALID_ARG_VALUE)?;
                require((1..=bytes.max(LOCAL_BYTES) as usize).contains(&size), CL_INVALID_ARG_SIZE)?;
                if size > bytes as usize {
                    self.program.enlarge(&self.signature.name, index, size as u32);
                }
                Ok(Argument::Local { bytes: size as u32 }.into())
            }
            ParamKind::Global | ParamKind::Constant => {
                require(size == size_of::<Handle>(), CL_INVALID_ARG_SIZE)?;
                let Some(&buffer) = value.cast::<Handle>().as_ref().filter(|buffer| !buffer.is_null()) else {
                    return Ok(NULL.into());
                };
                let buffer = Buffer::get(buffer)?;
                let argument =
                    Argument::Buffer { address: buffer.range.start as u64, bytes: buffer.range.len() as u64 };
                Ok(Bound { argument, allocation: Some(buffer.allocation.clone()), buffer: Arc::downgrade(&buffer) })
            }
        }
    }

    /// The channel of a pipe parameter has the parameter's name.
    fn connect(&self, name: &str, host: Option<&Arc<HostPipe>>) -> Result {
        let executable = self.program.executable()?;
        let Some((id, channel)) = executable.program.channels.iter().find(|(_, channel)| channel.name == name) else {
            return Ok(());
        };
        require(channel.is_host_pipe == host.is_some(), CL_INVALID_ARG_VALUE)?;
        let Some(host) = host else { return Ok(()) };
        let mut insts = executable.program.kernels[self.index].insts.values();
        let sends = insts.any(|inst| matches!(inst.op, Op::Send(call) if call.channel == id));
        require(
            host.packet_bytes == channel.width.div_ceil(8) as usize && host.host_writes != sends,
            CL_INVALID_ARG_VALUE,
        )?;
        self.program.context.runtime().connect(&executable, id, host);
        Ok(())
    }

    /// With each `__local` argument at the size that the host has set.
    fn memory_bytes(&self, space: Space) -> Result<cl_ulong> {
        let executable = self.program.executable()?;
        let is_argument = |name: &str| self.signature.host_params().iter().any(|param| param.name == name);
        let memories = executable.program.kernels[self.index].memories.values();
        let own =
            memories.filter(|memory| memory.space == space && !is_argument(&memory.name)).map(|memory| memory.bytes);
        let arguments = lock(&self.arguments);
        let passed = arguments.iter().flatten().map(|bound| match bound.argument {
            Argument::Local { bytes } if space == Space::Local => bytes,
            _ => 0,
        });
        Ok(own.chain(passed).map(cl_ulong::from).sum())
    }
}

fn attributes(signature: &Signature) -> String {
    let required = signature.required_group_size.map(|sizes| ("reqd_work_group_size", sizes.map(i64::from).to_vec()));
    let others = signature.attributes.0.iter().map(|attribute| (&*attribute.name, attribute.numbers.clone()));
    let spell = |(name, numbers): (&str, Vec<i64>)| match &numbers[..] {
        [] => name.to_owned(),
        _ => format!("{name}({})", numbers.iter().map(i64::to_string).collect::<Vec<_>>().join(",")),
    };
    required.into_iter().chain(others).map(spell).collect::<Vec<_>>().join(" ")
}

fn type_qualifiers(param: &Param) -> cl_bitfield {
    let known = [
        ("pipe", CL_KERNEL_ARG_TYPE_PIPE),
        ("const", CL_KERNEL_ARG_TYPE_CONST),
        ("restrict", CL_KERNEL_ARG_TYPE_RESTRICT),
        ("volatile", CL_KERNEL_ARG_TYPE_VOLATILE),
    ];
    known.iter().filter(|(word, _)| param.qualifiers.contains(word)).map(|&(_, bit)| cl_bitfield::from(bit)).sum()
}

entry_points! {
    fn clCreateKernel(program: Handle, name: *const c_char) -> Handle {
        let program = handle::get::<Program>(program)?;
        require(!name.is_null(), CL_INVALID_VALUE)?;
        let (executable, name) = (program.executable()?, text(name));
        let found = launchable(&executable).find(|(_, signature)| signature.name == name);
        Ok(Kernel::create(&program, found.ok_or(CL_INVALID_KERNEL_NAME)?))
    }

    fn clCreateKernelsInProgram(program: Handle, capacity: cl_uint, kernels: *mut Handle, count: *mut cl_uint) {
        let program = handle::get::<Program>(program)?;
        let executable = program.executable()?;
        let total = launchable(&executable).count();
        if !kernels.is_null() {
            require(capacity as usize >= total, CL_INVALID_VALUE)?;
            launchable(&executable).enumerate().for_each(|(at, kernel)| put(kernels.add(at), Kernel::create(&program, kernel)));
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
        let bound = kernel.bind(index, size, value)?;
        lock(&kernel.arguments)[index as usize] = Some(bound);
        Ok(())
    }

    fn clSetKernelArgSVMPointer(kernel: Handle, index: cl_uint, pointer: *const c_void) {
        let kernel = handle::get::<Kernel>(kernel)?;
        require(matches!(kernel.param(index)?.kind, ParamKind::Global | ParamKind::Constant), CL_INVALID_ARG_VALUE)?;
        let bound = match crate::svm::find(pointer) {
            _ if pointer.is_null() => NULL.into(),
            Some((allocation, offset)) if offset.is_multiple_of(BUFFER_ALIGNMENT.into()) => {
                let argument = Argument::Buffer { address: allocation.address + offset, bytes: allocation.bytes - offset };
                Bound { allocation: Some(allocation), ..argument.into() }
            }
            _ => return Err(CL_INVALID_ARG_VALUE),
        };
        lock(&kernel.arguments)[index as usize] = Some(bound);
        Ok(())
    }

    fn clGetKernelInfo(kernel: Handle, name: cl_uint, size: usize, value: *mut c_void, size_out: *mut usize) {
        let (kernel, answer) = (handle::get::<Kernel>(kernel)?, Answer { size, value, size_out });
        match name {
            CL_KERNEL_FUNCTION_NAME => answer.text(&kernel.signature.name),
            CL_KERNEL_NUM_ARGS => answer.one(kernel.signature.host_params().len() as cl_uint),
            CL_KERNEL_REFERENCE_COUNT => answer.one(kernel.references()),
            CL_KERNEL_CONTEXT => answer.one(kernel.program.context.handle()),
            CL_KERNEL_PROGRAM => answer.one(kernel.program.handle()),
            CL_KERNEL_ATTRIBUTES => answer.text(&attributes(&kernel.signature)),
            _ => Err(CL_INVALID_VALUE),
        }
    }

    fn clGetKernelArgInfo(kernel: Handle, index: cl_uint, name: cl_uint, size: usize, value: *mut c_void, size_out: *mut usize) {
        let (kernel, answer) = (handle::get::<Kernel>(kernel)?, Answer { size, value, size_out });
        let param = kernel.param(index)?;
        require(kernel.program.has_argument_info(), CL_KERNEL_ARG_INFO_NOT_AVAILABLE)?;
        match name {
            CL_KERNEL_ARG_ADDRESS_QUALIFIER => answer.one(match param.kind {
                ParamKind::Value { .. } => CL_KERNEL_ARG_ADDRESS_PRIVATE,
                ParamKind::Global => CL_KERNEL_ARG_ADDRESS_GLOBAL,
                ParamKind::Constant => CL_KERNEL_ARG_ADDRESS_CONSTANT,
                ParamKind::Local { .. } => CL_KERNEL_ARG_ADDRESS_LOCAL,
            }),
            CL_KERNEL_ARG_ACCESS_QUALIFIER => answer.one(CL_KERNEL_ARG_ACCESS_NONE),
            CL_KERNEL_ARG_TYPE_NAME => answer.text(&param.type_name),
            CL_KERNEL_ARG_TYPE_QUALIFIER => answer.one(type_qualifiers(param)),
            CL_KERNEL_ARG_NAME => answer.text(&param.name),
            _ => Err(CL_INVALID_VALUE),
        }
    }

    fn clGetKernelWorkGroupInfo(kernel: Handle, device: Handle, name: cl_uint, size: usize, value: *mut c_void, size_out: *mut usize) {
        let (kernel, answer) = (handle::get::<Kernel>(kernel)?, Answer { size, value, size_out });
        require(device.is_null() || handle::get::<Device>(device).is_ok(), CL_INVALID_DEVICE)?;
        match name {
            CL_KERNEL_WORK_GROUP_SIZE => answer.one(kernel.max_group_size() as usize),
            CL_KERNEL_COMPILE_WORK_GROUP_SIZE => answer.list(&kernel.signature.required_group_size.unwrap_or_default().map(|size| size as usize)),
            CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => answer.one(kernel.signature.attributes.number("num_simd_work_items").unwrap_or(1) as usize),
            CL_KERNEL_LOCAL_MEM_SIZE => answer.one(kernel.memory_bytes(Space::Local)?),
            CL_KERNEL_PRIVATE_MEM_SIZE => answer.one(kernel.memory_bytes(Space::Private)?),
            _ => Err(CL_INVALID_VALUE),
        }
    }
}
