//! Holds each `ivdep` pragma to its word.

use super::{Finding, Touch, element, on_chip_address};
use rustc_hash::FxHashMap;
use sluice_ir::*;

#[derive(Clone, Copy)]
struct Record {
    iteration: u64,
    counter: i64,
    site: Value,
}

/// For loads and for stores: the latest, and the latest of an iteration before that one's.
type History = [[Option<Record>; 2]; 2];

/// A run of a loop that has made a promise.
struct Run {
    id: LoopId,
    iteration: u64,
    counter: i64,
    histories: FxHashMap<u64, History>,
}

pub struct Promises<'a> {
    kernel: &'a Kernel,
    granule: u64,
    /// Outermost first.
    runs: Vec<Run>,
}

/// The variable by which the source would name an iteration.
pub fn shown_counter(kernel: &Kernel, id: LoopId) -> Option<Value> {
    kernel.loops[id].body.iter().copied().find(|&value| {
        let inst = &kernel[value];
        let steps = |[base, step]: [Value; 2]| base == value && kernel[step].scope != Some(id);
        inst.op == Op::Carried && inst.name.is_some() && kernel.operands(inst.args[1], Operator::Add).is_some_and(steps)
    })
}

impl<'a> Promises<'a> {
    pub fn new(kernel: &'a Kernel, granule: u64) -> Self {
        Self { kernel, granule, runs: Vec::new() }
    }

    pub fn iterate(&mut self, id: LoopId, iteration: u64, counter: i64) {
        match self.runs.last_mut() {
            Some(run) if run.id == id => (run.iteration, run.counter) = (iteration, counter),
            _ if self.kernel.loops[id].pragmas.get("ivdep").is_none() => {}
            _ => self.runs.push(Run { id, iteration, counter, histories: FxHashMap::default() }),
        }
    }

    pub fn leave(&mut self, id: LoopId) {
        self.runs.pop_if(|run| run.id == id);
    }

    /// An array declared inside a loop is a new one in each iteration.
    pub fn declare(&mut self, memory: MemoryId) {
        let start = on_chip_address(memory);
        let granules =
            start / self.granule..(start + u64::from(self.kernel.memories[memory].bytes)).div_ceil(self.granule);
        for run in &mut self.runs {
            granules.clone().for_each(|granule| _ = run.histories.remove(&granule));
        }
    }

    pub fn touch(&mut self, touch: Touch) -> Finding {
        let kernel = self.kernel;
        for run in &mut self.runs {
            let applies = |pragma: &&Attribute| pragma.memories.is_empty() || pragma.memories.contains(&touch.memory);
            let promised = |pragma: &Attribute| pragma.numbers.first().map_or(u64::MAX, |&distance| distance as u64);
            let pragmas = kernel.loops[run.id].pragmas.all("ivdep").filter(applies);
            let Some(pragma) = pragmas.max_by_key(|pragma| promised(pragma)) else { continue };
            let now = Record { iteration: run.iteration, counter: run.counter, site: touch.site };
            // One store's own iterations stay in order whatever is promised.
            let breaks = |earlier: &Record| {
                earlier.site != now.site && (1..promised(pragma)).contains(&(now.iteration - earlier.iteration))
            };
            for granule in touch.granules(self.granule) {
                let history = run.histories.entry(granule).or_default();
                let rivals = &history[usize::from(!touch.is_store)..];
                if let Some(earlier) = rivals.iter().rev().flatten().flatten().copied().find(breaks) {
                    return Err(explain(kernel, run.id, pragma, touch, [earlier, now]));
                }
                let [latest, before] = &mut history[usize::from(touch.is_store)];
                *before = latest.replace(now).filter(|latest| latest.iteration < now.iteration).or(*before);
            }
        }
        Ok(())
    }
}

fn explain(kernel: &Kernel, id: LoopId, pragma: &Attribute, touch: Touch, records: [Record; 2]) -> Diagnostic {
    let distance = records[1].iteration - records[0].iteration;
    let message = format!(
        "this `ivdep` promise is broken: iterations at distance {distance} depend on each other through `{}`",
        kernel.memories[touch.memory].name
    );
    let fix =
        if distance > 1 { format!("promise no more than `safelen({distance})`") } else { "remove the pragma".into() };
    let counter =
        shown_counter(kernel, id).and_then(|counter| kernel[counter].name.clone()).unwrap_or("iteration".into());
    let element = element(kernel, touch.site, touch.offset);
    records.iter().fold(Diagnostic::error("broken-ivdep", pragma.pos, message, fix), |diagnostic, record| {
        let kind = if kernel[record.site].is_store() { "store to" } else { "load of" };
        diagnostic
            .with_note(kernel[record.site].pos, format!("the {kind} `{element}` ({counter} = {})", record.counter))
    })
}
