//! The one platform and its one device.

use crate::entry::*;
use crate::handle::{self, Kind, Shared};
use crate::info::Answer;
use crate::process::is_set;
use opencl_sys::*;
use sluice_ir::{BUFFER_ALIGNMENT, MAX_GROUP_SIZE};
use sluice_runtime::Settings;
use std::ffi::c_void;
use std::sync::{Arc, LazyLock};

/// Hosts look for a vendor's platform by a part of its name, and some give it only 128 bytes.
const NAME: &str = "Sluice (replaces Intel(R) FPGA SDK for OpenCL(TM), Altera SDK for OpenCL, Intel(R) FPGA Emulation Platform for OpenCL(TM))";
const VERSION: &str = concat!("OpenCL 1.2 Sluice ", env!("CARGO_PKG_VERSION"));
/// Offsets into a buffer have 32 bits, of which one tells a negative index from a large one.
pub const MAX_BUFFER_BYTES: u64 = 1 << 31;
/// The most that a `__local` argument may be given.
pub const LOCAL_BYTES: u32 = 256 * 1024;
const FLOAT_CONFIG: cl_device_fp_config = CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA;
const CL_DEVICE_CORE_TEMPERATURE_INTELFPGA: cl_uint = 0x40F3;
const HOST_EXTENSIONS: &[&str] =
    &["cl_khr_icd", "cl_intel_create_buffer_with_properties", "cl_intel_mem_channel_property"];

pub struct Platform;
pub struct Device(pub Arc<sluice_runtime::Device>);

impl Kind for Platform {
    const INVALID: cl_int = CL_INVALID_PLATFORM;
}

impl Kind for Device {
    const INVALID: cl_int = CL_INVALID_DEVICE;
}

pub static PLATFORM: LazyLock<Shared<Platform>> = LazyLock::new(|| handle::create(Platform));

static DEVICE: LazyLock<Option<Shared<Device>>> = LazyLock::new(|| {
    let device = Settings::from_environment().and_then(sluice_runtime::Device::new).inspect(crate::process::attach);
    device.map(|device| handle::create(Device(device))).inspect_err(|error| eprintln!("sluice: {error}")).ok()
});

pub fn device_of_type(kind: cl_device_type) -> Result<Shared<Device>> {
    require(kind == CL_DEVICE_TYPE_ALL || kind != 0 && kind < CL_DEVICE_TYPE_CUSTOM << 1, CL_INVALID_DEVICE_TYPE)?;
    let matches = kind & (CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_DEFAULT) != 0 || is_set("SLUICE_ANY_DEVICE_TYPE");
    DEVICE.clone().filter(|_| matches).ok_or(CL_DEVICE_NOT_FOUND)
}

unsafe fn list_one(
    found: impl FnOnce() -> Result<Handle>,
    capacity: cl_uint,
    handles: *mut Handle,
    count: *mut cl_uint,
) -> Result {
    require(if handles.is_null() { !count.is_null() } else { capacity > 0 }, CL_INVALID_VALUE)?;
    put(count, 0);
    put(handles, found()?);
    put(count, 1);
    Ok(())
}

entry_points! {
    fn clGetPlatformIDs(capacity: cl_uint, platforms: *mut Handle, count: *mut cl_uint) {
        list_one(|| Ok(PLATFORM.handle()), capacity, platforms, count)
    }

    fn clGetPlatformInfo(platform: Handle, name: cl_uint, size: usize, value: *mut c_void, size_out: *mut usize) {
        handle::get::<Platform>(platform)?;
        let extensions = HOST_EXTENSIONS.join(" ");
        Answer { size, value, size_out }.text(match name {
            CL_PLATFORM_PROFILE => "FULL_PROFILE",
            CL_PLATFORM_VERSION => VERSION,
            CL_PLATFORM_NAME => NAME,
            CL_PLATFORM_VENDOR => "Sluice",
            // The loader picks the driver for an extension by the end of its name.
            CL_PLATFORM_ICD_SUFFIX_KHR => "IntelFPGA",
            CL_PLATFORM_EXTENSIONS => &extensions,
            _ => return Err(CL_INVALID_VALUE),
        })
    }

    fn clGetDeviceIDs(platform: Handle, kind: cl_device_type, capacity: cl_uint, devices: *mut Handle, count: *mut cl_uint) {
        handle::get::<Platform>(platform)?;
        list_one(|| Ok(device_of_type(kind)?.handle()), capacity, devices, count)
    }

    fn clRetainDevice(device: Handle) {
        handle::get::<Device>(device).map(drop)
    }

    fn clReleaseDevice(device: Handle) {
        handle::get::<Device>(device).map(drop)
    }

    fn clCreateSubDevices(device: Handle, _properties: *const isize, _capacity: cl_uint, _devices: *mut Handle, _count: *mut cl_uint) {
        handle::get::<Device>(device).and(Err(CL_INVALID_VALUE))
    }

    fn clUnloadCompiler() {
        Ok(())
    }

    fn clUnloadPlatformCompiler(platform: Handle) {
        handle::get::<Platform>(platform).map(drop)
    }

    fn clGetDeviceInfo(device: Handle, name: cl_uint, size: usize, value: *mut c_void, size_out: *mut usize) {
        device_info(&handle::get::<Device>(device)?.0, name, &Answer { size, value, size_out })
    }
}

