//! Judges a standstill on any engine, and puts it into words.

use sluice_ir::*;
use std::collections::BTreeSet;

/// What the host has done with a kernel.
#[derive(Clone, Copy)]
pub enum KernelState<'a> {
    Running(&'a Launch),
    /// Enqueued, but it cannot start before one of the running kernels ends.
    HeldBack,
    /// Its last launch failed, or was cancelled with another.
    Failed,
    /// It may yet be launched. Autorun kernels are given as this too.
    Idle,
}

pub enum Verdict {
    /// A launch can never end.
    Deadlock(Diagnostic),
    /// A warning: a launch waits for something that the host or a file may still supply.
    Waiting(Diagnostic),
    /// A busy kernel may free the others.
    Busy,
}

/// `states` has an entry for each of the program's kernels.
pub fn judge(program: &Program, standstill: &Standstill, states: &[KernelState]) -> Verdict {
    let scene = Scene { program, standstill, states };
    let running = (0..states.len()).filter(|&kernel| matches!(states[kernel], KernelState::Running(_)));
    let chains: Vec<Vec<&Wait>> = running.map(|kernel| scene.chain(kernel)).filter(|chain| !chain.is_empty()).collect();
    let has = |chain: &[&Wait], wanted: &dyn Fn(Partner) -> bool| {
        chain.iter().any(|wait| scene.partners(wait).into_iter().any(wanted))
    };
    let is_busy = |partner| matches!(partner, Partner::Busy);
    let is_hope = |partner| matches!(partner, Partner::Busy | Partner::Unlaunched(_) | Partner::Outside(_));
    if let Some(chain) = chains.iter().find(|chain| !has(chain, &is_hope)) {
        let message = format!("deadlock: kernel `{}` can never finish", scene.name(chain[0].kernel));
        return Verdict::Deadlock(
            scene.explain(Diagnostic::error("deadlock", chain[0].pos, message, scene.cure(chain)), chain),
        );
    }
    let Some(chain) = chains.iter().find(|chain| !has(chain, &is_busy)) else { return Verdict::Busy };
    let message = format!("kernel `{}` is waiting, and will go on if its partner comes", scene.name(chain[0].kernel));
    let fix = "launch all kernels that share channels, each on its own queue, before waiting for one; \
               check that as much is written as is read";
    Verdict::Waiting(scene.explain(Diagnostic::warning("waiting", chain[0].pos, message, fix), chain))
}

/// Who could end a wait.
#[derive(Clone, Copy)]
enum Partner {
    Busy,
    Waiting(usize),
    HeldBack(usize),
    Failed(usize),
    Unlaunched(usize),
    /// A file or the host, at the far end of this channel.
    Outside(ChannelId),
}

struct Scene<'a> {
    program: &'a Program,
    standstill: &'a Standstill,
    states: &'a [KernelState<'a>],
}

/// Long arrays of kernels are cut short at this many waits.
const MAX_NOTES: usize = 24;

impl<'a> Scene<'a> {
    fn name(&self, kernel: usize) -> String {
        self.program.kernels[kernel].signature.display_name()
    }

    fn waits_of(&self, kernel: usize) -> impl Iterator<Item = &'a Wait> + use<'a> {
        self.standstill.waits.iter().filter(move |wait| wait.kernel == kernel)
    }

    fn partners(&self, wait: &Wait) -> Vec<Partner> {
        if let WaitCause::Full(id) | WaitCause::Empty(id) = wait.cause
            && (self.program.channels[id].io.is_some() || self.program.channels[id].is_host_pipe)
        {
            return vec![Partner::Outside(id)];
        }
        let kernels = self.program.kernels.iter().enumerate();
        let others = kernels.filter(|&(at, kernel)| {
            (at != wait.kernel || wait.cause != WaitCause::Spin) && !releases(kernel, wait.cause).is_empty()
        });
        let classify = |(at, kernel): (usize, &Kernel)| match self.states[at] {
            _ if self.waits_of(at).next().is_some() => Partner::Waiting(at),
            KernelState::HeldBack => Partner::HeldBack(at),
            KernelState::Failed => Partner::Failed(at),
            KernelState::Idle if kernel.signature.compute_id.is_none() => Partner::Unlaunched(at),
            _ => Partner::Busy,
        };
        others.map(classify).collect()
    }

