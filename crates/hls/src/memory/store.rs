//! The store unit. It combines stores to one bus word, and sends consecutive words as bursts.
//!
//! A store is complete once the memory port has taken it: the port keeps order, so any later read sees it.

use super::bursts::{self, Word};
use super::{Interconnect, Parts, Traffic, UnitKind, UnitSpec, varying};
use crate::graph::Request;
use sluice_ir::{Expr, Graph};
use sluice_netlist::{Fifo, Net};

/// A part-filled word is sent after two to this power cycles without a store.
const IDLE_BITS: u32 = 4;
/// The cycles that a request spends in registers before it reaches its queue.
const FRONT_STAGES: u32 = 2;
/// A busy stream saves up this many words while others use the bank, so that the bank seldom turns round.
const BATCH_WORDS: u32 = 512;

/// What one step of a request puts in a word. It waits a cycle in registers.
struct Step<'n> {
    merges: Expr<'n>,
    address: Expr<'n>,
    /// Whether the word is that of the step before, or the one after it.
    is_same: Expr<'n>,
    is_next: Expr<'n>,
    /// Bytes narrower than a word repeat across it.
    bytes: Expr<'n>,
    enables: Expr<'n>,
    /// Whether it ends this word and also starts the next, with these enables.
    spills: Expr<'n>,
    spilled: Expr<'n>,
}

pub(super) fn build<'n>(
    net: &'n Net,
    spec: &UnitSpec<'_, 'n>,
    valid: Expr<'n>,
    request: &Request<Expr<'n>>,
    interconnect: &mut Interconnect<'n>,
) -> Parts<'n> {
    let (requests, front_busy) = classify(net, spec, valid, request);
    let lanes = spec.group.lanes.len();
    let [address, is_same, is_next, strict, place, ref rest @ ..] = requests.fields[..] else {
        unreachable!("`classify` gives these fields")
    };
    let (predicates, data) = rest.split_at(lanes);
    let strict = strict & net.flag(spec.has_reply);

    let widths = [spec.bus.width_bits, spec.bus.word_bytes()];
    let queue =
        |_| Fifo::new(net, "words", &format!("words to write of {}", spec.subject), &widths, words_depth(net, spec));
    let words: Vec<_> = (0..spec.bus.banks).map(queue).collect();
    let reply = spec.has_reply.then(|| spec.queue(net, "replies", "replies", &[], spec.tokens));
    let (has_command_room, draining) = (net.wire("has_command_room", 1), net.state("draining", 1, 0));
    let has_word_room = has_command_room & spec.all_have_room(net, &words, 2);
    let has_reply_room = reply.as_ref().map_or(net.flag(true), |reply| spec.has_room(net, reply, 1));

    // A request takes one step for each word that it touches, but a wide stream ends a word and starts the next in one.
    let (enabled, span) = (net.any(predicates), spec.span(net, place));
    let counter = net.state("beat", span.width(), 0);
    let beat = if spec.shape.words == 1 { span.like(0) } else { counter.q };
    let spills = net.flag(can_spill(spec)) & is_same & span.is(2);
    let steps = requests.valid & has_word_room & has_reply_room & !draining.q;
    let is_last_beat = !enabled | spills | beat.plus(1).equals(span);
    counter.set_if(steps, beat.plus(1).when(!is_last_beat));
    requests.pop(steps & is_last_beat);
    let (bytes, enables) = position(net, spec, predicates, data, place);
    let step = Step {
        merges: net.delayed_flag("merges", steps & enabled),
        address: net.delayed(address + beat.resize(address.width())),
        is_same: net.delayed(is_same & beat.is(0)),
        is_next: net.delayed(is_next | !beat.is(0)),
        bytes: net.delayed(beat.pick(&bytes)),
        enables: net.delayed(beat.pick(&enables)),
        spills: if can_spill(spec) { net.delayed_flag("spills", steps & enabled & spills) } else { net.flag(false) },
        spilled: net.delayed(enables[enables.len() - 1]),
    };

    let idle = net.register("idle_cycles", IDLE_BITS + 1);
    idle.set_if(step.merges | !idle.q.sign(), idle.q.plus(1).when(!step.merges));
    let wants_flush = idle.q.sign() | draining.q | net.flag(spec.is_single() || spec.shape.is_fresh);
    let (word, contents, held) = combine(net, &step, wants_flush & has_word_room);
    let bursts = bursts::gather(net, spec, &word, wants_flush & !held, has_command_room);
    let in_use: Vec<_> = words.iter().map(|words| words.busy).chain([step.merges, held]).collect();
    let is_drained = draining.q & !net.any(&in_use) & has_reply_room;
    draining.latch(steps & is_last_beat & strict, is_drained);
    reply.iter().for_each(|reply| reply.push(steps & is_last_beat & !strict | is_drained, &[]));
    let (bank, _) = bursts::locate(spec.bus, word.address);
    for ((commands, words), index) in bursts.commands.into_iter().zip(words).zip(0..) {
        words.push(word.valid & bank.is(index.into()), &contents);
        interconnect.add_writer(index, commands, words);
    }

    let busy = [front_busy, requests.busy, net.any(&in_use), bursts.busy, draining.q]
        .into_iter()
        .chain(reply.as_ref().map(|reply| reply.busy))
        .collect();
    Parts {
        has_room: spec.has_room(net, &requests, spec.reserved + FRONT_STAGES),
        reply,
        busy,
        traffic: Traffic {
            word: word.valid,
            opens_burst: bursts.opens,
            awaits_memory: draining.q,
            is_splitting: net.flag(spec.shape.words > 1),
        },
    }
}

