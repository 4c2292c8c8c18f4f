//! Checks kernels in child processes, so that a crash or a hang is a finding like any other. A child is used again,
//! because loading LLVM takes as long as checking a small kernel.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, ExitCode, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

/// Makes the process a child. Each line of its input has a file and the engines to try, separated by tabs.
pub const CHILD: &str = "--check";
const AGREED: &str = "All agree.";
/// PoCL and Verilator keep what they have loaded.
const KERNELS_PER_CHILD: u32 = 100;

static IDLE: Mutex<Vec<Checker>> = Mutex::new(Vec::new());

struct Checker {
    folder: tempfile::TempDir,
    child: Child,
    agreements: Receiver<()>,
    kernels: u32,
}

/// The child's work. It ends at the first failure.
pub fn serve() -> ExitCode {
    for request in std::io::stdin().lines().map(Result::unwrap) {
        let words: Vec<String> = request.split('\t').map(Into::into).collect();
        if let Err(failure) = crate::compare::compare(words[0].as_ref(), &words[1..]) {
            eprintln!("{failure}");
            return ExitCode::FAILURE;
        }
        println!("{AGREED}");
    }
    ExitCode::SUCCESS
}

impl Checker {
    fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut child = Command::new(std::env::current_exe().unwrap())
            .arg(CHILD)
            .envs([("SLUICE_CACHE", folder.path()), ("POCL_CACHE_DIR", folder.path())])
            // Without its vectoriser, which gets indices that wrap wrong.
            .env("POCL_WORK_GROUP_METHOD", "loops")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(std::fs::File::create(folder.path().join("errors")).unwrap())
            .spawn()
            .unwrap();
        let (lines, (agree, agreements)) = (BufReader::new(child.stdout.take().unwrap()).lines(), channel());
        std::thread::spawn(move || {
            lines.map_while(Result::ok).filter(|line| line == AGREED).try_for_each(|_| agree.send(()))
        });
        Self { folder, child, agreements, kernels: 0 }
    }
}

impl Drop for Checker {
    fn drop(&mut self) {
        self.child.wait().unwrap();
    }
}

/// What went wrong with a kernel, if anything did.
pub fn fault(text: &str, judges: &[String]) -> Option<String> {
    let idle = IDLE.lock().unwrap().pop();
    let mut checker = idle.unwrap_or_else(Checker::start);
    let [source, errors] = ["fuzzed.cl", "errors"].map(|name| checker.folder.path().join(name));
    let known = std::fs::metadata(&errors).unwrap().len() as usize;
    std::fs::write(&source, text).unwrap();
    let request = [&[source.display().to_string()], judges].concat().join("\t");
    writeln!(checker.child.stdin.as_mut().unwrap(), "{request}").unwrap();
    match checker.agreements.recv_timeout(Duration::from_secs(crate::setting("FUZZ_SECONDS", 120))) {
        Ok(()) => {
            checker.kernels += 1;
            if checker.kernels < KERNELS_PER_CHILD {
                IDLE.lock().unwrap().push(checker);
            }
            return None;
        }
        Err(RecvTimeoutError::Timeout) => checker.child.kill().unwrap(),
        Err(RecvTimeoutError::Disconnected) => {}
    }
    let (status, errors) = (checker.child.wait().unwrap(), std::fs::read_to_string(errors).unwrap());
    Some(format!("{} ({status})", errors[known..].trim().replace(source.to_str().unwrap(), "fuzzed.cl")))
}

pub fn stop_all() {
    IDLE.lock().unwrap().clear();
}
