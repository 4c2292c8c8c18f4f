//! Programs, from source or from an `.aocx`.

use crate::context::Context;
use crate::entry::*;
use crate::handle::{self, Kind, Shared, lock};
use crate::info::Answer;
use crate::platform::Device;
use opencl_sys::*;
use sluice_compiler::{Binary, Log, Options, Source};
use sluice_runtime::Executable;
use std::ffi::{CStr, c_char, c_void};
use std::sync::{Arc, Mutex};

pub struct Program {
    pub context: Shared<Context>,
    source: Option<String>,
    build: Mutex<Build>,
}

#[derive(Default)]
struct Build {
    binary: Option<Binary>,
    executable: Option<Arc<Executable>>,
    /// `None` until a build has been tried.
    options: Option<String>,
    log: String,
}

impl Kind for Program {
    const INVALID: cl_int = CL_INVALID_PROGRAM;
}

impl Program {
    /// As with the vendor's runtime, a program made from a binary needs no `clBuildProgram`.
    pub fn executable(&self) -> Result<Arc<Executable>> {
        if self.source.is_none() && lock(&self.build).options.is_none() {
            _ = self.compile("");
        }
        lock(&self.build).executable.clone().ok_or(CL_INVALID_PROGRAM_EXECUTABLE)
    }

    fn compile(&self, line: &str) -> Result {
        let (device, mut build, mut log) = (&self.context.device.0, lock(&self.build), Log::default());
        (build.options, build.executable) = (Some(line.to_owned()), None);
        let options = Options::from_line(line).map_err(|error| build.log = error).or(Err(CL_INVALID_BUILD_OPTIONS))?;
        if let Some(source) = &self.source {
            build.binary = Binary::from_source(Source::Text(source), &options, &device.board(), &mut log);
        }
        build.executable =
            build.binary.as_ref().and_then(|binary| Executable::new(binary, &device.settings, &mut log)).map(Arc::new);
        build.log = sluice_compiler::render(&mut log);
        if build.executable.is_none() {
            // Few hosts print the log.
            eprint!("{}", build.log);
        }
        build.executable.as_ref().map(|executable| device.load(executable)).ok_or(CL_BUILD_PROGRAM_FAILURE)
    }
}

entry_points! {
    fn clCreateProgramWithSource(context: Handle, count: cl_uint, strings: *const *const c_char, lengths: *const usize) -> Handle {
        let (context, mut bytes) = (handle::get(context)?, Vec::new());
        require(count > 0, CL_INVALID_VALUE)?;
        for (index, &string) in list(strings, count, CL_INVALID_VALUE)?.iter().enumerate() {
            require(!string.is_null(), CL_INVALID_VALUE)?;
            let length = if lengths.is_null() { 0 } else { *lengths.add(index) };
            bytes.extend(if length == 0 { CStr::from_ptr(string).to_bytes() } else { std::slice::from_raw_parts(string.cast(), length) });
        }
        let source = String::from_utf8_lossy(&bytes).trim_end_matches('\0').to_owned();
        Ok(handle::create(Program { context, source: Some(source), build: Mutex::default() }).handle())
    }

    fn clCreateProgramWithBinary(context: Handle, count: cl_uint, devices: *const Handle, lengths: *const usize, binaries: *const *const u8, status: *mut cl_int) -> Handle {
        let context = handle::get(context)?;
        require(count > 0 && !lengths.is_null() && !binaries.is_null() && *lengths > 0, CL_INVALID_VALUE)?;
        list(devices, count, CL_INVALID_VALUE)?.iter().try_for_each(|&device| handle::get::<Device>(device).map(drop))?;
        let binary = Binary::from_bytes(list(*binaries, *lengths, CL_INVALID_VALUE)?).map_err(|error| eprintln!("sluice: cannot load the program: {error}"));
        put(status, if binary.is_ok() { CL_SUCCESS } else { CL_INVALID_BINARY });
        let build = Build { binary: Some(binary.or(Err(CL_INVALID_BINARY))?), ..Build::default() };
        Ok(handle::create(Program { context, source: None, build: build.into() }).handle())
    }

    fn clRetainProgram(program: Handle) {
        handle::retain::<Program>(program)
    }

    fn clReleaseProgram(program: Handle) {
        handle::release::<Program>(program)
    }

    fn clBuildProgram(program: Handle, count: cl_uint, devices: *const Handle, options: *const c_char, notify: Option<unsafe extern "C" fn(Handle, *mut c_void)>, user_data: *mut c_void) {
        let object = handle::get::<Program>(program)?;
        list(devices, count, CL_INVALID_VALUE)?.iter().try_for_each(|&device| handle::get::<Device>(device).map(drop))?;
        require(notify.is_some() || user_data.is_null(), CL_INVALID_VALUE)?;
        let result = object.compile(&text(options));
        notify.iter().for_each(|notify| notify(program, user_data));
        result
    }

    fn clGetProgramInfo(program: Handle, name: cl_uint, size: usize, value: *mut c_void, size_out: *mut usize) {
        let (program, answer) = (handle::get::<Program>(program)?, Answer { size, value, size_out });
        let binary = || lock(&program.build).binary.as_ref().map(Binary::to_bytes).unwrap_or_default();
        match name {
            CL_PROGRAM_REFERENCE_COUNT => answer.one(program.references()),
            CL_PROGRAM_CONTEXT => answer.one(program.context.handle()),
            CL_PROGRAM_NUM_DEVICES => answer.one::<cl_uint>(1),
            CL_PROGRAM_DEVICES => answer.one(program.context.device.handle()),
            CL_PROGRAM_SOURCE => answer.text(program.source.as_deref().unwrap_or_default()),
            CL_PROGRAM_BINARY_SIZES => answer.one(binary().len()),
            CL_PROGRAM_BINARIES => {
                // The host passes a list of its own buffers to fill.
                let target = if value.is_null() || size < size_of::<Handle>() { std::ptr::null_mut() } else { *value.cast::<Handle>() };
                Answer { size: usize::MAX, value: target, size_out: std::ptr::null_mut() }.list(&binary())?;
                answer.one(target)
            }
            CL_PROGRAM_NUM_KERNELS => answer.one(program.executable()?.program.kernels.len()),
            CL_PROGRAM_KERNEL_NAMES => answer.text(&program.executable()?.program.kernels.iter().map(|kernel| &*kernel.signature.name).collect::<Vec<_>>().join(";")),
            _ => Err(CL_INVALID_VALUE),
        }
    }

    fn clGetProgramBuildInfo(program: Handle, device: Handle, name: cl_uint, size: usize, value: *mut c_void, size_out: *mut usize) {
        let (program, answer) = (handle::get::<Program>(program)?, Answer { size, value, size_out });
        handle::get::<Device>(device)?;
        let build = lock(&program.build);
        match name {
            CL_PROGRAM_BUILD_STATUS if build.options.is_none() => answer.one(CL_BUILD_NONE),
            CL_PROGRAM_BUILD_STATUS => answer.one(if build.executable.is_some() { CL_BUILD_SUCCESS } else { CL_BUILD_ERROR }),
            CL_PROGRAM_BUILD_OPTIONS => answer.text(build.options.as_deref().unwrap_or_default()),
            CL_PROGRAM_BUILD_LOG => answer.text(&build.log),
            CL_PROGRAM_BINARY_TYPE => answer.one(if build.binary.is_some() { CL_PROGRAM_BINARY_TYPE_EXECUTABLE } else { CL_PROGRAM_BINARY_TYPE_NONE }),
            _ => Err(CL_INVALID_VALUE),
        }
    }
}
