//! Compiles the edits that might help a design, and keeps those that do.

use crate::{Binary, Log, Options, Source};
use sluice_board::Board;
use sluice_flow::files;
use sluice_report::{Advice, Area, Caveat, Difference, Edit, Loop, Memory, Place, Report};
use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::path::{Component, Path};

/// Each costs a compile.
const MOST_TRIALS: usize = 24;
const MOST_TRIPS_TO_UNROLL: u64 = 64;
/// A larger array is never tried in registers.
const MOST_BLOCKS_TO_REGISTERS: u64 = 4;

struct Idea {
    title: String,
    place: Place,
    edit: Edit,
    caveat: Option<Caveat>,
    /// The loop that it unrolls must then take fewer cycles than this.
    unrolled_cycles: Option<u64>,
}

/// The best comes first.
pub fn advise(source: &Path, options: &Options, board: &Board, report: &Report) -> Vec<Advice> {
    let mut slow: Vec<&Loop> = report.loops.iter().filter(|row| row.limit.is_some()).collect();
    slow.sort_by_key(|row| std::cmp::Reverse(row.ii));
    let (mut tried, mut kept) = (Vec::new(), Vec::new());
    for idea in slow.into_iter().flat_map(|row| for_loop(report, row)).chain(for_storage(report)) {
        if tried.len() == MOST_TRIALS || tried.contains(&idea.edit) {
            continue;
        }
        tried.push(idea.edit.clone());
        let Some(edited) = compile(source, options, board, report, &idea.edit) else { continue };
        let effect = Difference::between(report, &edited);
        let gain = gain(&effect, idea.unrolled_cycles);
        if gain > 1.0 && (edited.fits() || !report.fits()) {
            let Idea { title, place, edit, caveat, .. } = idea;
            kept.push((gain, Advice { title, place, edit, caveat, effect }));
        }
    }
    let order =
        |(gain, advice): &(f64, Advice)| (-gain, advice.caveat.is_some(), share(&advice.effect.area_after, report));
    kept.sort_by(|a, b| order(a).partial_cmp(&order(b)).unwrap_or(Ordering::Equal));
    // Of the ways to rewrite one line, only the best is worth reading.
    let mut rewritten = BTreeSet::new();
    let is_new = |advice: &Advice| match &advice.edit {
        Edit::Line { at, new, .. } if new.len() == 1 => rewritten.insert(at.clone()),
        _ => true,
    };
    kept.into_iter().map(|(_, advice)| advice).filter(is_new).collect()
}

/// The sum of the shares that it takes of each of the device's resources.
fn share(area: &Area, report: &Report) -> f64 {
    area.rows()
        .into_iter()
        .zip(report.capacity.rows())
        .map(|((_, used), (_, all))| used as f64 / all.max(1) as f64)
        .sum()
}

/// The greatest factor by which a loop got faster, if none got slower. Fewer RAM blocks count for less than any.
fn gain(effect: &Difference, unrolled_cycles: Option<u64>) -> f64 {
    let afters = || effect.loops.iter().filter_map(|change| change.after);
    if let Some(cycles) = unrolled_cycles {
        let is_unrolled = effect.loops.iter().any(|change| change.after.is_none());
        return if is_unrolled { cycles as f64 / afters().max().unwrap_or(1) as f64 / 2.0 } else { 0.0 };
    }
    if effect.loops.iter().any(|change| change.is_worse()) {
        return 0.0;
    }
    let factors = effect.loops.iter().filter_map(|change| Some(change.before? as f64 / change.after? as f64));
    let saves_ram = effect.area_after.ram_blocks < effect.area_before.ram_blocks;
    factors.fold(if saves_ram { 1.001 } else { 1.0 }, f64::max)
}

fn for_loop(report: &Report, row: &Loop) -> Vec<Idea> {
    let (Some(limit), Some(ii)) = (&row.limit, row.ii) else { return Vec::new() };
    let (name, mut ideas) = (&limit.name, Vec::new());
    let mut add = |title: String, edit: Option<Edit>, caveat, unrolled_cycles| {
        ideas.extend(edit.map(|edit| Idea { title, place: row.place.clone(), edit, caveat, unrolled_cycles }));
    };
    let above = (1..row.place.line).rev().map(|line| Place { line, ..row.place.clone() });
    for at in above.take_while(|at| report.line_text(at).is_some_and(|text| text.trim().starts_with("#pragma"))) {
        add("Remove a pragma that holds the loop back".into(), replace(report, &at, |_| Some(Vec::new())), None, None);
    }
    if limit.kind == "memory" {
        let edit = insert(report, &row.place, &format!("#pragma ivdep array({name})"));
        add(
            format!("Promise that iterations do not depend on each other through `{name}`"),
            edit,
            Some(Caveat::Promise),
            None,
        );
    }
    if limit.kind == "recurrence" {
        let edit = Edit::Option("-ffp-reassociate".into());
        add(format!("Let `{name}` be computed in another order"), Some(edit), Some(Caveat::Rounding), None);
    }
    if let Some(memory) = report.memories.iter().find(|memory| memory.name == *name && limit.kind != "recurrence") {
        for_array(report, memory, ii).into_iter().for_each(|(title, edit)| add(title, edit, None, None));
    }
    let schedule = report.schedules.iter().find(|schedule| schedule.depth > 1 && schedule.place == row.place);
    if let Some(trips) = schedule.and_then(|schedule| schedule.trips).filter(|&trips| trips <= MOST_TRIPS_TO_UNROLL) {
        add(
            "Unroll the loop into the one around it".into(),
            insert(report, &row.place, "#pragma unroll"),
            None,
            Some(trips * ii),
        );
    }
    ideas
}