unsafe fn device_info(device: &sluice_runtime::Device, name: cl_uint, answer: &Answer) -> Result {
    let board = device.board();
    match name {
        CL_DEVICE_NAME => {
            answer.text(&format!("{} : {} (Sluice {})", board.name, board.description, device.settings.target))
        }
        CL_DEVICE_VENDOR => answer.text("Sluice"),
        CL_DEVICE_VERSION => answer.text(VERSION),
        CL_DRIVER_VERSION => answer.text(env!("CARGO_PKG_VERSION")),
        CL_DEVICE_OPENCL_C_VERSION => answer.text("OpenCL C 1.2 "),
        CL_DEVICE_PROFILE => answer.text("FULL_PROFILE"),
        CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => {
            answer.one::<cl_bool>(cfg!(feature = "llvm").into())
        }
        CL_DEVICE_EXTENSIONS => answer.text(&[sluice_compiler::EXTENSIONS, HOST_EXTENSIONS].concat().join(" ")),
        CL_DEVICE_BUILT_IN_KERNELS => answer.text(""),
        CL_DEVICE_PLATFORM => answer.one(PLATFORM.handle()),
        CL_DEVICE_TYPE => answer.one(CL_DEVICE_TYPE_ACCELERATOR),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => answer.one(board.clock_mhz.round() as cl_uint),
        CL_DEVICE_GLOBAL_MEM_SIZE => answer.one(board.memory.bytes()),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE | CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => {
            answer.one(crate::buffer::max_bytes(device))
        }
        CL_DEVICE_LOCAL_MEM_SIZE => answer.one(cl_ulong::from(LOCAL_BYTES)),
        CL_DEVICE_LOCAL_MEM_TYPE => answer.one(CL_LOCAL),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => answer.one(MAX_GROUP_SIZE as usize),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => answer.list(&[MAX_GROUP_SIZE as usize; 3]),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => answer.one::<cl_uint>(3),
        CL_DEVICE_ADDRESS_BITS | CL_DEVICE_MAX_CONSTANT_ARGS => answer.one::<cl_uint>(64),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => answer.one(BUFFER_ALIGNMENT * 8),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => answer.one(BUFFER_ALIGNMENT),
        CL_DEVICE_MAX_PARAMETER_SIZE => answer.one(4096usize),
        CL_DEVICE_PRINTF_BUFFER_SIZE => answer.one(sluice_runtime::printf_buffer_bytes() as usize),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => answer.one(1usize),
        CL_DEVICE_SINGLE_FP_CONFIG => {
            let subnormals = if board.device.has_hard_float() { 0 } else { CL_FP_DENORM };
            answer.one(FLOAT_CONFIG | subnormals | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)
        }
        CL_DEVICE_DOUBLE_FP_CONFIG | CL_DEVICE_HALF_FP_CONFIG => answer.one(FLOAT_CONFIG | CL_FP_DENORM),
        CL_DEVICE_EXECUTION_CAPABILITIES => answer.one(CL_EXEC_KERNEL),
        CL_DEVICE_QUEUE_PROPERTIES => answer.one(crate::queue::PROPERTIES),
        CL_DEVICE_SVM_CAPABILITIES => answer.one(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER),
        CL_DEVICE_MAX_COMPUTE_UNITS
        | CL_DEVICE_AVAILABLE
        | CL_DEVICE_ENDIAN_LITTLE
        | CL_DEVICE_REFERENCE_COUNT
        | CL_DEVICE_PREFERRED_INTEROP_USER_SYNC
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => answer.one::<cl_uint>(1),
        CL_DEVICE_VENDOR_ID
        | CL_DEVICE_CORE_TEMPERATURE_INTELFPGA
        | CL_DEVICE_IMAGE_SUPPORT
        | CL_DEVICE_MAX_READ_IMAGE_ARGS
        | CL_DEVICE_MAX_WRITE_IMAGE_ARGS
        | CL_DEVICE_MAX_SAMPLERS
        | CL_DEVICE_GLOBAL_MEM_CACHE_TYPE
        | CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE
        | CL_DEVICE_ERROR_CORRECTION_SUPPORT
        | CL_DEVICE_HOST_UNIFIED_MEMORY
        | CL_DEVICE_PARTITION_MAX_SUB_DEVICES => answer.one::<cl_uint>(0),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE | CL_DEVICE_PARTITION_AFFINITY_DOMAIN => answer.one::<cl_ulong>(0),
        CL_DEVICE_IMAGE2D_MAX_WIDTH..=CL_DEVICE_IMAGE3D_MAX_DEPTH
        | CL_DEVICE_IMAGE_MAX_BUFFER_SIZE
        | CL_DEVICE_IMAGE_MAX_ARRAY_SIZE
        | CL_DEVICE_PARENT_DEVICE
        | CL_DEVICE_PARTITION_PROPERTIES
        | CL_DEVICE_PARTITION_TYPE => answer.one(0usize),
        _ => Err(CL_INVALID_VALUE),
    }
}
