//! Builds Verilog into a shared library with Verilator.

use crate::files;
use crate::tool::{VERILATOR, run};
use std::path::PathBuf;

/// The model's class is `Vtop`. `header` is included everywhere, and `define` is defined for the Verilog.
pub fn build(
    verilog: &[(String, String)],
    top: &str,
    define: &str,
    header: &str,
    harness: &str,
) -> Result<PathBuf, String> {
    let sources: Vec<(&str, &str)> = verilog
        .iter()
        .map(|(name, text)| (&**name, &**text))
        .chain([("harness.cpp", harness), ("sluice.h", header)])
        .collect();
    let key: Vec<&[u8]> = sources.iter().map(|(_, text)| text.as_bytes()).collect();
    let folder = files::cached("verilator", &key, |folder| {
        // Verilator's makefiles refuse a path with a space, which a cache's may have.
        let scratch = files::scratch()?;
        sources.iter().try_for_each(|(name, text)| files::write(&scratch.path().join(name), text))?;
        run(VERILATOR
            .command()?
            .current_dir(scratch.path())
            .env_remove("MAKEFLAGS")
            .args(["--cc", "--exe", "--build", "-j", "0", "-O3", "--x-assign", "0", "--x-initial", "0", "-Wno-fatal"])
            .args(["--prefix", "Vtop", "--top-module", top, &format!("-D{define}"), "-o", "model.so"])
            .args([
                "-CFLAGS",
                "-fPIC -include ../sluice.h",
                "-LDFLAGS",
                "-shared",
                "-MAKEFLAGS",
                "OPT_FAST=-O1 OPT_GLOBAL=-O0",
            ])
            .args(sources.iter().map(|(name, _)| name).filter(|name| !name.ends_with(".h"))))?;
        std::fs::copy(scratch.path().join("obj_dir/model.so"), folder.join("model.so"))
            .map(drop)
            .map_err(|error| files::failure("write in", folder, error))
    })?;
    Ok(folder.join("model.so"))
}
