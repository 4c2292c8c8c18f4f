//! The two runs of clang on OpenCL C: one preprocesses, and one compiles the respelt text.

mod process;

pub(crate) use process::capture;

use crate::Log;
use crate::dialect::APINT_HEADER;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The language extensions that kernels may use.
pub const EXTENSIONS: &[&str] = &[
    "cl_altera_channels",
    "cl_intel_arbitrary_precision_integers",
    "cl_intel_channels",
    "cl_intel_fpga_host_pipe",
    "cl_khr_byte_addressable_store",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
];

#[derive(Clone, Copy)]
pub enum Source<'a> {
    File(&'a Path),
    /// Passed by a host program. Its lines are reported under the name `<source>`.
    Text(&'a str),
}

fn find_clang() -> Option<PathBuf> {
    which::which("clang-19").ok()?.canonicalize().ok()
}

fn for_clang(option: &str) -> Option<&str> {
    match option {
        "-ffp-reassociate" => Some("-mreassociate"),
        // What Sluice takes from OpenCL 2.0, pipes and work-group functions, is always there.
        "-cl-std=CL2.0" => None,
        "-w" => Some(option),
        // The rest are for later stages.
        _ => ["-D", "-U", "-I", "-W", "-cl-"].iter().any(|prefix| option.starts_with(prefix)).then_some(option),
    }
}

pub(crate) fn preprocess(source: Source, options: &[String], log: &mut Log) -> Option<String> {
    process::start_early(compiler(options, &[]));
    let headers = find_clang().unwrap_or_default().with_file_name("../lib/clang/19/include");
    let headers = headers.to_string_lossy();
    // Microsoft mode is the one that expands macros in the arguments of pragmas.
    let mut args = vec!["-E", "-fms-extensions", "-finclude-default-header", "-internal-isystem", &headers, "-I."];
    // The header is empty: `dialect` sees that it was included, and defines its types.
    let apint = format!("{headers}/{APINT_HEADER};/dev/null");
    args.extend(["-remap-file", &apint, "-Wcomment", "-nostdsysteminc"]);
    args.extend(["-U__IMAGE_SUPPORT__", "-U__SPIR__", "-U__SPIR64__", "-U__SPIR", "-U__SPIR64"]);
    args.extend(["-D__OPENCL_VERSION__=120", "-DSLUICE=1", "-DINTELFPGA_CL=191", "-DALTERA_CL=191"]);
    // Clang defines the macros of only those extensions that it knows.
    let extensions: Vec<_> = EXTENSIONS.iter().map(|extension| format!("-D{extension}=1")).collect();
    args.extend(extensions.iter().map(String::as_str).chain(["-DCLK_CHANNEL_MEM_FENCE=4"]));
    args.extend(options.iter().filter_map(|option| for_clang(option)));
    let output = match source {
        Source::File(path) => capture(&mut command(&args, path), "", log),
        Source::Text(text) => {
            let pos = log.sources.pos("<source>", 1);
            log.sources.files[pos.file as usize].text = text.to_owned();
            let text = format!("#line 1 \"<source>\"\n{}", text.trim_start_matches('\u{feff}'));
            capture(&mut command(&args, Path::new("-")), &text, log)
        }
    };
    if output.is_none() {
        process::stop_early();
    }
    Some(String::from_utf8_lossy(&output?).into_owned())
}

fn compiler(options: &[String], more: &[&str]) -> Command {
    let mut args = vec![
        "-emit-llvm",
        "-disable-llvm-verifier",
        "-O1",
        "-disable-llvm-passes",
        "-disable-lifetime-markers",
        "-fgnu89-inline",
    ];
    args.extend(["-no-enable-noundef-analysis", "-relaxed-aliasing", "-ffp-contract=off", "-cl-kernel-arg-info"]);
    args.extend(["-fexperimental-max-bitint-width=4096", "-Wno-error=int-conversion", "-Wno-error=implicit-int"]);
    // No pass runs, so this only stops clang from marking every loop `unroll 1`.
    args.push("-funroll-loops");
    args.extend(["-debug-info-kind=limited", "-fdebug-compilation-dir=.", "-undef", "-Wno-gnu-line-marker"]);
    let is_spent = |option: &&str| ["-D", "-U", "-I"].iter().any(|prefix| option.starts_with(prefix));
    args.extend(options.iter().filter_map(|option| for_clang(option)).filter(|option| !is_spent(option)));
    command(&[&args, more].concat(), Path::new("-"))
}

/// Gives LLVM assembly.
pub(crate) fn compile(text: &str, options: &[String], log: &mut Log) -> Option<String> {
    let known = log.diagnostics.len();
    let mut assembly = process::run_once(compiler(options, &[]), text, log);
    // Lasting variables are all that is taken from OpenCL C 3.0, and only for a source that has one.
    let signs = ["must reside in constant address space", "cannot be declared static"];
    if log.diagnostics[known..].iter().any(|error| signs.iter().any(|sign| error.message.contains(sign))) {
        log.diagnostics.truncate(known);
        let newer = ["-cl-std=CL3.0", "-cl-ext=+__opencl_c_program_scope_global_variables,+__opencl_c_fp64"];
        assembly = process::run_once(compiler(options, &newer), text, log);
    }
    let assembly = assembly?;
    // For SPIR, clang 19 passes an annotation's arguments in the wrong address space, which LLVM refuses for an
    // intrinsic but not for an ordinary function.
    let mend = |line: &str| match line.starts_with('@') || !line.contains(".annotation.") {
        true => line.to_owned(),
        false => line.replace("@llvm.", "@sluice."),
    };
    Some(String::from_utf8_lossy(&assembly).split_inclusive('\n').map(mend).collect())
}

fn command(args: &[&str], input: &Path) -> Command {
    let mut command = Command::new(find_clang().unwrap_or_else(|| "clang-19".into()));
    command
        .args(["-cc1", "-triple", "spir64", "-cl-std=CL1.2", "-fdeclare-opencl-builtins", "-fno-caret-diagnostics"])
        .args(["-ferror-limit", "20", &format!("-cl-ext=-all,+{}", EXTENSIONS.join(",+"))])
        .args(args)
        .args(["-o", "-", "-x", "cl"])
        .arg(input);
    command
}
