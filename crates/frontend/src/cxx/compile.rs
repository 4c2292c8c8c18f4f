//! Runs clang on C++. A unit is preprocessed source after a line that names its standard.

use super::precompile::{Cache, movable_header, with_precompiled};
use super::respell::respell;
use crate::Log;
use crate::clang::capture;
use std::path::Path;
use std::process::Command;

const UNIT: &str = "// Sluice C++ unit, -std=";

/// Turns off the warnings that preprocessed and respelled text would cause.
pub const QUIET: [&str; 5] =
    ["-Wno-gnu-line-marker", "-Wno-gcc-compat", "-Wno-dangling-else", "-Wno-parentheses-equality", "-Wno-unused-value"];

pub fn compiler() -> Command {
    Command::new("clang++-19")
}

pub fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|found| ["cpp", "cc", "cxx", "C", "c++"].iter().any(|known| found == *known))
}

pub fn is_unit(text: &str) -> bool {
    text.starts_with(UNIT)
}

fn run(command: &mut Command, stdin: &str, log: &mut Log) -> Option<String> {
    command.args(["-fno-caret-diagnostics", "-fno-color-diagnostics", "-Qunused-arguments", "-o", "-"]);
    let known = log.diagnostics.len();
    let output = capture(command, stdin, log);
    for diagnostic in &mut log.diagnostics[known..] {
        diagnostic.fix = diagnostic.fix.replace("OpenCL C 1.2", "C++");
    }
    Some(String::from_utf8_lossy(&output?).into_owned())
}

/// `options` are clang's own.
pub fn preprocess(path: &Path, options: &[String], log: &mut Log) -> Option<String> {
    let standard = options.iter().rev().find_map(|option| option.strip_prefix("-std=")).unwrap_or("c++17");
    let mut expand = |first: Option<&str>| {
        let mut command = compiler();
        command.args(["-E", "-dD", "-DSLUICE=1", "-DSYCL_LANGUAGE_VERSION=202001", "-D__INTELFPGA_COMPILER__=2025"]);
        command.args(first.map(|header| format!("-include{header}")));
        run(command.args(options).arg(format!("-std={standard}")).args(["-x", "c++"]).arg(path), "", log)
    };
    let mut text = expand(None)?;
    if let Some(header) = movable_header(&text) {
        text = expand(Some(header))?;
    }
    Some(format!("{UNIT}{standard}\n{}", super::respell::without_macros(&text)))
}

/// The text that clang compiles from a unit, and the options that it needs. Both sides see the same text, so that
/// they lay out and name every type alike.
fn prepared(unit: &str, is_device: bool, log: &mut Log) -> (String, Vec<String>) {
    let standard = unit.lines().next().and_then(|line| line.strip_prefix(UNIT)).unwrap_or_default();
    let fixed = ["-undef", "-ffp-contract=off", "-x", "c++"];
    let own = [format!("-std={standard}"), format!("-D__sluice_device={is_device}")];
    (respell(unit, log), own.into_iter().chain(fixed.map(String::from)).collect())
}

/// `flags` are the user's, and come back with the rest.
pub fn for_host(unit: &str, flags: impl Iterator<Item = String>, cache: Cache, log: &mut Log) -> (String, Vec<String>) {
    let (text, mut all) = prepared(unit, false, log);
    all.extend(flags);
    let (text, precompiled) = with_precompiled(text, &all, cache);
    (text, [all, precompiled].concat())
}

/// Gives LLVM assembly.
pub(super) fn for_device(unit: &str, options: &[String], cache: Cache, log: &mut Log) -> Option<String> {
    let (text, mut flags) = prepared(unit, true, log);
    let general = ["-O1", "-g", "-w", "-fdebug-compilation-dir=.", "-fno-discard-value-names", "-funroll-loops"];
    let plain = ["-fno-strict-aliasing", "-fno-math-errno", "-fno-finite-loops", "-fno-threadsafe-statics"];
    flags.extend(general.into_iter().chain(plain).chain(["-fno-stack-protector"]).map(String::from));
    let inner = ["-disable-llvm-passes", "-disable-lifetime-markers", "-mno-constructor-aliases"];
    let reassociates = options.iter().any(|option| option == "-ffp-reassociate").then_some("-mreassociate");
    for option in inner.into_iter().chain(["-no-enable-noundef-analysis"]).chain(reassociates) {
        flags.extend(["-Xclang", option].map(String::from));
    }
    let (text, precompiled) = with_precompiled(text, &flags, cache);
    run(compiler().args(["-S", "-emit-llvm"]).args(flags).args(precompiled).arg("-"), &text, log)
}
