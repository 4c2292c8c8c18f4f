//! Programs, from source, from an `.aocx` or from other programs.

use crate::build::Build;
use crate::context::Context;
use crate::entry::*;
use crate::handle::{self, Kind, Shared};
use crate::info::Answer;
use crate::kernel::launchable;
use crate::platform::Device;
use opencl_sys::*;
use sluice_compiler::{Binary, Options, Stage};
use sluice_runtime::{Executable, lock};
use std::ffi::{CStr, c_char, c_void};
use std::sync::{Arc, Mutex, MutexGuard};

pub struct Program {
    pub context: Shared<Context>,
    /// Each kernel object holds a copy.
    pub attachments: Arc<()>,
    source: Option<String>,
    build: Mutex<Build>,
}

impl Kind for Program {
    const INVALID: cl_int = CL_INVALID_PROGRAM;
}

impl Program {
    fn create(context: Shared<Context>, source: Option<String>, binary: Option<Binary>) -> Shared<Self> {
        let build = Build { binary, ..Build::default() }.into();
        handle::create(Self { context, attachments: Arc::default(), source, build })
    }

    /// As with the vendor's runtime, a program made from an `.aocx` needs no `clBuildProgram`.
    pub fn executable(&self) -> Result<Arc<Executable>> {
        let mut build = lock(&self.build);
        let is_linked = build.binary.as_ref().is_some_and(|binary| binary.stage == Stage::Executable);
        if is_linked && build.succeeded.is_none() || build.is_outgrown {
            require(build.link(self.context.runtime(), Stage::Executable), CL_INVALID_PROGRAM_EXECUTABLE)?;
        }
        build.executable.clone().ok_or(CL_INVALID_PROGRAM_EXECUTABLE)
    }

    /// Has the program built again before its next launch, if a `__local` argument is now too small.
    pub fn enlarge(&self, kernel: &str, param: u32, bytes: u32) {
        let build = &mut *lock(&self.build);
        let Some(binary) = &mut build.binary else { return };
        if binary.enlarge_local(kernel, param, bytes) {
            build.is_outgrown = true;
            if !binary.is_from_host() {
                eprintln!(
                    "sluice: warning: argument {param} of `{kernel}` is given {bytes} bytes, more than the .aocx has built; \
                     this run uses a larger design\n  fix: declare it with `__attribute__((local_mem_size({})))`",
                    bytes.next_power_of_two()
                );
            }
        }
    }

    /// The specification ties this to an option. An `.aocx` always has it.
    pub fn has_argument_info(&self) -> bool {
        self.source.is_none() || lock(&self.build).options.contains("-cl-kernel-arg-info")
    }

    fn for_rebuilding(&self) -> Result<MutexGuard<'_, Build>> {
        require(Arc::strong_count(&self.attachments) == 1, CL_INVALID_OPERATION).map(|()| lock(&self.build))
    }

    fn build(&self, line: String) -> Result {
        let succeeded = match &self.source {
            Some(source) => {
                let mut build = self.for_rebuilding()?;
                let options = build.restart(line).ok_or(CL_INVALID_BUILD_OPTIONS)?;
                build.build_source(self.context.runtime(), source, &options)
            }
            // Its options were applied when the binary was made.
            None => {
                let mut build = lock(&self.build);
                build.options = line;
                build.executable.is_some() || build.link(self.context.runtime(), Stage::Executable)
            }
        };
        require(succeeded, CL_BUILD_PROGRAM_FAILURE)
    }
}

/// Checks the parameters that building, compiling and linking share.
unsafe fn check_step(count: cl_uint, devices: *const Handle, notify: Notify, user_data: *mut c_void) -> Result {
    handle::get_all::<Device>(list(devices, count, CL_INVALID_VALUE)?)?;
    require(notify.is_some() || user_data.is_null(), CL_INVALID_VALUE)
}

fn link_stage(line: &str) -> Result<Stage> {
    let (own, rest): (Vec<_>, Vec<_>) =
        line.split_whitespace().partition(|word| ["-create-library", "-enable-link-options"].contains(word));
    let is_library = own.contains(&"-create-library");
    require(Options::from_line(&rest.join(" ")).is_ok() && (is_library || own.is_empty()), CL_INVALID_LINKER_OPTIONS)?;
    Ok(if is_library { Stage::Library } else { Stage::Executable })
}

