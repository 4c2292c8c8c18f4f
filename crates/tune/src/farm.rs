//! Runs trials as processes, here or on a cluster. A trial's file is named after its content, so a search that is
//! started again finds the results that it already has.

use crate::slurm;
use crate::trial::{Trial, Verdict, result_path};
use sluice_flow::files;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::channel;

pub enum Workers {
    /// This many at a time.
    Local(usize),
    Slurm,
}

pub struct Farm {
    /// For the trials' files; an absolute path.
    pub folder: PathBuf,
    /// The program and the first arguments of a command that passes its last argument to [`crate::trial::work`].
    pub worker: (PathBuf, &'static str),
    pub workers: Workers,
}

pub(crate) fn log_path(trial: &Path) -> PathBuf {
    trial.with_extension("log")
}

pub(crate) fn result(trial: &Path) -> Option<Verdict> {
    serde_json::from_value(files::read_json(&result_path(trial)).ok()?).ok()
}

impl Farm {
    /// Tells `ended` of each trial, by its index, and whether its result was there already. A process that
    /// takes more than `seconds` of processor time is ended.
    pub(crate) fn run(
        &self,
        trials: &[Trial],
        seconds: u32,
        mut ended: impl FnMut(usize, Verdict, bool),
    ) -> Result<(), String> {
        let (mut indices, mut paths) = (Vec::new(), Vec::new());
        for (index, trial) in trials.iter().enumerate() {
            let text = sluice_report::to_json(trial);
            let path = self.folder.join(format!("{}.json", &blake3::hash(text.as_bytes()).to_hex()[..24]));
            if let Some(verdict) = result(&path) {
                ended(index, verdict, true);
            } else {
                files::write(&path, text)?;
                indices.push(index);
                paths.push(path);
            }
        }
        let collect = |at: usize| {
            let path = &paths[at];
            let verdict =
                result(path).inspect(|_| [path, &log_path(path)].iter().for_each(|it| _ = std::fs::remove_file(it)));
            let failure = || {
                let log = files::read_text(&log_path(path)).unwrap_or_default();
                let reason = log.lines().next().unwrap_or("it was stopped");
                Err(format!("{reason} (it had {seconds} s of processor time; see {})", log_path(path).display()))
            };
            ended(indices[at], verdict.unwrap_or_else(failure), false);
        };
        match self.workers {
            Workers::Local(jobs) => self.run_here(&paths, jobs, seconds, collect),
            Workers::Slurm => slurm::run(self, &paths, seconds, collect),
        }
    }

    fn run_here(
        &self,
        trials: &[PathBuf],
        jobs: usize,
        seconds: u32,
        mut ended: impl FnMut(usize),
    ) -> Result<(), String> {
        let ((program, command), next, (sender, receiver)) = (&self.worker, &AtomicUsize::new(0), channel());
        let run = |trial: &Path| {
            let log = std::fs::File::create(log_path(trial))?;
            let mut worker = Command::new("sh");
            worker.args(["-c", &format!("ulimit -t {seconds}; exec \"$0\" \"$@\"")]).arg(program);
            worker.arg(command).arg(trial).stdout(std::process::Stdio::null()).stderr(log).status()
        };
        std::thread::scope(|scope| {
            for sender in vec![sender; jobs.min(trials.len())] {
                scope.spawn(move || {
                    let turns = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
                    turns.map_while(|at| sender.send(run(trials.get(at)?).map(|_| at)).ok()).count()
                });
            }
            let outcome = receiver.into_iter().try_for_each(|at| at.map(&mut ended));
            outcome.map_err(|error| format!("cannot start a trial in {}: {error}", self.folder.display()))
        })
    }
}
