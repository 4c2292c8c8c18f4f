//! `sluice c++`, `icpx` and `i++`. An object carries its preprocessed source, and a link joins those into an `.aocx`
//! inside the executable.

pub mod headers;
mod options;

pub use options::Dialect;

use crate::commands::build::{Built, checked};
use crate::installation::Installation;
use crate::vendor::Words;
use crate::{Failure, Outcome};
use options::{Goal, Invocation};
use sluice_board::Budget;
use sluice_compiler::{Binary, Log, Options, Purpose, cxx, output};
use sluice_flow::{files, tool};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Starts the source inside an object. A NUL ends it.
const MARKER: &str = "\0SLUICE-UNIT\0";
/// Only a source that includes Sluice's headers can hold code for a kernel.
const SIGN_OF_KERNELS: &str = "__sluice_entry";
/// Has the library let kernels run before the host sleeps.
const SLEEPS: &str = "-Wl,--wrap=nanosleep,--wrap=usleep,--wrap=sleep";

pub fn run(dialect: Dialect, Words { words }: Words) -> Outcome {
    let invocation = Invocation::parse(dialect, words).map_err(Failure::Usage)?;
    let (installation, scratch) = (Installation::unpack()?, files::scratch()?);
    let sources = || invocation.words.iter().map(Path::new).filter(|word| cxx::is_source(word));
    let mut flags = invocation.flags.clone();
    flags.push(format!("-isystem{}", installation.headers().display()));
    if invocation.goal == Goal::Clang {
        return clang(cxx::compiler().args(&flags).args(&invocation.words).args(invocation.output_words()));
    }
    if invocation.goal == Goal::Object && invocation.output.is_some() && sources().count() > 1 {
        return Err(Failure::Usage("`-o` with `-c` takes one source".into()));
    }
    let mut linked = Vec::new();
    for (number, word) in invocation.words.iter().map(PathBuf::from).enumerate() {
        let object = match invocation.goal {
            _ if !cxx::is_source(&word) => {
                linked.push(word);
                continue;
            }
            Goal::Object => (invocation.output.clone())
                .unwrap_or_else(|| Path::new(word.file_name().unwrap_or_default()).with_extension("o")),
            _ => scratch.path().join(format!("{number}.o")),
        };
        compile(&word, &flags, &invocation.components, &object, scratch.path())?;
        linked.push(object);
    }
    match invocation.goal {
        Goal::Object => Ok(()),
        // The objects become one, which still carries their sources.
        Goal::Image => clang(cxx::compiler().args(["-r", "-nostdlib"]).args(&linked).args(invocation.output_words())),
        _ => link(&invocation, &installation, &linked, scratch.path()),
    }
}

/// Lets `sluice build` find the headers that a C++ source includes.
pub fn with_headers(mut options: Options, source: &Path) -> Result<Options, String> {
    if cxx::is_source(source) {
        options.preprocessor.push(format!("-I{}", Installation::unpack()?.headers().display()));
    }
    Ok(options)
}

fn clang(command: &mut Command) -> Outcome {
    let status = command.arg("-Qunused-arguments").status();
    let status = status.map_err(|error| format!("cannot run clang++-19: {error}\n  fix: run `sluice doctor`"))?;
    if status.success() { Ok(()) } else { Err(Failure::Diagnosed) }
}

/// A string for the assembler, or for C.
fn quoted(text: &str) -> String {
    format!("\"{}\"", text.bytes().map(|byte| format!("\\{byte:03o}")).collect::<String>())
}

fn compile(source: &Path, flags: &[String], components: &[String], object: &Path, scratch: &Path) -> Outcome {
    let mut log = Log::default();
    let unit = cxx::with_components(checked(cxx::preprocess(source, flags, &mut log), &mut log)?, components);
    // The link reports what there is to say about attributes.
    let for_preprocessor = |flag: &&String| ["-D", "-U", "-I", "-i", "-M"].iter().any(|start| flag.starts_with(start));
    let flags = flags.iter().filter(|flag| !for_preprocessor(flag)).cloned();
    let (mut text, flags) = cxx::for_host(&unit, flags, files::precompiled, &mut Log::default());
    let (carried, input) = (scratch.join("unit"), scratch.join("host.cpp"));
    if unit.contains(SIGN_OF_KERNELS) {
        files::write(&carried, format!("{MARKER}{unit}\0"))?;
        let path = quoted(&carried.to_string_lossy());
        // The flag `e` keeps the section out of the executable.
        text += &format!("asm({});\n", quoted(&format!(".pushsection .sluice,\"e\"\n.incbin {path}\n.popsection")));
    }
    files::write(&input, text)?;
    clang(cxx::compiler().args(flags).args(cxx::QUIET).arg("-c").arg(input).arg("-o").arg(object))
}

