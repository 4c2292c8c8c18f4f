//! Builds Verilog into a shared library with Verilator.

use crate::files;
use crate::tool::{VERILATOR, run};
use std::path::PathBuf;

/// The variable that replaces the C++ compiler's optimisation options, which are chosen for a short build.
pub const FLAGS: &str = "SLUICE_RTL_CXXFLAGS";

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
    let flags = std::env::var(FLAGS).ok().filter(|flags| !flags.is_empty());
    let key: Vec<&[u8]> = sources.iter().map(|&(_, text)| text).chain(flags.as_deref()).map(str::as_bytes).collect();
    let levels = if flags.is_some() { "OPT_FAST= OPT_GLOBAL=" } else { "OPT_FAST=-O1 OPT_GLOBAL=-O0" };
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
                &format!("-fPIC -include ../sluice.h {}", flags.as_deref().unwrap_or_default()),
                "-LDFLAGS",
                "-shared",
                "-MAKEFLAGS",
                levels,
            ])
            .args(sources.iter().map(|(name, _)| name).filter(|name| !name.ends_with(".h"))))?;
        std::fs::copy(scratch.path().join("obj_dir/model.so"), folder.join("model.so"))
            .map(drop)
            .map_err(|error| files::failure("write in", folder, error))
    })?;
    Ok(folder.join("model.so"))
}