/// Whether an access is about a word wide and starts where the one before ended, inside a word.
fn can_spill(spec: &UnitSpec) -> bool {
    spec.shape.kind == UnitKind::Realigned
        && spec.group.bytes.next_power_of_two() == spec.bus.word_bytes()
        && spec.group.lanes.iter().map(|lane| lane.bytes).sum::<u32>() * 2 > spec.bus.word_bytes()
}

/// Collects steps in a word until one goes elsewhere or there is a `flush`. Gives the word that leaves, its data and
/// enables, and whether a word is held.
fn combine<'n>(net: &'n Net, step: &Step<'n>, flush: Expr<'n>) -> (Word<'n>, [Expr<'n>; 2], Expr<'n>) {
    let (held, mask) = (net.state("holds_word", 1, 0), net.register("byte_enables", step.enables.width()));
    // A word that has been flushed is not held, but the step before was still in it.
    let starts_word = step.merges & !(held.q & step.is_same) | step.spills;
    let emits = step.spills | held.q & (starts_word | !step.merges & flush);
    held.latch(step.merges, emits);
    let kept = step.spills.select(step.spilled, step.enables);
    mask.set_if(step.merges, kept | mask.q.when(!starts_word));
    let last_bytes = step.enables.when(step.spills);
    let lane = |byte: u32| {
        let new = step.bytes.slice(byte * 8 % step.bytes.width(), 8);
        last_bytes.bit(byte).select(new, net.hold(new, step.merges & kept.bit(byte)))
    };
    let data = Expr::concat(&(0..mask.q.width()).map(lane).collect::<Vec<_>>());
    let address = net.hold(step.address + step.spills.resize(step.address.width()), starts_word);
    let follows = net.hold(step.is_next | step.spills, starts_word);
    let is_new = step.spills & !held.q;
    (Word { valid: emits, address, follows: follows & !is_new }, [data, mask.q.when(!is_new) | last_bytes], held.q)
}

fn words_depth(net: &Net, spec: &UnitSpec) -> u32 {
    let bytes = spec.group.stride.map_or(spec.group.bytes, |_| spec.shape.bus_bytes.min(spec.group.bytes));
    let is_busy = u64::from(bytes) * 3 > u64::from(spec.bus.word_bytes()).saturating_mul(spec.shape.pace);
    match spec.shape.kind {
        UnitKind::Single => spec.shape.words,
        _ if is_busy && !spec.shape.is_fresh => BATCH_WORDS.min(4 * spec.bus.latency).max(2 * spec.bus.max_burst),
        _ => super::free_depth(net),
    }
}

