//! PoCL, as a judge that shares no code with Sluice.
#![allow(unsafe_code)]

use crate::case::Case;
use opencl_sys::*;
use sluice_runner::{Array, Value};
use std::ffi::{CStr, CString};
use std::ptr::{null, null_mut};
use std::sync::Mutex;

/// The buffers after each run.
pub fn run(case: &Case) -> Vec<Vec<Vec<u8>>> {
    run_with(case, |launch| launch())
}

/// `driver` gets a function that makes the launch and waits for it.
pub fn run_with(case: &Case, mut driver: impl FnMut(&mut dyn FnMut())) -> Vec<Vec<Vec<u8>>> {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    let text = format!("#pragma OPENCL FP_CONTRACT OFF\n{}", std::fs::read_to_string(&case.path).unwrap());
    let (source, options) = (
        CString::new(text).unwrap(),
        CString::new(format!("-w -I {}", case.path.parent().unwrap().display())).unwrap(),
    );
    // Safety: each call gets what the OpenCL specification asks for.
    unsafe {
        let (mut platforms, mut count, mut device) = ([null_mut(); 8], 0, null_mut());
        clGetPlatformIDs(8, platforms.as_mut_ptr(), &mut count);
        let is_pocl = |platform: &&cl_platform_id| {
            let mut name = [0u8; 256];
            clGetPlatformInfo(**platform, CL_PLATFORM_NAME, name.len(), name.as_mut_ptr().cast(), null_mut());
            CStr::from_bytes_until_nul(&name) == Ok(c"Portable Computing Language")
        };
        clGetDeviceIDs(
            *platforms[..count as usize].iter().find(is_pocl).expect("PoCL is installed"),
            CL_DEVICE_TYPE_ALL,
            1,
            &mut device,
            null_mut(),
        );
        let context = clCreateContext(null(), 1, &device, None, null_mut(), null_mut());
        let queue = clCreateCommandQueueWithProperties(context, device, null(), null_mut());
        let program = clCreateProgramWithSource(context, 1, &source.as_ptr(), null(), null_mut());
        assert_eq!(clBuildProgram(program, 0, null(), options.as_ptr(), None, null_mut()), CL_SUCCESS);
        let launch = |run: &crate::case::Run| {
            let [run] = run.script.stages.iter().flatten().collect::<Vec<_>>()[..] else {
                panic!("PoCL takes one launch a run")
            };
            let kernel = clCreateKernel(program, CString::new(&*run.kernel).unwrap().as_ptr(), null_mut());
            let mut buffers: Vec<cl_mem> = Vec::new();
            for (value, index) in run.values.iter().zip(0..) {
                buffers.push(match value {
                    Value::Buffer(Array { bytes, .. }) => clCreateBuffer(
                        context,
                        CL_MEM_COPY_HOST_PTR,
                        bytes.len(),
                        bytes.as_ptr().cast_mut().cast(),
                        null_mut(),
                    ),
                    Value::Same(earlier) => buffers[*earlier],
                    _ => null_mut(),
                });
                let status = match value {
                    Value::Scalar(bytes) => clSetKernelArg(kernel, index, bytes.len(), bytes.as_ptr().cast()),
                    Value::Local(bytes) => clSetKernelArg(kernel, index, *bytes as usize, null()),
                    _ => {
                        clSetKernelArg(kernel, index, size_of::<cl_mem>(), (&raw const buffers[index as usize]).cast())
                    }
                };
                assert_eq!(status, CL_SUCCESS);
            }
            let [offset, global, local] =
                [run.range.offset, run.range.global, run.range.local].map(|sizes| sizes.map(|size| size as usize));
            driver(&mut || {
                assert_eq!(
                    clEnqueueNDRangeKernel(
                        queue,
                        kernel,
                        run.range.dimensions,
                        offset.as_ptr(),
                        global.as_ptr(),
                        local.as_ptr(),
                        0,
                        null(),
                        null_mut()
                    ),
                    CL_SUCCESS
                );
                clFinish(queue);
            });
            let read = |(value, buffer): (&Value, cl_mem)| {
                let mut bytes =
                    if let Value::Buffer(Array { bytes, .. }) = value { bytes.clone() } else { return None };
                clEnqueueReadBuffer(
                    queue,
                    buffer,
                    CL_TRUE,
                    0,
                    bytes.len(),
                    bytes.as_mut_ptr().cast(),
                    0,
                    null(),
                    null_mut(),
                );
                Some(bytes)
            };
            run.values.iter().zip(buffers).filter_map(read).collect()
        };
        case.runs.iter().map(launch).collect()
    }
}
