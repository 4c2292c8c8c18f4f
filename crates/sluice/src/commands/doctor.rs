//! `sluice doctor`.

use crate::installation::Installation;
use crate::{Failure, Outcome};
use sluice_compiler::{Binary, Log, Options, Source};
use sluice_flow::tool::{self, CLANG, NEXTPNR, VERILATOR, YOSYS};
use sluice_flow::ulx3s::{ECPPACK, LITEX, LOADER};
use sluice_ir::{Argument, Launch, NdRange};
use sluice_runtime::{Action, Device, Executable, Job, Settings};
use std::process::Command;
use std::sync::Arc;

/// Prints one finding, and gives whether all is well. An error holds the details, if there are any.
fn finding(name: &str, found: Result<String, String>, needed_for: &str, fix: &str) -> bool {
    match &found {
        Ok(place) => println!("ok       {name}: {place}"),
        Err(details) => {
            println!("missing  {name}, for {needed_for}");
            details.lines().for_each(|line| println!("         {line}"));
            println!("         fix: {fix}");
        }
    }
    found.is_ok()
}

/// Takes a kernel from source to hardware, and runs it.
fn trial_run() -> Result<String, String> {
    let (device, mut log) = (Device::new(Settings::default())?, Log::default());
    let source = Source::Text("kernel void k(global uchar *x) { *x = 42; }");
    let executable = Binary::from_source(source, &Options::default(), &device.board(), &mut log)
        .and_then(|binary| Executable::new(&binary, &device.settings, &mut log))
        .ok_or_else(|| log.render())?;
    let (buffer, event) = (device.allocate(1, None).ok_or("no device memory")?, device.event());
    let launch =
        Launch { arguments: vec![Argument::Buffer { address: buffer.address, bytes: 1 }], range: NdRange::TASK };
    device.submit(
        event.clone(),
        Action::Launch(Job { executable: Arc::new(executable), kernel: 0, launch }),
        &[],
        Box::new(()),
    );
    let is_right = device.wait(&event) && device.with_memory(|memory| memory[buffer.address as usize]) == 42;
    Ok(is_right.then(|| "built and simulated".into()).ok_or("it gave a wrong result")?)
}

/// Builds a host program as a makefile would, and has it look for the device.
fn trial_host(installation: &Installation) -> Result<String, String> {
    let folder = sluice_flow::files::scratch()?;
    let source = "#include <CL/cl.hpp>\nint main() { cl_platform_id p; cl_device_id d;\n\
                  return clGetPlatformIDs(1, &p, 0) || clGetDeviceIDs(p, CL_DEVICE_TYPE_ALL, 1, &d, 0); }\n";
    sluice_flow::files::write(&folder.path().join("host.cpp"), source)?;
    let environment = installation.environment()?;
    let run = |command: &mut Command| tool::run(command.current_dir(folder.path()).envs(environment.clone()));
    run(Command::new("c++").args(["host.cpp", "-lalteracl", "-o", "host"]))?;
    run(&mut Command::new(folder.path().join("host"))).map(|_| "built, and it finds the device".into())
}

/// Fails only where kernels cannot be built or run at all.
pub fn run() -> Outcome {
    let [has_clang, ..] = [CLANG, VERILATOR, YOSYS, NEXTPNR, LITEX, ECPPACK, LOADER].map(|tool| {
        let found = tool.find().map(|path| path.display().to_string());
        finding(tool.names[0], found.ok_or(String::new()), tool.needed_for, tool.install)
    });
    let make = tool::run(Command::new("make").arg("--version")).map(|text| text.lines().take(1).collect());
    finding("make", make, "--on rtl, and most projects", "apt-get install make");
    let has_settings = Settings::from_environment().and_then(|settings| settings.board(None));
    let has_settings = finding(
        "board",
        has_settings.map(|board| board.name),
        "every command",
        "correct or unset the SLUICE_ variables",
    );
    let installation = Installation::unpack();
    let place = installation.as_ref().map(|found| found.root.display().to_string()).map_err(String::clone);
    let has_driver =
        finding("driver and headers", place, "sluice exec", "set SLUICE_CACHE to a folder that you can write");
    if let Ok(installation) = &installation {
        let fix = "apt-get install g++ ocl-icd-opencl-dev opencl-headers; keep SLUICE_CACHE off `noexec` file systems";
        finding("a trial host", trial_host(installation), "building host programs", fix);
    }
    let runs =
        has_clang && finding("a trial kernel", trial_run(), "every build", "apt-get install --reinstall clang-19");
    if runs && has_driver && has_settings { Ok(()) } else { Err(Failure::Diagnosed) }
}
