//! Runs a process of clang, and logs its messages.

use crate::Log;
use crate::messages::read_message;
use sluice_ir::{Diagnostic, Pos};
use std::io::{self, Read, Write};
use std::process::{Child, Command, Output, Stdio};
use std::sync::{Mutex, MutexGuard};

/// Of preprocessed source or LLVM assembly.
const MAX_OUTPUT_BYTES: u64 = 64 << 20;

/// A process that waits for its input. It is stopped if it is dropped unused.
struct Started(Child);

/// The process from [`start_early`], under the text of its command.
static EARLY: Mutex<Option<(String, Started)>> = Mutex::new(None);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics while it is held")
}

impl Started {
    fn new(command: &mut Command) -> io::Result<Self> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().map(Self)
    }

    fn finish(mut self, stdin: &str) -> io::Result<Output> {
        let child = &mut self.0;
        // Clang reads all of its input before it writes. If it stops early, its own message says why.
        let _ = child.stdin.take().map(|mut pipe| pipe.write_all(stdin.as_bytes()));
        let mut messages = child.stderr.take().expect("it is piped");
        let messages = std::thread::spawn(move || {
            let mut bytes = Vec::new();
            messages.by_ref().take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes).map(|_| bytes)
        });
        let mut stdout = Vec::new();
        child.stdout.take().expect("it is piped").take(MAX_OUTPUT_BYTES).read_to_end(&mut stdout)?;
        if stdout.len() as u64 == MAX_OUTPUT_BYTES {
            child.kill()?;
        }
        Ok(Output { status: child.wait()?, stdout, stderr: messages.join().expect("reading does not panic")? })
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        // Neither does anything to a process that has been waited for.
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Starts the command of a coming [`run_once`]. For a small source, clang takes longer to load than to compile.
pub(super) fn start_early(mut command: Command) {
    *lock(&EARLY) = Started::new(&mut command).ok().map(|started| (format!("{command:?}"), started));
}

pub(super) fn stop_early() {
    *lock(&EARLY) = None;
}

/// Preprocessed text needs no file, so the last answer still holds when a source is built again for another clock or
/// engine.
pub(super) fn run_once(mut command: Command, text: &str, log: &mut Log) -> Option<Vec<u8>> {
    static LAST: Mutex<Option<(String, String, Output)>> = Mutex::new(None);
    let line = format!("{command:?}");
    let early = lock(&EARLY).take().filter(|(started_as, _)| *started_as == line);
    if let Some((.., output)) = lock(&LAST).as_ref().filter(|(asked, of, _)| *asked == line && of == text) {
        return report(output, log).then(|| output.stdout.clone());
    }
    let output = output_of(early.map_or_else(|| Started::new(&mut command), |(_, started)| Ok(started)), text, log)?;
    let assembly = report(&output, log).then(|| output.stdout.clone())?;
    *lock(&LAST) = Some((line, text.to_owned(), output));
    Some(assembly)
}

/// What a run of clang prints.
pub(crate) fn capture(command: &mut Command, stdin: &str, log: &mut Log) -> Option<Vec<u8>> {
    let output = output_of(Started::new(command), stdin, log)?;
    report(&output, log).then_some(output.stdout)
}

fn output_of(started: io::Result<Started>, stdin: &str, log: &mut Log) -> Option<Output> {
    log.check(started.and_then(|started| started.finish(stdin)).map_err(|error| {
        let message = format!("cannot run clang-19: {error}");
        Diagnostic::error("missing-tool", Pos::default(), message, "run `sluice doctor`")
    }))
}

/// Gives whether the run succeeded.
fn report(output: &Output, log: &mut Log) -> bool {
    if output.stdout.len() as u64 == MAX_OUTPUT_BYTES {
        let message = format!("the source expands to more than the limit of {} MiB", MAX_OUTPUT_BYTES >> 20);
        log.diagnostics.push(Diagnostic::error("limit", Pos::default(), message, "use loops in place of macros"));
        return false;
    }
    let (messages, known) = (String::from_utf8_lossy(&output.stderr), log.diagnostics.len());
    messages.lines().for_each(|line| read_message(line, log));
    if !output.status.success() && log.diagnostics.len() == known {
        let message = format!("clang stopped with {}: {messages}", output.status);
        log.diagnostics.push(Diagnostic::error("syntax", Pos::default(), message, "simplify deeply nested source"));
    }
    output.status.success()
}
