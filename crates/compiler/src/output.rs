//! The folder that a build writes, and `sluice synth` reads.

mod components;

use crate::folder::Folder;
use crate::{Binary, Design, top_module};
use sluice_flow::{files, synth};
use sluice_ir::Program;
use sluice_report::profile::Profile;
use sluice_report::{Page, Report, Synthesis, to_json};
use std::path::{Path, PathBuf};

const PAGE: &str = "reports/report.html";
const SYNTHESIS: &str = "reports/synth.json";
const PROFILE: &str = "reports/profile.json";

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
    let mut contents = as_bytes(texts.chain(components::files(program, &binary.board()?)?));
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
    update_page(folder, report, [(SYNTHESIS.to_owned(), to_json(synthesis))].into_iter().chain(extras).collect())
}

/// Shows a profile on a build's page, whose path it returns.
pub fn add_profile(folder: &Path, path: &Path) -> Result<PathBuf, String> {
    let ((report, _), mut profile) = (open(folder)?, Profile::read(path)?);
    // A host may have run other programs too.
    profile
        .launches
        .retain(|launch| report.kernels.iter().any(|kernel| launch.kernel.split('[').next() == Some(&kernel.name)));
    if profile.launches.is_empty() {
        return Err(format!(
            "{} has no launch of a kernel of `{}`\n  fix: profile a run of this build",
            path.display(),
            report.name
        ));
    }
    if let Some(launch) = profile.launches.iter().find(|launch| launch.clock_mhz != report.clock_mhz) {
        let (ran, built) = (launch.clock_mhz, report.clock_mhz);
        return Err(format!(
            "the run was at {ran} MHz and the build at {built} MHz\n  fix: give both the same `--board` and `--clock`"
        ));
    }
    for launch in &mut profile.launches {
        let stalls = launch.stalls.iter_mut().map(|row| &mut row.place);
        let accesses = launch.accesses.iter_mut().map(|row| &mut row.place);
        stalls
            .chain(accesses)
            .chain(launch.channels.iter_mut().map(|row| &mut row.place))
            .for_each(|place| report.adopt(place));
    }
    update_page(folder, &report, vec![(PROFILE.to_owned(), to_json(&profile))])?;
    Ok(folder.join(PAGE))
}

/// Adds files to a build, and writes its page again with all that has been measured of it.
fn update_page(folder: &Path, report: &Report, mut texts: Vec<(String, String)>) -> Result<(), String> {
    let mut build = Folder::open(folder)?;
    let text = |name: &str| match texts.iter().find(|(new, _)| new == name) {
        Some((_, text)) => Some(text.clone()),
        None => build.owned().find(|&owned| owned == name).and_then(|_| files::read_text(&folder.join(name)).ok()),
    };
    let synthesis = text(SYNTHESIS).and_then(|text| serde_json::from_str(&text).ok());
    let profile = text(PROFILE).and_then(|text| serde_json::from_str(&text).ok());
    texts.push((PAGE.to_owned(), Page { report, synthesis: synthesis.as_ref(), profile: profile.as_ref() }.to_html()));
    build.update(|_| false, &as_bytes(texts))
}

/// Replaces all that Sluice wrote in a folder with these files, each a name and a text.
pub fn write_files(folder: &Path, texts: Vec<(String, String)>) -> Result<(), String> {
    Folder::open(folder)?.update(|_| true, &as_bytes(texts))
}

pub fn add_file(folder: &Path, name: String, bytes: Vec<u8>) -> Result<(), String> {
    Folder::open(folder)?.update(|_| false, &[(name, bytes)])
}

fn as_bytes(texts: impl IntoIterator<Item = (String, String)>) -> Vec<(String, Vec<u8>)> {
    texts.into_iter().map(|(name, text)| (name, text.into_bytes())).collect()
}

/// Synthesises a build, routes it if there is a seed, and adds the result to its report.
pub fn synthesize(folder: &Path, route: Option<u64>) -> Result<Synthesis, String> {
    synthesize_with(folder, route, true)
}

/// Unless it `uses_regions`, the placer puts compute units where it likes.
pub fn synthesize_with(folder: &Path, route: Option<u64>, uses_regions: bool) -> Result<Synthesis, String> {
    let (report, binary) = open(folder)?;
    let job = synth::Job {
        verilog: &generated_verilog(folder)?,
        top: &top_module(&report.name),
        board: &binary.board()?,
        route,
    };
    let regions = if uses_regions { &report.regions[..] } else { &[] };
    let mut synthesis = synth::synthesize_in_regions(&job, regions, &folder.join("synth"))?;
    synthesis.links = report.links(&synthesis.placement);
    record(folder, &report, &synthesis, Vec::new()).map(|()| synthesis)
}
