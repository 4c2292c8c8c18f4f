//! Running and timing the commands that are compared.
#![allow(unsafe_code)]

use std::path::Path;
use std::process::{Command, Stdio};

fn usage(who: libc::c_int) -> libc::rusage {
    // Safety: all zeros is a valid `rusage`, and the call only fills it.
    let mut usage = unsafe { std::mem::zeroed() };
    assert_eq!(unsafe { libc::getrusage(who, &mut usage) }, 0);
    usage
}

fn seconds_in(usage: libc::rusage) -> f64 {
    [usage.ru_utime, usage.ru_stime].iter().map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6).sum()
}

/// Of this process and the children that have ended. Other work on the machine hardly changes it.
fn processor_seconds() -> f64 {
    [libc::RUSAGE_SELF, libc::RUSAGE_CHILDREN].map(usage).map(seconds_in).iter().sum()
}

/// The processor time and the peak memory of a command, whose output is dropped.
pub fn seconds_and_megabytes(command: &mut Command) -> [f64; 2] {
    let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap().id() as libc::pid_t;
    let (mut status, mut usage) = (0, usage(libc::RUSAGE_SELF));
    // Safety: the call only fills `status` and `usage`.
    assert_eq!(unsafe { libc::wait4(child, &mut status, 0, &mut usage) }, child);
    assert_eq!(status, 0, "{command:?} failed");
    [seconds_in(usage), usage.ru_maxrss as f64 / 1024.0]
}

pub fn seconds(work: impl FnOnce()) -> f64 {
    let start = processor_seconds();
    work();
    processor_seconds() - start
}

/// The best of several turns, taken alternately so that both sides meet the same machine.
pub fn side_by_side(sides: [&dyn Fn(); 2]) -> [f64; 2] {
    (0..7).fold([f64::MAX; 2], |best, _| [0, 1].map(|side| best[side].min(seconds(sides[side]))))
}

/// `$SLUICE`, or else the executable that was built with the benchmark.
pub fn sluice(folder: &Path) -> Command {
    let beside = || std::env::current_exe().unwrap().with_file_name("../sluice").into();
    let mut command = Command::new(std::env::var_os("SLUICE").unwrap_or_else(beside));
    command.current_dir(folder);
    command
}

pub fn run(command: &mut Command) -> String {
    sluice_flow::tool::run(command).unwrap_or_else(|error| panic!("{error}"))
}
