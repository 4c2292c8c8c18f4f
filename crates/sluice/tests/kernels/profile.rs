//! Checks the claims that a case makes about its profile, and that every cycle has one cause.

use crate::case::{Case, check_claim};
use crate::execute::execute;
use libtest_mimic::Failed;
use sluice_compiler::{Binary, Log};
use sluice_report::profile::{Profile, timeline_path};
use sluice_runtime::{Executable, Recordings, Settings};

pub fn check(case: &Case, binary: &Binary, settings: &Settings) -> Result<(), Failed> {
    let (folder, mut log) = (tempfile::tempdir()?, Log::default());
    let path = folder.path().join("profile.json");
    let settings = Settings { recordings: Recordings { profile: Some(path.clone()), waves: None }, ..settings.clone() };
    let executable = Executable::new(binary, &settings, &mut log).ok_or_else(|| log.render())?;
    for run in case.runs.iter().filter(|run| !run.profile.is_empty()) {
        let cycles = execute(&executable, run)?.cycles;
        let launch = Profile::read(&path)?.launches.pop().ok_or("the profile is empty")?;
        assert_eq!(launch.cycles, cycles);
        assert_eq!(launch.working_cycles + launch.stalls.iter().map(|stall| stall.cycles).sum::<u64>(), cycles);
        for access in &launch.accesses {
            assert_eq!(access.stall_cycles_by_cause.values().sum::<u64>(), access.stall_cycles);
            assert!(access.stall_cycles <= cycles - launch.working_cycles);
        }
        let launch = serde_json::to_value(launch)?;
        run.profile.iter().try_for_each(|claim| check_claim(claim, &launch))?;
    }
    let timeline: serde_json::Value = serde_json::from_slice(&std::fs::read(timeline_path(&path))?)?;
    assert!(timeline["traceEvents"].as_array().is_some_and(|events| events.iter().any(|event| event["ph"] == "C")));
    Ok(())
}
