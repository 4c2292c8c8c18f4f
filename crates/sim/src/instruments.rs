//! What a run records on request: its profile and its waveforms.

use crate::Observed;
use crate::dram::Dram;
use crate::profile::{Profiler, Subject};
use crate::waves::Waves;
use sluice_netlist::Netlist;
use sluice_report::profile::Recorder;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// The files to write.
#[derive(Clone, Debug, Default)]
pub struct Recordings {
    pub profile: Option<PathBuf>,
    pub waves: Option<PathBuf>,
}

pub struct Instruments {
    paths: Recordings,
    profiler: Option<Profiler>,
    waves: Option<Waves>,
    /// Each kernel's profile is printed once for each limit that it meets.
    printed: BTreeSet<(usize, String)>,
}

fn failure(path: &Path, error: std::io::Error) -> String {
    format!("cannot write {}: {error}", path.display())
}

impl Recordings {
    /// Empties the files. Their paths then hold wherever a host changes its folder to.
    pub fn prepare(self) -> Result<Self, String> {
        let ready = |path: Option<PathBuf>, clear: fn(&Path) -> std::io::Result<()>| {
            path.map(|path| {
                clear(&path).and_then(|()| std::path::absolute(&path)).map_err(|error| failure(&path, error))
            })
            .transpose()
        };
        Ok(Self {
            profile: ready(self.profile, |path| Recorder::new(path).clear())?,
            waves: ready(self.waves, |path| std::fs::write(path, ""))?,
        })
    }
}

impl Instruments {
    /// `None` if nothing is to be recorded. The netlist is given what the waveforms need.
    pub fn new(
        paths: &Recordings,
        netlist: &mut Netlist,
        subject: impl FnOnce() -> Subject,
    ) -> Result<Option<Self>, String> {
        if paths.profile.is_none() && paths.waves.is_none() {
            return Ok(None);
        }
        let subject = subject();
        let create = |path: &PathBuf| {
            Waves::create(path, netlist, subject.board.clock_mhz).map_err(|error| failure(path, error))
        };
        let waves = paths.waves.as_ref().map(create).transpose()?;
        let profiler = paths.profile.is_some().then(|| Profiler::new(subject, netlist));
        Ok(Some(Self { paths: paths.clone(), profiler, waves, printed: BTreeSet::new() }))
    }

    pub(crate) fn start(&mut self, kernel: usize, cycle: u64) {
        self.profiler.iter_mut().for_each(|profiler| profiler.start(kernel, cycle));
    }

    pub(crate) fn sample(&mut self, cycle: u64, signals: Observed, dram: &Dram) {
        if let Some(profiler) = &mut self.profiler {
            profiler.sample(cycle, signals, dram);
        }
        if let Some(waves) = &mut self.waves {
            waves.sample(cycle, signals);
        }
    }

    /// A launch ends before this cycle, though which is not yet known.
    pub(crate) fn pause(&mut self, cycle: u64) {
        self.profiler.iter_mut().for_each(|profiler| profiler.end_period(cycle));
    }

    /// The host may end before the machine runs again.
    pub(crate) fn flush(&mut self) {
        if let Some((Err(error), path)) = self.waves.as_mut().map(Waves::flush).zip(self.paths.waves.as_ref()) {
            eprintln!("warning: {}", failure(path, error));
        }
    }

    /// The launch ended at the last pause.
    pub(crate) fn finish(&mut self, kernel: usize) {
        let launch = self.profiler.as_mut().and_then(|profiler| profiler.finish(kernel));
        let Some((launch, path)) = launch.zip(self.paths.profile.as_ref()) else { return };
        if self.printed.insert((kernel, launch.verdict.limit.clone())) {
            eprintln!("{launch}");
        }
        if let Err(error) = Recorder::new(path).add(&launch, kernel) {
            eprintln!("warning: {}", failure(path, error));
        }
    }
}
