//! `sluice doctor`.

use crate::installation::Installation;
use crate::{Failure, Outcome};
use sluice_flow::tool::{self, CLANG, NEXTPNR, VERILATOR, YOSYS};
use std::process::Command;

/// Prints one finding, and gives whether all is well.
fn finding(name: &str, found: Option<String>, needed_for: &str, fix: &str) -> bool {
    match &found {
        Some(place) => println!("ok       {name}: {place}"),
        None => println!("missing  {name}, for {needed_for}\n         fix: {fix}"),
    }
    found.is_some()
}

/// Fails only where kernels cannot be built or run at all.
pub fn run() -> Outcome {
    let tools = [CLANG, VERILATOR, YOSYS, NEXTPNR].map(|tool| {
        finding(tool.names[0], tool.find().map(|path| path.display().to_string()), tool.needed_for, tool.install)
    });
    let installation = Installation::unpack().inspect_err(|error| eprintln!("{error}")).ok();
    let has_driver = finding(
        "driver",
        installation.map(|installation| installation.root.display().to_string()),
        "sluice exec",
        "set SLUICE_CACHE to a folder that you can write",
    );
    let compiler_finds = |file: &str| {
        tool::run(Command::new("cc").arg(format!("-print-file-name={file}")))
            .ok()
            .map(|path| path.trim().to_owned())
            .filter(|path| path != file)
    };
    finding("OpenCL loader", compiler_finds("libOpenCL.so"), "host programs", "apt-get install ocl-icd-opencl-dev");
    if tools[0] && has_driver { Ok(()) } else { Err(Failure::Diagnosed) }
}
