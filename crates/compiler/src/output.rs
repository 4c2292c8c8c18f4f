//! The folder that a build writes, and `sluice synth` reads.

use crate::folder::Folder;
use crate::{Binary, Design, top_module};
use sluice_flow::{files, synth};
use sluice_ir::Program;
use sluice_report::{Page, Report, Synthesis, to_json};
use std::path::{Path, PathBuf};

pub fn aocx_path(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}.aocx"))
}

/// `extras` are the name and text of further files. The `.aocx` goes last, so that an interrupted build does not look
/// finished. That of another source stays, as it needs no other file.
pub fn write(
    folder: &Path,
    binary: &Binary,
    program: &Program,
    design: &Design,
    extras: Vec<(String, String)>,
) -> Result<(), String> {
    let verilog = crate::write_verilog(design, program).into_iter().map(|(name, text)| (format!("rtl/{name}"), text));
    let reports = [("json", to_json(&design.report)), ("html", Page::of(&design.report).to_html())];
    let texts = verilog.chain(reports.map(|(kind, text)| (format!("reports/report.{kind}"), text))).chain(extras);
    let mut contents = as_bytes(texts);
    contents.push((format!("{}.aocx", binary.name), binary.to_bytes()));
    Folder::open(folder)?.update(|name| !name.ends_with(".aocx"), &contents)
}

pub fn generated_verilog(folder: &Path) -> Result<Vec<(String, String)>, String> {
    let read = |name: &str| Ok((name.to_owned(), files::read_text(&folder.join("rtl").join(name))?));
    Folder::open(folder)?.owned().filter_map(|name| name.strip_prefix("rtl/")).map(read).collect()
}

fn not_a_build(error: String) -> String {
    format!("{error}\n  fix: name a folder that `sluice build` wrote")
}

/// `path` is a build's folder or a `report.json`.
pub fn read_report(path: &Path) -> Result<Report, String> {
    let file = if path.is_file() { path.to_owned() } else { path.join("reports/report.json") };
    let parse = |text: String| Report::from_json(&text).map_err(|error| format!("{}: {error}", file.display()));
    files::read_text(&file).and_then(parse).map_err(not_a_build)
}

/// Reads a build back.
pub fn open(folder: &Path) -> Result<(Report, Binary), String> {
    let report = read_report(folder)?;
    let binary = files::read_text(&aocx_path(folder, &report.name))
        .and_then(|text| Binary::from_bytes(text.as_bytes()))
        .map_err(not_a_build)?;
    Ok((report, binary))
}

/// Adds a result of synthesis, and further files, to a build.
pub fn record(
    folder: &Path,
    report: &Report,
    synthesis: &Synthesis,
    extras: Vec<(String, String)>,
) -> Result<(), String> {
    let results = [
        ("reports/report.html", Page { synthesis: Some(synthesis), ..Page::of(report) }.to_html()),
        ("reports/synth.json", to_json(synthesis)),
    ];
    let texts = extras.into_iter().chain(results.map(|(name, text)| (name.to_owned(), text)));
    Folder::open(folder)?.update(|_| false, &as_bytes(texts))
}

/// Replaces all that Sluice wrote in a folder with these files, each a name and a text.
pub fn write_files(folder: &Path, texts: Vec<(String, String)>) -> Result<(), String> {
    Folder::open(folder)?.update(|_| true, &as_bytes(texts))
}

fn as_bytes(texts: impl IntoIterator<Item = (String, String)>) -> Vec<(String, Vec<u8>)> {
    texts.into_iter().map(|(name, text)| (name, text.into_bytes())).collect()
}

/// Synthesises a build, routes it if there is a seed, and adds the result to its report.
pub fn synthesize(folder: &Path, route: Option<u64>) -> Result<Synthesis, String> {
    let (report, binary) = open(folder)?;
    let job = synth::Job {
        verilog: &generated_verilog(folder)?,
        top: &top_module(&report.name),
        board: &binary.board()?,
        route,
    };
    let synthesis = synth::synthesize(&job, &folder.join("synth"))?;
    record(folder, &report, &synthesis, Vec::new()).map(|()| synthesis)
}
