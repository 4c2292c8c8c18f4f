//! The directives in a test kernel's comments.

use libtest_mimic::Failed;
use sluice_runner::Script;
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
    pub script: Script,
    /// The most that it may take on each board.
    pub cycles: Vec<(String, u64)>,
    /// Buffers, each with the values that it must start with afterwards.
    pub results: Vec<(String, String)>,
    /// What the error must contain, if it is to fail.
    pub failure: Vec<String>,
    /// The same under `--check`, where `clean` asks for no error.
    pub finding: Vec<String>,
    /// Claims about its profile on the first board.
    pub profile: Vec<String>,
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
                ("result", claim) => case
                    .runs
                    .last_mut()
                    .unwrap()
                    .results
                    .extend(claim.split_once(" = ").map(|(name, values)| (name.into(), values.into()))),
                ("fails", text) => case.runs.last_mut().unwrap().failure.push(text.into()),
                ("check", text) => case.runs.last_mut().unwrap().finding.push(text.into()),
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
        let script = Script::parse(&line.split_whitespace().collect::<Vec<_>>(), seed).unwrap();
        let (cycles, profile, results, failure, finding) = Default::default();
        Self { line: line.into(), script, cycles, profile, results, failure, finding }
    }
}