/// A link that fails still gives a program, which holds the log.
pub unsafe extern "C" fn clLinkProgram(
    context: Handle,
    count: cl_uint,
    devices: *const Handle,
    options: *const c_char,
    total: cl_uint,
    parts: *const Handle,
    notify: Notify,
    user_data: *mut c_void,
    error: *mut cl_int,
) -> Handle {
    let mut linked = std::ptr::null_mut();
    let result = guarded(|| {
        let context = handle::get::<Context>(context)?;
        check_step(count, devices, notify, user_data)?;
        require(total > 0, CL_INVALID_VALUE)?;
        let (parts, line) = (handle::get_all::<Program>(list(parts, total, CL_INVALID_VALUE)?)?, text(options));
        let stage = link_stage(&line)?;
        let unlinked = |part: &Shared<Program>| {
            lock(&part.build).binary.clone().filter(|binary| binary.stage != Stage::Executable)
        };
        let parts: Vec<_> = parts.iter().map(unlinked).collect::<Option<_>>().ok_or(CL_INVALID_OPERATION)?;
        let program = Program::create(context, None, Some(Binary::link(&parts, stage)));
        linked = program.handle();
        lock(&program.build).options = line;
        let succeeded = lock(&program.build).link(program.context.runtime(), stage);
        notify.iter().for_each(|notify| notify(linked, user_data));
        require(succeeded, CL_LINK_PROGRAM_FAILURE)
    });
    put(error, result.err().unwrap_or(CL_SUCCESS));
    linked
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
        Ok(Program::create(context, Some(source), None).handle())
    }

    fn clCreateProgramWithBinary(context: Handle, count: cl_uint, devices: *const Handle, lengths: *const usize, binaries: *const *const u8, status: *mut cl_int) -> Handle {
        let context = handle::get(context)?;
        require(count > 0 && !lengths.is_null() && !binaries.is_null() && *lengths > 0, CL_INVALID_VALUE)?;
        handle::get_all::<Device>(list(devices, count, CL_INVALID_VALUE)?)?;
        let binary = Binary::from_bytes(list(*binaries, *lengths, CL_INVALID_VALUE)?).map_err(|error| eprintln!("sluice: cannot load the program: {error}"));
        (0..count as usize).filter(|_| !status.is_null()).for_each(|at| put(status.add(at), if binary.is_ok() { CL_SUCCESS } else { CL_INVALID_BINARY }));
        Ok(Program::create(context, None, Some(binary.or(Err(CL_INVALID_BINARY))?)).handle())
    }

    // The device has no built-in kernels, so every name is wrong.
    fn clCreateProgramWithBuiltInKernels(context: Handle, _count: cl_uint, _devices: *const Handle, _names: *const c_char) -> Handle {
        handle::get::<Context>(context).and(Err(CL_INVALID_VALUE))
    }

    fn clRetainProgram(program: Handle) {
        handle::retain::<Program>(program)
    }

    fn clReleaseProgram(program: Handle) {
        handle::release::<Program>(program)
    }

    fn clBuildProgram(program: Handle, count: cl_uint, devices: *const Handle, options: *const c_char, notify: Notify, user_data: *mut c_void) {
        let object = handle::get::<Program>(program)?;
        check_step(count, devices, notify, user_data)?;
        let result = object.build(text(options));
        notify.iter().for_each(|notify| notify(program, user_data));
        result
    }

    fn clCompileProgram(program: Handle, count: cl_uint, devices: *const Handle, options: *const c_char, total: cl_uint, headers: *const Handle, names: *const *const c_char, notify: Notify, user_data: *mut c_void) {
        let object = handle::get::<Program>(program)?;
        check_step(count, devices, notify, user_data)?;
        let (names, headers) = (list(names, total, CL_INVALID_VALUE)?, handle::get_all::<Program>(list(headers, total, CL_INVALID_VALUE)?)?);
        let headers = names.iter().zip(headers).map(|(&name, header)| Some((text(name), header.source.clone()?)));
        let (source, headers) = object.source.as_ref().zip(headers.collect::<Option<Vec<_>>>()).ok_or(CL_INVALID_OPERATION)?;
        let mut build = object.for_rebuilding()?;
        let options = build.restart(text(options)).ok_or(CL_INVALID_COMPILER_OPTIONS)?;
        let succeeded = build.compile(object.context.runtime(), source, options, &headers)?;
        drop(build);
        notify.iter().for_each(|notify| notify(program, user_data));
        require(succeeded, CL_COMPILE_PROGRAM_FAILURE)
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
            CL_PROGRAM_NUM_KERNELS => answer.one(launchable(&*program.executable()?).count()),
            CL_PROGRAM_KERNEL_NAMES => answer.text(&launchable(&*program.executable()?).map(|(_, kernel)| &*kernel.name).collect::<Vec<_>>().join(";")),
            _ => Err(CL_INVALID_VALUE),
        }
    }

    fn clGetProgramBuildInfo(program: Handle, device: Handle, name: cl_uint, size: usize, value: *mut c_void, size_out: *mut usize) {
        let (program, answer) = (handle::get::<Program>(program)?, Answer { size, value, size_out });
        handle::get::<Device>(device)?;
        let build = lock(&program.build);
        match name {
            CL_PROGRAM_BUILD_STATUS => answer.one(build.status()),
            CL_PROGRAM_BUILD_OPTIONS => answer.text(&build.options),
            CL_PROGRAM_BUILD_LOG => answer.text(&build.log),
            CL_PROGRAM_BINARY_TYPE => answer.one(match build.binary.as_ref().map(|binary| binary.stage) {
                None => CL_PROGRAM_BINARY_TYPE_NONE,
                Some(Stage::Object) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
                Some(Stage::Library) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
                Some(Stage::Executable) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
            }),
            _ => Err(CL_INVALID_VALUE),
        }
    }

    // The vendor's hosts call this to have counters sampled. Sluice's cover every cycle, so there is nothing to sample.
    fn clGetProfileDataDeviceIntelFPGA(device: Handle, program: Handle, _enqueued: cl_bool, _autorun: cl_bool, _clear: cl_bool, _size: usize, _value: *mut c_void, size_out: *mut usize, error: *mut cl_int) {
        let result = handle::get::<Device>(device).and(handle::get::<Program>(program)).map(|_| put(size_out, 0));
        put(error, result.err().unwrap_or(CL_SUCCESS));
        result
    }
}
