//! Runs the `sluice` executable as a user does. The host programs are in `tests/hosts`.

mod board;
mod build;
mod cxx;
mod hosts;
mod installation;
mod library;
mod limits;
mod manual;
mod multipliers;
mod placement;
mod profile;
mod refusals;
mod report;
mod vendor;

use std::path::{Path, PathBuf};
use std::process::Command;

const SLUICE: &str = env!("CARGO_BIN_EXE_sluice");
const KERNEL: &str = "kernel void k(global int *x) { *x = 7; }\n";

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

struct Ran {
    status: Option<i32>,
    out: String,
    errors: String,
}

impl Ran {
    #[track_caller]
    fn succeeds(self) -> String {
        assert_eq!(self.status, Some(0), "{}{}", self.out, self.errors);
        self.out
    }

    #[track_caller]
    fn fails(self, status: i32, mentions: &[&str]) {
        assert_eq!(self.status, Some(status), "{}{}", self.out, self.errors);
        mentions.iter().for_each(|text| assert!(self.errors.contains(text), "no `{text}` in:\n{}", self.errors));
    }
}

/// An empty folder to work in.
struct Project(tempfile::TempDir);

impl Project {
    fn with(files: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        sluice_flow::files::write(&self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        sluice_flow::files::read_text(&self.path(name)).unwrap()
    }

    /// A shell command, in which `sluice` is the executable under test and `$ROOT` the repository. A hang is a failure.
    fn run(&self, script: &str) -> Ran {
        let mut command = Command::new("timeout");
        command.args(["600", "bash", "-ec", &format!("sluice() {{ \"$SLUICE\" \"$@\"; }}\n{script}")]);
        command.current_dir(self.0.path()).env("SLUICE", SLUICE).env("ROOT", repository(""));
        let output =
            command.env("SLUICE_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache")).output().unwrap();
        let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ran { status: output.status.code(), out, errors }
    }

    /// Compiles `tests/hosts/NAME.c` to `./NAME`.
    fn with_host(self, name: &str) -> Self {
        self.run(&format!(
            "sluice exec -- cc -Wall -Wextra -Werror -pthread \"$ROOT/tests/hosts/{name}.c\" -lalteracl -o {name}"
        ))
        .succeeds();
        self
    }
}
