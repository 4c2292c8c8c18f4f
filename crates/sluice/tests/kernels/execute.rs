//! Makes the launches of one run, with guards between its buffers.

use crate::case::Run;
use sluice_ir::Launch;
use sluice_runner::Work;
use sluice_runtime::deadlock::{KernelState, Verdict, judge};
use sluice_runtime::{Ended, Executable};

const MAX_CYCLES: u64 = 30_000_000;
/// An engine that counts no cycles may come back this often with nothing to tell.
const MAX_SLICES: u32 = 100;
/// What lies between buffers.
const GUARD: u8 = 0xa5;

pub struct Outcome {
    pub work: Work,
    /// Over the stages, the sum of the longest launch of each.
    pub cycles: u64,
}

pub fn execute(executable: &Executable, run: &Run) -> Result<Outcome, String> {
    let (mut work, mut memory) = (run.script.bind(&executable.program)?, vec![GUARD; 1024]);
    let mut addresses = Vec::new();
    for buffer in &work.buffers {
        addresses.push(memory.len() as u64);
        memory.extend(&buffer.array.bytes);
        memory.resize(memory.len().next_multiple_of(128) + 128, GUARD);
    }
    let mut cycles = 0;
    for stage in &work.stages {
        let launches = stage.iter().map(|step| (step.kernel, work.launch(step, &addresses))).collect();
        cycles +=
            together(executable, launches, &mut memory).inspect_err(|_| executable.engine.lock().unwrap().abort())?;
    }
    for (buffer, address) in work.buffers.iter_mut().zip(addresses) {
        let size = buffer.array.bytes.len();
        buffer.array.bytes = memory.splice(address as usize..address as usize + size, vec![GUARD; size]).collect();
    }
    match memory.iter().all(|&byte| byte == GUARD) {
        true => Ok(Outcome { work, cycles }),
        false => Err("it writes outside its buffers".into()),
    }
}

fn together(executable: &Executable, mut running: Vec<(usize, Launch)>, memory: &mut [u8]) -> Result<u64, String> {
    let (program, mut engine) = (&executable.program, executable.engine.lock().unwrap());
    running.iter().for_each(|(kernel, launch)| engine.start(*kernel, launch, memory));
    let (start, mut longest) = (engine.cycle(), 0);
    for _ in 0..MAX_SLICES {
        let launch_of = |wanted| running.iter().find(|(kernel, _)| *kernel == wanted).map(|(_, launch)| launch);
        match engine.run(MAX_CYCLES, memory) {
            Some(Ended::Finished { kernel, cycles }) => {
                longest = longest.max(cycles);
                running.retain(|(other, _)| *other != kernel);
            }
            Some(Ended::Strayed { kernel, access }) => {
                Err(access.diagnostic(&program.kernels[kernel], launch_of(kernel).unwrap()).render(&program.sources))?
            }
            Some(Ended::Faulted(diagnostic)) => Err(diagnostic.render(&program.sources))?,
            Some(Ended::Stuck(standstill)) => {
                let state = |kernel| launch_of(kernel).map_or(KernelState::Idle, KernelState::Running);
                let states: Vec<_> = (0..program.kernels.len()).map(state).collect();
                if let Verdict::Deadlock(text) | Verdict::Waiting(text) = judge(program, &standstill, &states) {
                    Err(text.render(&program.sources))?
                }
            }
            None => {}
        }
        if running.is_empty() {
            return Ok(longest);
        }
        if engine.cycle() - start >= MAX_CYCLES {
            break;
        }
    }
    Err("it does not finish".into())
}