    /// The waits of a kernel, of those that it waits for, and so on.
    fn chain(&self, kernel: usize) -> Vec<&'a Wait> {
        let (mut chain, mut seen): (Vec<_>, _) = (self.waits_of(kernel).collect(), BTreeSet::from([kernel]));
        let mut next = 0;
        while let Some(&wait) = chain.get(next) {
            for partner in self.partners(wait) {
                if let Partner::Waiting(other) = partner
                    && seen.insert(other)
                {
                    chain.extend(self.waits_of(other));
                }
            }
            next += 1;
        }
        chain
    }

    fn explain(&self, diagnostic: Diagnostic, chain: &[&Wait]) -> Diagnostic {
        // The ends of a chain say most: who is stuck, and what on.
        let is_shown = |&(at, _): &(usize, _)| at < MAX_NOTES / 2 || at + MAX_NOTES / 2 >= chain.len();
        let shown = chain.iter().enumerate().filter(is_shown);
        shown.fold(diagnostic, |diagnostic, (_, wait)| diagnostic.with_note(wait.pos, self.describe(wait)))
    }

    fn describe(&self, wait: &Wait) -> String {
        let channel = |verb: &str, state: &str, id: ChannelId| {
            let Channel { name, depth, .. } = &self.program.channels[id];
            format!("waits to {verb} {state} channel `{name}` ({} of {depth})", self.standstill.fills[id])
        };
        let (what, role) = match wait.cause {
            WaitCause::Full(id) => (channel("write to", "full", id), "read"),
            WaitCause::Empty(id) => (channel("read from", "empty", id), "written"),
            WaitCause::Spin => ("spins on memory".to_owned(), "changed"),
        };
        let partner = |partner| match partner {
            Partner::Busy => None,
            Partner::Waiting(other) => Some(format!("`{}`", self.name(other))),
            Partner::HeldBack(other) => {
                Some(format!("`{}`, which is queued behind a waiting kernel", self.name(other)))
            }
            Partner::Failed(other) => Some(format!("`{}`, whose launch has failed", self.name(other))),
            Partner::Unlaunched(other) => Some(format!("`{}`, which is not running", self.name(other))),
            Partner::Outside(id) => Some(
                self.program.channels[id].io.as_ref().map_or("the host".into(), |file| format!("the file `{file}`")),
            ),
        };
        let partners: Vec<_> = self.partners(wait).into_iter().filter_map(partner).collect();
        let by = if partners.is_empty() { "no running code".into() } else { partners.join(" or ") };
        format!("`{}` {what}, {role} by {by}", self.name(wait.kernel))
    }

    fn cure(&self, chain: &[&Wait]) -> String {
        let partners = chain.iter().flat_map(|wait| self.partners(wait));
        let held = partners.filter_map(|partner| if let Partner::HeldBack(at) = partner { Some(at) } else { None });
        if let Some(held) = held.min() {
            return format!(
                "launch `{}` on a queue of its own, waiting for no event of these kernels",
                self.name(held)
            );
        }
        if chain.iter().flat_map(|wait| self.partners(wait)).any(|partner| matches!(partner, Partner::Failed(_))) {
            return "mend the earlier error".into();
        }
        let full =
            chain.iter().filter_map(|wait| if let WaitCause::Full(id) = wait.cause { Some((wait, id)) } else { None });
        let mut depths: Vec<_> = full.map(|(wait, id)| (self.needed_depth(wait, id, chain), id)).collect();
        depths.sort_by_key(|&(depth, _)| depth.is_none());
        match depths.first().map(|&(depth, id)| (depth, &self.program.channels[id])) {
            Some((Some(depth), channel)) => {
                format!(
                    "give `{}` depth({depth}), or read the channels in the order in which they are written",
                    channel.name
                )
            }
            Some((None, channel)) => format!(
                "give `{}` room for all that is written before its reader starts, which is at least depth({})",
                channel.name,
                channel.depth + 1
            ),
            None if chain.iter().all(|wait| wait.cause == WaitCause::Spin) => {
                "work-items and groups run in order, so wait only for earlier ones; or split the kernel here".into()
            }
            None => "no depth cures this: one of these kernels must write before it reads".into(),
        }
    }

    /// How much a writer puts into a full channel before it reaches the call that another kernel is waiting for.
    fn needed_depth(&self, wait: &Wait, id: ChannelId, chain: &[&Wait]) -> Option<u64> {
        let kernel = &self.program.kernels[wait.kernel];
        let no_arguments = Launch { arguments: Vec::new(), range: NdRange::TASK };
        let launch = if let KernelState::Running(launch) = self.states[wait.kernel] { launch } else { &no_arguments };
        let (iterations, order) = (launch.iterations(kernel), kernel.walk(None));
        let others = chain.iter().filter(|other| other.kernel != wait.kernel);
        let awaited: Vec<Value> = others.flat_map(|other| releases(kernel, other.cause)).collect();
        let writes = releases(kernel, WaitCause::Empty(id));
        let stopped = order.iter().position(|value| writes.contains(value) && kernel[*value].pos == wait.pos)?;
        let release = stopped + order[stopped..].iter().position(|value| awaited.contains(value))?;
        let count = |&write: &Value| {
            let mut loops = kernel.enclosing(kernel[write].scope).filter(|&id| !kernel.is_inside(order[release], id));
            loops.try_fold(1u64, |count, id| count.checked_mul(iterations[id]?))
        };
        let total: Option<u64> = order[..release].iter().filter(|value| writes.contains(value)).map(count).sum();
        total.filter(|&total| total > self.program.channels[id].depth.into())
    }
}

/// The instructions of a kernel that can end such a wait.
fn releases(kernel: &Kernel, cause: WaitCause) -> Vec<Value> {
    let ends_it = |inst: &Inst| match (cause, &inst.op) {
        (WaitCause::Full(id), Op::Receive(call)) | (WaitCause::Empty(id), Op::Send(call)) => call.channel == id,
        (WaitCause::Spin, Op::Store(access)) => access.ordered && kernel.memories[access.memory].is_global(),
        _ => false,
    };
    kernel.insts.iter().filter(|(_, inst)| ends_it(inst)).map(|(value, _)| value).collect()
}