/// Compares each request with the one before. Gives the queue of: its first word, whether that is the last word stored
/// to, whether it is the one after, whether it is strict, its place in the word, its predicates and its data.
fn classify<'n>(
    net: &'n Net,
    spec: &UnitSpec<'_, 'n>,
    valid: Expr<'n>,
    request: &Request<Expr<'n>>,
) -> (Fifo<'n>, Expr<'n>) {
    let arrived = net.delayed_flag("arrived", valid);
    let word = net.delayed(spec.word(*request.offset));
    let operands = [*request.strict, spec.place(*request.offset)];
    let operands: Vec<_> =
        operands.iter().chain(request.predicates).chain(request.data).map(|&operand| net.delayed(operand)).collect();
    let stores = arrived & net.any(&operands[2..][..request.predicates.len()]);
    let (last, has_last) = (net.register("last_word", word.width()), net.state("has_last_word", 1, 0));
    last.set_if(stores, word + spec.span(net, operands[1]).plus(-1).resize(word.width()));
    has_last.latch(stores, spec.launch);
    let (behind, combines) = (last.q - word, has_last.q & net.flag(!spec.is_single() && !spec.shape.is_fresh));
    let fields = [spec.address(word), combines & behind.is(0), combines & behind.all()].into_iter().chain(operands);
    let fields: Vec<_> = fields.map(|field| net.delayed(field)).collect();
    let requests = spec.queue(net, "requests", "requests", &fields, spec.reserved + FRONT_STAGES + 4);
    let compared = net.delayed_flag("compared", arrived);
    requests.push(compared, &varying(&fields));
    (requests, arrived | compared)
}

/// The bytes for each word of an access, and their enables.
fn position<'n>(
    net: &'n Net,
    spec: &UnitSpec<'_, 'n>,
    predicates: &[Expr<'n>],
    data: &[Expr<'n>],
    place: Expr<'n>,
) -> (Vec<Expr<'n>>, Vec<Expr<'n>>) {
    let (group, word_bytes, words) = (spec.group, spec.bus.word_bytes(), spec.shape.words);
    let period = group.bytes.next_power_of_two();
    let (mut bytes, mut enables) = (vec![None; period as usize], vec![net.flag(false); (words * word_bytes) as usize]);
    for ((lane, &predicate), data) in group.lanes.iter().zip(predicates).zip(data) {
        for byte in 0..lane.bytes {
            let (at, new) = (lane.offset as usize + byte as usize, data.slice(byte * 8, 8));
            bytes[at] = Some(bytes[at].map_or(new, |earlier| predicate.select(new, earlier)));
            enables[at] = enables[at] | predicate;
        }
    }
    // A byte that is never stored copies one that the rotation would put there, which then needs no multiplexer.
    let filler = |at: usize| {
        (0..period as usize).step_by(group.align as usize).find_map(|step| bytes[(at + step) % period as usize])
    };
    let bytes: Vec<_> = (0..period as usize).map(|at| filler(at).unwrap_or(net.constant(0u8, 8))).collect();
    let (mut bytes, mut enables) = (bytes, Expr::concat(&enables));
    for bit in 0..place.width() {
        let (moves, distance) = (place.bit(bit), group.align << bit);
        enables = moves.select(enables.shift_up(distance), enables);
        let from = |at: u32| bytes[((at + period - distance % period) % period) as usize];
        bytes = (0..period).map(|at| moves.select(from(at), bytes[at as usize])).collect();
    }
    let choices =
        |all: Expr<'n>, width: u32| (0..words).map(|word| all.slice(word * width % all.width(), width)).collect();
    (choices(Expr::concat(&bytes), period.min(word_bytes) * 8), choices(enables, word_bytes))
}
