//! The store unit. It combines stores to one bus word, and sends consecutive words as bursts.
//!
//! A store is complete once the memory port has taken it: the port keeps order, so any later read sees it.

use super::bursts::{self, Words};
use super::{FRONT_STAGES, Interconnect, Parts, UnitSpec};
use crate::graph::Request;
use sluice_ir::{Expr, Graph};
use sluice_netlist::{Fifo, Net};

/// A part-filled word is sent after two to this power cycles without a store.
const IDLE_BITS: u32 = 4;

pub(super) fn build<'n>(
    net: &'n Net,
    spec: &UnitSpec<'_, 'n>,
    valid: Expr<'n>,
    request: &Request<Expr<'n>>,
    interconnect: &mut Interconnect<'n>,
) -> Parts<'n> {
    let (requests, front_busy) = classify(net, spec, valid, request);
    let lanes = spec.group.lanes.len();
    let [word, is_same, is_next, strict, ref rest @ ..] = requests.fields[..] else {
        unreachable!("`classify` gives these fields")
    };
    let (predicates, data, place) = (&rest[..lanes], &rest[lanes..2 * lanes], rest.get(2 * lanes).copied());
    let strict = strict & net.flag(spec.has_reply);

    let (word_bytes, depth) = (spec.bus.word_bytes(), if spec.is_single { spec.words() } else { words_depth(spec) });
    let words = Fifo::new(
        net,
        "words",
        &format!("words to write of {}", spec.subject),
        &[spec.bus.width_bits, word_bytes],
        depth,
    );
    let reply = spec.has_reply.then(|| spec.queue(net, "replies", "replies", &[], spec.tokens));
    let (has_command_room, draining) = (net.wire("has_command_room", 1), net.state("draining", 1, 0));
    let has_word_room = has_command_room & spec.has_room(net, &words, 2);
    let has_reply_room = reply.as_ref().map_or(net.flag(true), |reply| spec.has_room(net, reply, 1));

    // A request takes one step for each word that it touches.
    let (enabled, span) = (net.any(predicates), spec.span(net, place));
    let counter = net.state("beat", span.width(), 0);
    let beat = if spec.words() == 1 { span.like(0) } else { counter.q };
    let steps = requests.valid & has_word_room & has_reply_room & !draining.q;
    let is_last_beat = !enabled | beat.plus(1).equals(span);
    counter.set_if(steps, beat.plus(1).when(!is_last_beat));
    requests.pop(steps & is_last_beat);
    let (bytes, enables) = position(net, spec, predicates, data, place, beat);

    // The step's word waits a cycle in registers; `has_word_room` allows for it.
    let (merges, is_first_beat) = (net.delayed_flag("merges", steps & enabled), beat.is(0));
    let (bytes, enables) = (net.delayed(bytes), net.delayed(enables));
    let (word, is_same, is_next) = (
        net.delayed(word + beat.resize(word.width())),
        net.delayed(is_same & is_first_beat),
        net.delayed(is_next | !is_first_beat),
    );
    let (held, idle) = (net.state("holds_word", 1, 0), net.register("idle_cycles", IDLE_BITS + 1));
    idle.set_if(merges | !idle.q.sign(), idle.q.plus(1).when(!merges));
    let wants_flush = idle.q.sign() | draining.q | net.flag(spec.is_single);
    let starts_word = merges & !(held.q & is_same);
    let emits = held.q & (starts_word | !merges & wants_flush & has_word_room);
    held.latch(merges, emits);
    let mask = net.register("byte_enables", word_bytes);
    mask.set_if(merges, enables | mask.q.when(!starts_word));
    let lane = |byte: u32| net.hold(bytes.slice(byte * 8 % bytes.width(), 8), merges & enables.bit(byte));
    words.push(emits, &[Expr::concat(&(0..word_bytes).map(lane).collect::<Vec<_>>()), mask.q]);

    let written = Words {
        valid: emits,
        first: net.hold(word, starts_word),
        count: net.flag(true),
        follow: net.hold(is_next, starts_word),
    };
    let bursts = bursts::gather(net, spec, &written, 1, wants_flush & !held.q, has_command_room);
    let is_empty = !(merges | held.q | words.busy);
    let is_drained = draining.q & is_empty & has_reply_room;
    draining.latch(steps & is_last_beat & strict, is_drained);
    reply.iter().for_each(|reply| reply.push(steps & is_last_beat & !strict | is_drained, &[]));
    interconnect.add_writer(bursts.commands, words);

    let busy = [front_busy, requests.busy, !is_empty, bursts.busy, draining.q]
        .into_iter()
        .chain(reply.as_ref().map(|reply| reply.busy))
        .collect();
    Parts { has_room: spec.has_room(net, &requests, spec.reserved + FRONT_STAGES), reply, busy }
}

