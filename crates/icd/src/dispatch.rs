//! The table through which the loader calls the driver, and the symbols by which it finds that.

use crate::entry::*;
use crate::{buffer, event, kernel, pipe, platform, program, svm, usm};
use opencl_sys::{cl_icd::cl_icd_dispatch, *};
use std::ffi::{c_char, c_void};
use std::mem::offset_of;
use std::sync::LazyLock;

/// Room for every entry of OpenCL 3.0, and to spare.
pub type Dispatch = [usize; 192];

extern "C" fn unsupported() -> cl_int {
    CL_INVALID_OPERATION
}

/// Defines stand-ins for the calls that give a handle, whose last parameter is for the error code.
macro_rules! refusals {
    ($table:ident; $($name:ident($($param:tt)*)),*) => {$({
        unsafe extern "C" fn refuse($($param: usize,)* error: *mut cl_int) -> Handle {
            put(error, CL_INVALID_OPERATION);
            std::ptr::null_mut()
        }
        $table[offset_of!(cl_icd_dispatch, $name) / size_of::<usize>()] = refuse as *const () as usize;
    })*};
}

macro_rules! entries {
    ($table:ident; $($module:ident: $($name:ident),*;)*) => {
        $($($table[offset_of!(cl_icd_dispatch, $name) / size_of::<usize>()] = crate::$module::$name as *const () as usize;)*)*
    };
}

pub static TABLE: LazyLock<Dispatch> = LazyLock::new(|| {
    let mut table = [unsupported as *const () as usize; 192];
    refusals!(table; clCreateImage2D(_ _ _ _ _ _ _), clCreateImage3D(_ _ _ _ _ _ _ _ _), clCreateImage(_ _ _ _ _),
        clCreateImageWithProperties(_ _ _ _ _ _), clEnqueueMapImage(_ _ _ _ _ _ _ _ _ _ _), clCreateSampler(_ _ _ _),
        clCreateSamplerWithProperties(_ _), clCreateProgramWithIL(_ _ _), clCloneKernel(_),
        clCreateFromGLBuffer(_ _ _), clCreateFromGLRenderbuffer(_ _ _), clCreateFromGLTexture(_ _ _ _ _),
        clCreateFromGLTexture2D(_ _ _ _ _), clCreateFromGLTexture3D(_ _ _ _ _), clCreateEventFromGLsyncKHR(_ _));
    entries! { table;
        buffer: clCreateBuffer, clCreateBufferWithProperties, clCreateSubBuffer, clRetainMemObject, clReleaseMemObject,
            clSetMemObjectDestructorCallback, clGetMemObjectInfo, clGetSupportedImageFormats;
        context: clCreateContext, clCreateContextFromType, clRetainContext, clReleaseContext, clGetContextInfo;
        dispatch: clGetExtensionFunctionAddress, clGetExtensionFunctionAddressForPlatform;
        event: clCreateUserEvent, clSetUserEventStatus, clSetEventCallback, clRetainEvent, clReleaseEvent,
            clWaitForEvents, clGetEventInfo, clGetEventProfilingInfo;
        kernel: clCreateKernel, clCreateKernelsInProgram, clRetainKernel, clReleaseKernel, clSetKernelArg,
            clSetKernelArgSVMPointer, clGetKernelInfo, clGetKernelArgInfo, clGetKernelWorkGroupInfo;
        launch: clEnqueueNDRangeKernel, clEnqueueTask;
        pipe: clCreatePipe, clGetPipeInfo;
        platform: clGetPlatformIDs, clGetPlatformInfo, clGetDeviceIDs, clCreateSubDevices, clRetainDevice,
            clReleaseDevice, clGetDeviceInfo, clUnloadCompiler, clUnloadPlatformCompiler;
        program: clCreateProgramWithSource, clCreateProgramWithBinary, clCreateProgramWithBuiltInKernels,
            clRetainProgram, clReleaseProgram, clBuildProgram, clCompileProgram, clLinkProgram, clGetProgramInfo,
            clGetProgramBuildInfo;
        queue: clCreateCommandQueue, clCreateCommandQueueWithProperties, clSetCommandQueueProperty,
            clRetainCommandQueue, clReleaseCommandQueue, clGetCommandQueueInfo, clFlush, clFinish, clEnqueueMarker,
            clEnqueueMarkerWithWaitList, clEnqueueBarrier, clEnqueueBarrierWithWaitList, clEnqueueWaitForEvents;
        rectangle: clEnqueueReadBufferRect, clEnqueueWriteBufferRect, clEnqueueCopyBufferRect;
        svm: clSVMAlloc, clSVMFree, clEnqueueSVMFree, clEnqueueSVMMemcpy, clEnqueueSVMMemFill, clEnqueueSVMMap,
            clEnqueueSVMUnmap;
        transfer: clEnqueueReadBuffer, clEnqueueWriteBuffer, clEnqueueCopyBuffer, clEnqueueFillBuffer,
            clEnqueueMapBuffer, clEnqueueUnmapMemObject, clEnqueueMigrateMemObjects;
    }
    table
});

#[unsafe(no_mangle)]
unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *const c_void {
    extension(name)
}

unsafe extern "C" fn clGetExtensionFunctionAddressForPlatform(platform: Handle, name: *const c_char) -> *const c_void {
    crate::handle::get::<platform::Platform>(platform).map_or(std::ptr::null(), |_| extension(name))
}

unsafe fn extension(name: *const c_char) -> *const c_void {
    match text(name).as_str() {
        "clIcdGetPlatformIDsKHR" => platform::clGetPlatformIDs as *const c_void,
        "clGetPlatformInfo" => platform::clGetPlatformInfo as *const c_void,
        "clCreateBufferWithPropertiesINTEL" => buffer::clCreateBufferWithProperties as *const c_void,
        "clGetProfileInfoIntelFPGA" | "clGetProfileInfoAltera" => event::clGetProfileInfoIntelFPGA as *const c_void,
        "clGetProfileDataDeviceIntelFPGA" => program::clGetProfileDataDeviceIntelFPGA as *const c_void,
        "clHostMemAllocINTEL" => usm::clHostMemAllocINTEL as *const c_void,
        "clDeviceMemAllocINTEL" | "clSharedMemAllocINTEL" => usm::clDeviceMemAllocINTEL as *const c_void,
        "clMemFreeINTEL" | "clMemBlockingFreeINTEL" => usm::clMemFreeINTEL as *const c_void,
        "clSetKernelArgMemPointerINTEL" => kernel::clSetKernelArgSVMPointer as *const c_void,
        "clEnqueueMemcpyINTEL" => svm::clEnqueueSVMMemcpy as *const c_void,
        "clEnqueueMemFillINTEL" => svm::clEnqueueSVMMemFill as *const c_void,
        "clReadPipeIntelFPGA" => pipe::clReadPipeIntelFPGA as *const c_void,
        "clWritePipeIntelFPGA" => pipe::clWritePipeIntelFPGA as *const c_void,
        "clMapHostPipeIntelFPGA" => pipe::clMapHostPipeIntelFPGA as *const c_void,
        "clUnmapHostPipeIntelFPGA" => pipe::clUnmapHostPipeIntelFPGA as *const c_void,
        "clConnectPipeSLUICE" => crate::cxx::clConnectPipeSLUICE as *const c_void,
        "clResetProgramSLUICE" => crate::cxx::clResetProgramSLUICE as *const c_void,
        _ => std::ptr::null(),
    }
}
