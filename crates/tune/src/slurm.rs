//! Runs trials as Slurm job arrays. The nodes must see the trials' folder and Sluice at the same paths as this machine.

use crate::farm::{Farm, result};
use sluice_flow::files;
use sluice_flow::tool::{Tool, run as run_tool};
use std::path::{Path, PathBuf};
use std::time::Duration;

const fn client(names: &'static [&'static str]) -> Tool {
    Tool { names, needed_for: "sluice tune --slurm", install: "apt-get install slurm-client", preferred_version: None }
}

const SBATCH: Tool = client(&["sbatch"]);
const SQUEUE: Tool = client(&["squeue"]);
/// Slurm's default `MaxArraySize` allows indices up to this.
const MOST_TASKS: usize = 1000;
const POLL: Duration = Duration::from_millis(500);
/// Results are looked for this many times between two questions to Slurm's controller.
const POLLS_PER_QUESTION: u32 = 20;

fn quote(path: &Path) -> Result<String, String> {
    let quoted = path.to_str().and_then(|text| shlex::try_quote(text).ok());
    quoted.map(Into::into).ok_or(format!("{} cannot be named in a Slurm script", path.display()))
}

/// The tasks of an array are numbered from 1, as the script's arguments are.
fn script(farm: &Farm, trials: &[PathBuf], seconds: u32) -> Result<String, String> {
    let (program, command) = (quote(&farm.worker.0)?, farm.worker.1);
    let stems: Vec<_> = trials.iter().map(|trial| quote(&trial.with_extension(""))).collect::<Result<_, _>>()?;
    Ok(format!(
        "#!/bin/sh\nulimit -t {seconds}\n\
         set -- {}\nshift $((SLURM_ARRAY_TASK_ID - 1))\nexec {program} {command} \"$1.json\" 2>\"$1.log\"\n",
        stems.join(" \\\n  ")
    ))
}

pub fn run(farm: &Farm, trials: &[PathBuf], seconds: u32, mut ended: impl FnMut(usize)) -> Result<(), String> {
    let name = format!("sluice-{}", &blake3::hash(farm.folder.as_os_str().as_encoded_bytes()).to_hex()[..8]);
    let is_queued = || {
        let listed = run_tool(SQUEUE.command()?.args(["--noheader", "--format=%i", "--name", &name]))?;
        Ok::<_, String>(!listed.trim().is_empty())
    };
    for first in (0..trials.len()).step_by(MOST_TASKS) {
        let mut waiting: Vec<usize> = (first..trials.len().min(first + MOST_TASKS)).collect();
        let path = farm.folder.join("array.sh");
        files::write(&path, script(farm, &trials[first..][..waiting.len()], seconds)?)?;
        let array = format!("--array=1-{}", waiting.len());
        run_tool(SBATCH.command()?.args(["--output=/dev/null", "--job-name", &name, &array]).arg(&path))?;
        for poll in 1.. {
            let is_over = poll % POLLS_PER_QUESTION == 0 && !is_queued()?;
            waiting.extract_if(.., |at| is_over || result(&trials[*at]).is_some()).for_each(&mut ended);
            if waiting.is_empty() {
                break;
            }
            std::thread::sleep(POLL);
        }
    }
    Ok(())
}
