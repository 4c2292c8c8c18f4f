//! The emulator and PoCL side by side, on the launches of `emulator.cl`. Compiling and copying are not timed.
#![allow(unsafe_code)]

#[allow(dead_code)]
#[path = "../tests/kernels/case.rs"]
mod case;
#[allow(dead_code)]
#[path = "../tests/kernels/pocl.rs"]
mod pocl;

use sluice_compiler::{Binary, Log, Options, Source};
use sluice_runtime::{Ended, Executable, Settings, Target};
use std::path::Path;

const REPEATS: usize = 7;

/// Of all threads, in milliseconds.
fn processor_time() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // Safety: it writes only to `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 * 1e3 + time.tv_nsec as f64 / 1e6
}

fn quickest(launch: &mut dyn FnMut()) -> f64 {
    let timed = |_| {
        let start = processor_time();
        launch();
        processor_time() - start
    };
    (0..REPEATS).map(timed).fold(f64::INFINITY, f64::min)
}

fn main() {
    let case = case::Case::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/emulator.cl"));
    let mut pocl_times = Vec::new();
    let expected = pocl::run_with(&case, |launch| pocl_times.push(quickest(launch)));
    let (settings, mut log) = (Settings { target: Target::Emulator, ..Settings::default() }, Log::default());
    let executable =
        Binary::from_source(Source::File(&case.path), &Options::default(), &settings.board(None).unwrap(), &mut log)
            .and_then(|binary| Executable::new(&binary, &settings, &mut log))
            .unwrap_or_else(|| panic!("{}", log.render()));
    let mut engine = executable.engine.lock().unwrap();
    println!("{:16}{:>10}{:>10}{:>12}", "kernel", "emu, ms", "PoCL, ms", "emu / PoCL");
    for ((run, expected), pocl_time) in case.runs.iter().zip(expected).zip(pocl_times) {
        let work = run.script.bind(&executable.program).unwrap();
        let (mut memory, mut addresses) = (Vec::new(), Vec::new());
        for buffer in &work.buffers {
            addresses.push(memory.len() as u64);
            memory.extend(&buffer.array.bytes);
        }
        let step = &work.stages[0][0];
        let time = quickest(&mut || {
            engine.start(step.kernel, &work.launch(step, &addresses), &mut memory);
            assert!(matches!(engine.run(u64::MAX, &mut memory), Some(Ended::Finished { .. })));
        });
        let name = &run.script.stages[0][0].kernel;
        assert!(memory == expected.concat(), "`{name}` gives other results than on PoCL");
        println!("{name:16}{time:10.2}{pocl_time:10.2}{:12.3}", time / pocl_time);
    }
}
