//! The profile and its timeline as files. Each is whole after every launch, because a host may end at any moment.

use super::{Cause, Launch, Profile, percent};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

const END: &str = "\n]}\n";

/// Adds launches to a profile, and to a timeline beside it in Chrome's trace format, which Perfetto opens.
pub struct Recorder {
    path: PathBuf,
}

pub fn timeline_path(profile: &Path) -> PathBuf {
    profile.with_extension("trace.json")
}

impl Profile {
    pub fn read(path: &Path) -> Result<Self, String> {
        let bytes = std::fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        serde_json::from_slice(&bytes).map_err(|error| format!("{} is not a profile: {error}", path.display()))
    }
}

impl Recorder {
    pub fn new(path: &Path) -> Self {
        Self { path: path.into() }
    }

    /// Leaves both files with no launches.
    pub fn clear(&self) -> io::Result<()> {
        std::fs::write(&self.path, empty("launches"))?;
        std::fs::write(timeline_path(&self.path), empty("traceEvents"))
    }

    /// `track` tells kernels apart in the timeline.
    pub fn add(&self, launch: &Launch, track: usize) -> io::Result<()> {
        append(&self.path, "launches", &[serde_json::to_string(launch)?])?;
        let events: Vec<_> = events(launch, track + 1).iter().map(Value::to_string).collect();
        append(&timeline_path(&self.path), "traceEvents", &events)
    }
}

fn empty(key: &str) -> String {
    format!("{{\"{key}\": [{END}")
}

/// Adds to the list in a file that is empty or that this function wrote. Several hosts may share the file.
fn append(path: &Path, key: &str, items: &[String]) -> io::Result<()> {
    let mut file = std::fs::File::options().write(true).create(true).truncate(false).open(path)?;
    file.lock()?;
    let has_items = file.metadata()?.len() > empty(key).len() as u64;
    if !has_items {
        file.write_all(empty(key).as_bytes())?;
    }
    file.seek(SeekFrom::End(-(END.len() as i64)))?;
    file.write_all(format!("{}\n{}{END}", if has_items { "," } else { "" }, items.join(",\n")).as_bytes())
}

fn events(launch: &Launch, process: usize) -> Vec<Value> {
    let microseconds = |cycles: u64| cycles as f64 / launch.clock_mhz;
    let mut events = vec![
        json!({"ph": "M", "name": "process_name", "pid": process, "args": {"name": launch.kernel}}),
        json!({
            "ph": "X", "name": launch.kernel, "pid": process, "tid": process,
            "ts": microseconds(launch.start_cycle), "dur": microseconds(launch.cycles),
            "args": {"cycles": launch.cycles, "verdict": launch.verdict.text},
        }),
    ];
    let causes: BTreeSet<Cause> = launch.stalls.iter().map(|stall| stall.cause).collect();
    let mut cycle = launch.start_cycle;
    // An empty period brings each counter back to zero.
    for period in launch.timeline.iter().chain([&Default::default()]) {
        let share = |cycles: u64| percent(cycles, period.cycles);
        let working = ("working", share(period.cycles - period.stalls.values().sum::<u64>()));
        let stalls = causes.iter().map(|cause| (cause.label(), share(period.stalls.get(cause).copied().unwrap_or(0))));
        let mut rates: BTreeMap<String, f64> = BTreeMap::new();
        for (index, access) in launch.accesses.iter().enumerate() {
            let bytes = period.words.get(index).map_or(0, |words| words * u64::from(launch.memory.word_bytes));
            *rates.entry(format!("{} {}, line {}", access.kind, access.buffer, access.place.line)).or_default() +=
                bytes as f64 / microseconds(period.cycles.max(1));
        }
        let counters =
            [("% of cycles", json!(stalls.chain([working]).collect::<BTreeMap<_, _>>())), ("MB/s", json!(rates))];
        let ts = microseconds(cycle);
        events.extend(
            counters.map(|(name, args)| json!({"ph": "C", "name": name, "pid": process, "ts": ts, "args": args})),
        );
        cycle += period.cycles;
    }
    events
}
