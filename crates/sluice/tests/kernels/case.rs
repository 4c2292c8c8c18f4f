//! The directives in a test kernel's comments.

use libtest_mimic::Failed;
use sluice_ir::NdRange;
use std::path::{Path, PathBuf};

pub struct Case {
    pub path: PathBuf,
    pub options: String,
    /// Whether PoCL can judge it.
    pub is_portable: bool,
    pub clock_mhz: Option<f64>,
    pub stall_seed: u64,
    pub runs: Vec<Run>,
    reports: Vec<String>,
}

pub struct Run {
    pub line: String,
    pub kernel: String,
    pub range: NdRange,
    pub values: Vec<Value>,
    /// The most that it may take on each board.
    pub cycles: Vec<(String, u64)>,
    /// Claims about its profile on the first board.
    pub profile: Vec<String>,
}

pub enum Value {
    Scalar(Vec<u8>),
    Buffer(Vec<u8>),
    Local(u32),
    /// The buffer of an earlier argument.
    Same(usize),
}

impl Case {
    /// PoCL judges the run on the first board, and `rtl` runs on the last.
    pub fn boards_of(path: &Path) -> Vec<String> {
        let text = std::fs::read_to_string(path).unwrap();
        let named = text.lines().find_map(|line| line.strip_prefix("//! boards:"));
        named.unwrap_or("a10gx ecp5-ddr").split_whitespace().map(String::from).collect()
    }

    pub fn read(path: &Path) -> Self {
        let mut case = Self {
            path: path.into(),
            options: String::new(),
            is_portable: true,
            clock_mhz: None,
            stall_seed: 7,
            runs: Vec::new(),
            reports: Vec::new(),
        };
        for (name, rest) in
            std::fs::read_to_string(path).unwrap().lines().filter_map(|line| line.strip_prefix("//! ")?.split_once(':'))
        {
            match (name, rest.trim()) {
                ("run", line) => case.runs.push(Run::parse(line, case.runs.len() as u64)),
                ("cycles", limit) => case
                    .runs
                    .last_mut()
                    .unwrap()
                    .cycles
                    .extend(limit.split_once(" <= ").map(|(board, most)| (board.into(), most.parse().unwrap()))),
                ("profile", claim) => case.runs.last_mut().unwrap().profile.push(claim.into()),
                ("report", claim) => case.reports.push(claim.into()),
                ("options", options) => case.options = options.into(),
                ("clock", mhz) => case.clock_mhz = Some(mhz.parse().unwrap()),
                ("stalls", seed) => case.stall_seed = seed.parse().unwrap(),
                ("boards", _) => {}
                ("not portable", _) => case.is_portable = false,
                _ => panic!("unknown directive `{name}`"),
            }
        }
        assert!(!case.runs.is_empty() || !case.reports.is_empty(), "the test asserts nothing");
        case
    }

    /// Each is `BOARD CLAIM`.
    pub fn check_report(&self, board: &str, report: &serde_json::Value) -> Result<(), Failed> {
        let claims = self.reports.iter().map(|claim| claim.split_once(' ').expect("a claim starts with its board"));
        claims.filter(|&(on, _)| on == board || on == "*").try_for_each(|(_, claim)| check_claim(claim, report))
    }
}

/// A claim is `PATH = VALUE`, `PATH has TEXT` or `PATH <= NUMBER`. In the path, `[field=value]` picks a row of a list.
pub fn check_claim(claim: &str, data: &serde_json::Value) -> Result<(), Failed> {
    let text = |value: &serde_json::Value| value.as_str().map_or(value.to_string(), str::to_owned);
    let [path, relation, expected] = claim.splitn(3, ' ').collect::<Vec<_>>()[..] else {
        panic!("bad claim `{claim}`")
    };
    let step = |value: serde_json::Value, step: &str| match step.split_once('=') {
        Some((field, wanted)) => value.as_array()?.iter().find(|row| text(&row[field]) == wanted).cloned(),
        None => value.get(step).cloned(),
    };
    let found = path.split(['.', '[', ']']).filter(|part| !part.is_empty()).try_fold(data.clone(), step);
    let holds = found.as_ref().is_some_and(|found| match relation {
        "=" => text(found) == expected,
        "has" => text(found).contains(expected),
        _ => found.as_f64().unwrap() <= expected.parse().unwrap(),
    });
    if !holds {
        Err(format!("`{claim}` does not hold: it is {}", found.as_ref().map_or("missing".into(), text)))?;
    }
    Ok(())
}

impl Run {
    fn parse(line: &str, seed: u64) -> Self {
        let (mut words, mut random) = (line.split_whitespace(), fastrand::Rng::with_seed(seed));
        let mut run = Self {
            line: line.into(),
            kernel: words.next().unwrap().into(),
            range: NdRange::TASK,
            values: Vec::new(),
            cycles: Vec::new(),
            profile: Vec::new(),
        };
        for (name, value) in words.map(|word| word.split_once('=').unwrap()) {
            let mut sizes = |into: fn(&mut NdRange) -> &mut [u32; 3]| {
                run.range.dimensions = value.split(',').count() as u32;
                into(&mut run.range)
                    .iter_mut()
                    .zip(value.split(','))
                    .for_each(|(size, text)| *size = text.parse().unwrap());
            };
            match name.strip_suffix(']').and_then(|name| name.split_once('[')) {
                Some((kind, count)) => {
                    run.values.push(Value::Buffer(generate(kind, count.parse().unwrap(), value, &mut random)))
                }
                None if name == "global" => sizes(|range| &mut range.global),
                None if name == "group" => sizes(|range| &mut range.local),
                None if name == "offset" => sizes(|range| &mut range.offset),
                None if name == "local" => run.values.push(Value::Local(value.parse().unwrap())),
                None if name == "same" => run.values.push(Value::Same(value.parse().unwrap())),
                None => run.values.push(Value::Scalar(
                    value.split(',').flat_map(|number| encode(name, number.parse().unwrap())).collect(),
                )),
            }
        }
        run
    }
}

fn encode(kind: &str, number: f64) -> Vec<u8> {
    match kind {
        "f32" => (number as f32).to_le_bytes().into(),
        "f64" => number.to_le_bytes().into(),
        _ => (number as i64).to_le_bytes()[..kind[1..].parse::<usize>().unwrap() / 8].into(),
    }
}

fn generate(kind: &str, count: usize, pattern: &str, random: &mut fastrand::Rng) -> Vec<u8> {
    let (name, parameter) =
        pattern.split_once(':').map_or((pattern, 0.0), |(name, parameter)| (name, parameter.parse().unwrap()));
    let mut last = 0.0;
    let element = |index: usize| {
        last = match name {
            "bits" => return encode(kind, 0.0).iter().map(|_| random.u8(..)).collect(),
            "zero" => 0.0,
            "ramp" => index as f64 * parameter,
            "below" => (random.f64() * parameter).floor(),
            "within" => (random.f64() * 2.0 - 1.0) * parameter,
            "runs" if random.u8(..4) > 0 => last,
            "runs" => (random.f64() * parameter).floor(),
            "steps" if index == 0 => 0.0,
            "steps" => last + (random.f64() * (parameter + 1.0)).floor(),
            _ => panic!("unknown pattern `{name}`"),
        };
        encode(kind, last)
    };
    (0..count).flat_map(element).collect()
}