/// One burst being gathered and one being sent; a slow stream's bursts are short.
fn words_depth(spec: &UnitSpec) -> u32 {
    let is_slow = spec.group.stride.is_some_and(|stride| stride.unsigned_abs() * 4 <= spec.bus.word_bytes());
    if is_slow { 16 } else { (2 * spec.bus.max_burst).max(16) }
}

/// Compares each request with the one before. Gives the queue of: its first word, whether that is the last word stored
/// to, whether it is the one after, whether it is strict, its predicates, its data, and its place in the word.
fn classify<'n>(
    net: &'n Net,
    spec: &UnitSpec<'_, 'n>,
    valid: Expr<'n>,
    request: &Request<Expr<'n>>,
) -> (Fifo<'n>, Expr<'n>) {
    let arrived = net.delayed_flag("arrived", valid);
    let (word, place) =
        (net.delayed(spec.word(*request.offset)), spec.place(*request.offset).map(|place| net.delayed(place)));
    let operands: Vec<_> = [request.strict]
        .into_iter()
        .chain(request.predicates)
        .chain(request.data)
        .map(|&operand| net.delayed(operand))
        .collect();
    let last = net.state("last_word", word.width(), 0);
    let end = if spec.words() == 1 { word } else { word + spec.span(net, place).plus(-1).resize(word.width()) };
    last.set_if(arrived & net.any(&operands[1..=request.predicates.len()]), end);
    let behind = last.q - word;
    let fields: Vec<_> = [word, behind.is(0), behind.all()]
        .into_iter()
        .chain(operands)
        .chain(place)
        .map(|field| net.delayed(field))
        .collect();
    let (requests, compared) = (
        spec.queue(net, "requests", "requests", &fields, spec.reserved + FRONT_STAGES + 4),
        net.delayed_flag("compared", arrived),
    );
    requests.push(compared, &fields);
    (requests, arrived | compared)
}

/// The bytes for one word of an access and the enables of its bytes. Bytes narrower than a word repeat across it.
fn position<'n>(
    net: &'n Net,
    spec: &UnitSpec<'_, 'n>,
    predicates: &[Expr<'n>],
    data: &[Expr<'n>],
    place: Option<Expr<'n>>,
    beat: Expr<'n>,
) -> (Expr<'n>, Expr<'n>) {
    let (group, word_bytes) = (spec.group, spec.bus.word_bytes());
    let period = group.bytes.next_power_of_two();
    let (mut bytes, mut enables) =
        (vec![net.constant(0u8, 8); period as usize], vec![net.flag(false); (spec.words() * word_bytes) as usize]);
    for ((lane, &predicate), data) in group.lanes.iter().zip(predicates).zip(data) {
        for byte in 0..lane.bytes {
            let at = lane.offset as usize + byte as usize;
            (bytes[at], enables[at]) = (data.slice(byte * 8, 8), predicate);
        }
    }
    let (mut bytes, mut enables) = (Expr::concat(&bytes), Expr::concat(&enables));
    for (bit, moves) in place.iter().flat_map(|place| (0..place.width()).map(|bit| (bit, place.bit(bit)))) {
        let distance = group.align << bit;
        enables = moves.select(enables.shift_up(distance), enables);
        if distance < period {
            let kept = (period - distance) * 8;
            bytes = moves.select(Expr::concat(&[bytes.above(kept), bytes.slice(0, kept)]), bytes);
        }
    }
    let choices = |all: Expr<'n>, width: u32| {
        (0..spec.words()).map(|word| all.slice(word * width % all.width(), width)).collect::<Vec<_>>()
    };
    (beat.pick(&choices(bytes, period.min(word_bytes) * 8)), beat.pick(&choices(enables, word_bytes)))
}