/// The sources that an object or an archive carries.
fn units_in(path: &Path) -> Result<Vec<String>, String> {
    let is_object = path.extension().is_some_and(|found| ["o", "obj", "a"].iter().any(|known| found == *known));
    let bytes = if is_object { files::read_text(path)? } else { String::new() };
    Ok(bytes.split(MARKER).skip(1).filter_map(|rest| Some(rest.split_once('\0')?.0.to_owned())).collect())
}

fn link(invocation: &Invocation, installation: &Installation, inputs: &[PathBuf], scratch: &Path) -> Outcome {
    let executable = invocation.output.clone().unwrap_or_else(|| "a.out".into());
    let mut units = inputs.iter().map(|input| units_in(input)).collect::<Result<Vec<_>, _>>()?.concat().into_iter();
    let mut command = cxx::compiler();
    command.args(&invocation.flags).args(inputs).arg("-o").arg(&executable);
    let Some(source) = units.next() else { return clang(&mut command) };

    let board = invocation.board.settings()?.board(None)?;
    let allow_oversize = board.budget.allow_oversize || !invocation.makes_hardware;
    let budget = Budget { allow_oversize, ..board.budget };
    let board = board.with_budget(budget)?;
    let binary = Binary {
        name: executable.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        source,
        linked: units.collect(),
        options: invocation.options(),
        board: board.text,
        clock_mhz: board.clock_mhz,
        ..Binary::default()
    };
    let mut log = Log::default();
    if invocation.makes_hardware {
        let Built { program, design } = checked(Built::new(&binary, &mut log), &mut log)?;
        let mut folder = executable.clone();
        folder.as_mut_os_string().push(".prj");
        output::write(&folder, &binary, &program, &design, Vec::new())?;
        println!("Report: {}", folder.join("reports/report.html").display());
    } else {
        checked(binary.program_for(Purpose::Emulation, &mut log), &mut log)?;
    }
    if invocation.goal == Goal::Report {
        return Ok(files::write(&executable, binary.to_bytes())?);
    }
    let (image, assembly) = (scratch.join("image.aocx"), scratch.join("image.s"));
    files::write(&image, binary.to_bytes())?;
    let [image, vendors] = [image, installation.root.join("vendors/")].map(|path| quoted(&path.to_string_lossy()));
    let engine = if invocation.makes_hardware { "sim" } else { "emu" };
    let data = [
        ("sluice_image", format!(".incbin {image}\n.byte 0")),
        ("sluice_vendors", format!(".asciz {vendors}")),
        ("sluice_engine", format!(".asciz \"{engine}\"")),
    ];
    let data: String = data.iter().map(|(name, bytes)| format!(".globl {name}\n{name}:\n{bytes}\n")).collect();
    files::write(&assembly, format!(".section .rodata\n{data}.section .note.GNU-stack,\"\",%progbits\n"))?;
    clang(command.arg(assembly).arg(library(installation)?).args(["-lOpenCL", "-pthread", SLEEPS]))
}

/// The host's side of the headers, compiled once.
fn library(installation: &Installation) -> Result<PathBuf, String> {
    let key: Vec<_> = headers::HEADERS.iter().map(|(_, text)| *text).collect();
    let folder = files::cached("sycl", &key, |folder| {
        let mut command = cxx::compiler();
        command.args(["-std=c++17", "-fPIC", "-c", "-I"]).arg(installation.headers());
        command.arg(installation.headers().join(headers::LIBRARY)).arg("-o").arg(folder.join("library.o"));
        tool::run(&mut command).map(drop)
    })?;
    Ok(folder.join("library.o"))
}
