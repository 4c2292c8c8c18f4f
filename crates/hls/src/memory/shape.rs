//! Chooses each unit from the pattern of its accesses.

use crate::graph::Kind;
use crate::plan::Plan;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnitKind {
    /// It gets one request in a launch, so no queue needs more than one place.
    Single,
    /// Each access is near the one before.
    Stream,
    /// A stream whose accesses can straddle bus words.
    Realigned,
    /// It keeps the words that it has read.
    Cached,
    /// Each access has bus words to itself.
    Scattered,
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub kind: UnitKind,
    /// The most bus words that one access can touch.
    pub words: u32,
    /// The bytes that the bank is expected to move for each request, if no cache helps.
    pub bus_bytes: u32,
    /// The least cycles between requests.
    pub pace: u64,
    /// Every access goes to memory by itself, because something may be waiting for it or changing it.
    pub is_fresh: bool,
}

impl Shape {
    pub fn of(plan: &Plan, unit: usize) -> Self {
        let (kernel, group, word_bytes) =
            (&plan.facts.kernel, &plan.facts.groups[unit], plan.board.memory.word_bytes());
        let words = (group.bytes + word_bytes - group.align.min(word_bytes)).div_ceil(word_bytes);
        let Some(id) = kernel[group.leader().access].scope else {
            return Self { kind: UnitKind::Single, words, bus_bytes: words * word_bytes, pace: 1, is_fresh: false };
        };
        // An unaligned window that moves backwards is fetched whole.
        let step = group.stride.filter(|&stride| words == 1 || stride >= 0).map(i32::unsigned_abs);
        let step = step.filter(|&step| step <= group.bytes.max(word_bytes) && !plan.strategies[id].is_ring);
        let is_fresh = group.is_ordered && (step.is_none_or(|step| step == 0) || can_wait(plan));
        let may_repeat = !group.is_affine || !plan.facts.runs_once(id);
        let kind = match step.filter(|_| !is_fresh) {
            Some(_) if words > group.bytes.div_ceil(word_bytes) => UnitKind::Realigned,
            Some(_) => UnitKind::Stream,
            None if !group.is_store && words == 1 && may_repeat && !is_fresh && !is_always_strict(plan, unit) => {
                UnitKind::Cached
            }
            None => UnitKind::Scattered,
        };
        let bus_bytes = step.filter(|_| !is_fresh).unwrap_or(words * word_bytes);
        Self { kind, words, bus_bytes, pace: plan.sizes.pace[id], is_fresh }
    }
}

/// Whether the kernel can wait for another. If not, a volatile stream that is read early or written late looks no
/// different.
fn can_wait(plan: &Plan) -> bool {
    let kernel = &plan.facts.kernel;
    kernel.all_loops().into_iter().any(|id| kernel.repeats(id).is_none())
        || kernel.insts.values().any(|inst| inst.channel_call().is_some())
}

fn is_always_strict(plan: &Plan, unit: usize) -> bool {
    let request = plan.graph.find(Kind::Request(unit)).map(|request| &plan.graph[request]);
    request.and_then(|request| plan.graph.constant(request.args[1])).is_some_and(|strict| strict.bit(0))
}