fn for_array(report: &Report, memory: &Memory, ii: u64) -> Vec<(String, Option<Edit>)> {
    let (name, banks) = (&memory.name, u64::from(memory.banks) * ii);
    let with = |attribute: &str| {
        replace(report, &memory.place, |old| {
            let bare = without_attributes(old);
            Some(vec![format!("{}__attribute__(({attribute})) {}", indentation(old), bare.trim_start())])
        })
    };
    let bare =
        replace(report, &memory.place, |old| old.contains("__attribute__").then(|| vec![without_attributes(old)]));
    let mut ideas = vec![
        (format!("Let the compiler choose how to build `{name}`"), bare),
        (format!("Split `{name}` into {banks} banks"), with(&format!("numbanks({banks})"))),
    ];
    if memory.ram_blocks <= MOST_BLOCKS_TO_REGISTERS {
        ideas.push((format!("Keep `{name}` in registers"), with("register")));
    }
    ideas
}

/// Where RAM blocks hold more than the user's arrays.
fn for_storage(report: &Report) -> Vec<Idea> {
    let in_arrays: u64 = report.memories.iter().map(|memory| memory.ram_blocks).sum();
    let kernels =
        report.kernels.iter().filter(|kernel| kernel.area.ram_blocks > 0 && report.area.ram_blocks > in_arrays);
    let idea = |kernel: &sluice_report::Kernel| {
        Some(Idea {
            title: format!("Keep the queues and delay lines of `{}` out of block RAM", kernel.name),
            place: kernel.place.clone(),
            edit: insert(report, &kernel.place, "__attribute__((pipeline_storage(\"lut_ram\")))")?,
            caveat: None,
            unrolled_cycles: None,
        })
    };
    kernels.filter_map(idea).collect()
}

fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

fn without_attributes(line: &str) -> String {
    let Some((before, rest)) = line.split_once("__attribute__") else { return line.into() };
    let mut depth = 0;
    let end = rest.find(|character| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        character == ')' && depth == 0
    });
    let Some(after) = end.map(|end| without_attributes(&rest[end + 1..])) else { return line.into() };
    if before.trim().is_empty() {
        format!("{before}{}", after.trim_start())
    } else {
        format!("{}{after}", before.trim_end())
    }
}

fn replace(report: &Report, at: &Place, with: impl FnOnce(&str) -> Option<Vec<String>>) -> Option<Edit> {
    let old = report.line_text(at)?;
    Some(Edit::Line { at: at.clone(), old: old.into(), new: with(old)? })
}

fn insert(report: &Report, before: &Place, line: &str) -> Option<Edit> {
    replace(report, before, |old| Some(vec![format!("{}{line}", indentation(old)), old.into()]))
}

/// The report of the edited design, if it compiles. The source and the edited file are copied to a scratch folder, and
/// the rest is found where it is. Every line keeps its file and number, so the two reports speak of the same places.
fn compile(source: &Path, options: &Options, board: &Board, report: &Report, edit: &Edit) -> Option<Report> {
    let (mut options, mut log, scratch) = (options.clone(), Log::default(), tempfile::tempdir().ok()?);
    // One level down, so that an include that starts with `..` finds nothing but the user's own file.
    let (home, folder) = (source.parent()?, scratch.path().join("source"));
    let mut copy = |original: &Path, text: &str| {
        let within = original.strip_prefix(home).ok()?;
        let is_inside = within.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        let path = is_inside.then(|| folder.join(within))?;
        let neighbours = original.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."));
        options.preprocessor.insert(0, format!("-I{}", neighbours.display()));
        let name = original.to_str()?.replace('\\', "\\\\").replace('"', "\\\"");
        files::write(&path, format!("#line 1 \"{name}\"\n{text}\n")).ok().map(|()| path)
    };
    let main = copy(source, &files::read_text(source).ok()?)?;
    match edit {
        Edit::Option(option) => _ = options.take(option, &mut std::iter::empty()).ok()?,
        Edit::Line { at, new, .. } => {
            let mut lines: Vec<String> = report.file(&at.file)?.text.lines().map(String::from).collect();
            let (last, added) = new.split_last().map_or(("", &[][..]), |(last, added)| (last, added));
            lines[at.line as usize - 1] = format!("{}\n#line {}\n{last}", added.join("\n"), at.line);
            copy(at.file.as_ref(), &lines.join("\n"))?;
        }
    }
    let binary = Binary::from_source(Source::File(&main), &options, board, &mut log)?;
    Some(crate::hardware(&binary.name, &binary.program(&mut log)?, board, &mut log)?.report)
}
