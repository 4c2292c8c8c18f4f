//! What starts a kernel's launches and tells of their ends: one at a time, or several through a loop.

use super::channels::Channels;
use super::registers::KernelControl;
use sluice_ir::*;
use sluice_netlist::Net;
use sluice_netlist::interface::MAX_LAUNCHES;
use std::collections::BTreeMap;

/// What the register map or the ports ask in this cycle.
pub struct Request<'n> {
    pub starts: Expr<'n>,
    /// That the launch may follow others which are running or not yet acknowledged.
    pub queues: Expr<'n>,
    pub acknowledges: Expr<'n>,
    /// Each launch constant, and whether it holds still by itself.
    pub inputs: BTreeMap<Input, (Expr<'n>, bool)>,
    /// Whether the caller can see when it must wait, and so may hold back any number of ends.
    pub has_handshake: bool,
}

pub struct Status<'n> {
    pub is_ready: Expr<'n>,
    pub is_running: Expr<'n>,
    pub is_done: Expr<'n>,
}

/// For a kernel that starts once after each reset, and never ends.
pub fn endless<'n>(net: &'n Net, launch: Expr<'n>) -> KernelControl<'n> {
    let (is_working, is_writing) = (net.wire("is_working", 1), net.wire("is_writing", 1));
    KernelControl { launch, inputs: BTreeMap::new(), is_working, is_writing }
}

pub fn one_at_a_time<'n>(net: &'n Net, request: Request<'n>) -> (KernelControl<'n>, Status<'n>) {
    let (running, done) = (net.state("running", 1, 0), net.state("done", 1, 0));
    let is_ready = if request.has_handshake { !running.q & !done.q } else { !running.q };
    let starts = request.starts & is_ready;
    let (launch, is_working, is_writing) =
        (net.delayed_flag("launch", starts), net.wire("is_working", 1), net.wire("is_writing", 1));
    // Once the kernel is empty, a write that waits at the port may be its last.
    let is_empty = running.q & !launch & !is_working;
    let finishes = is_empty & !is_writing;
    running.latch(starts, finishes);
    done.latch(finishes, starts | request.acknowledges);
    let held = |(input, (value, is_stable))| (input, if is_stable { value } else { net.hold(value, starts) });
    let inputs = request.inputs.into_iter().map(held).collect();
    (
        KernelControl { launch, inputs, is_working, is_writing },
        Status { is_ready, is_running: running.q, is_done: done.q },
    )
}

pub fn overlapped<'n>(
    net: &'n Net,
    request: Request<'n>,
    looped: &LaunchLoop,
    channels: &Channels<'n>,
) -> (KernelControl<'n>, Status<'n>) {
    let launch = net.state("launch", 1, 1);
    launch.set(net.flag(false));
    let control = endless(net, launch.q);
    let (starts, ends) = (&channels.ends[looped.starts], &channels.ends[looped.ends]);
    let fields: Vec<_> = looped.inputs.iter().map(|(input, _)| request.inputs[input].0).collect();
    let word = if fields.is_empty() { net.flag(false) } else { Expr::concat(&fields) };
    if request.has_handshake {
        ends.wants.borrow_mut().push(request.acknowledges);
        let is_ready = starts.offer(request.starts, word);
        return (control, Status { is_ready, is_running: net.flag(false), is_done: ends.has_word });
    }
    let [running, finished] = ["running", "finished"].map(|name| net.state(name, bits_for(MAX_LAUNCHES.into()), 0));
    let (is_running, is_done) = (running.q.any(), finished.q.any());
    let wants = request.starts & (request.queues | !is_running);
    let is_ready = starts.offer(wants, word);
    ends.wants.borrow_mut().push(net.flag(true));
    running.count(wants & is_ready, ends.has_word);
    let (more, fewer) = (ends.has_word, request.acknowledges & is_done);
    let counted = finished.q + more.resize(finished.q.width()) - fewer.resize(finished.q.width());
    finished.set(counted.when(!(wants & !request.queues)));
    (control, Status { is_ready, is_running, is_done })
}
