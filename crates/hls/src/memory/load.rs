//! The load unit. It fetches only the words that the request before did not, in bursts, with many under way.
//!
//! Requests wait in `pending` while their words are fetched. The last words fetched form a window, from which each
//! reply is cut. Room for a word is reserved before it is asked for.

use super::bursts::{self, Words};
use super::{FRONT_STAGES, Interconnect, Parts, UnitSpec};
use crate::graph::Request;
use sluice_ir::{Expr, Graph, bits_for};
use sluice_netlist::{Fifo, Net};

pub(super) fn build<'n>(
    net: &'n Net,
    spec: &UnitSpec<'_, 'n>,
    valid: Expr<'n>,
    request: &Request<Expr<'n>>,
    interconnect: &mut Interconnect<'n>,
) -> Parts<'n> {
    let words = spec.words();
    let (requests, front_busy) = classify(net, spec, valid, request);
    let [first, count, follow, ref position @ ..] = requests.fields[..] else {
        unreachable!("`classify` gives these fields")
    };

    let pending_fields = [&[count], position].concat();
    let pending = spec.queue(net, "pending", "requests waiting for data", &pending_fields, spec.tokens);
    let depth = data_depth(spec);
    let data = Fifo::new(net, "fetched", &format!("fetched words of {}", spec.subject), &[spec.bus.width_bits], depth);
    let (reserved, has_data_room) = (net.state("reserved", bits_for(depth.into()), 0), net.wire("has_data_room", 1));
    let has_command_room = net.wire("has_command_room", 1);
    let accepts = requests.valid & spec.has_room(net, &pending, 1) & has_command_room & has_data_room;
    requests.pop(accepts);
    pending.push(accepts, &pending_fields);
    // With nothing more to add, a burst is worth less than the latency of waiting.
    let is_idle = !requests.valid & !front_busy;
    let fetch = Words { valid: accepts & count.any(), first, count, follow };
    let bursts = bursts::gather(net, spec, &fetch, words, net.delayed_flag("idle", is_idle), has_command_room);
    interconnect.add_reader(bursts.commands, data.clone(), depth);

    let (reply, takes_word, replying) = answer(net, spec, &pending, &data);
    let width = reserved.q.width();
    reserved
        .set(reserved.q + (count.resize(width).when(accepts) - net.delayed_flag("freed", takes_word).resize(width)));
    let has_spare = || net.delayed_flag("data_room", reserved.q.below(reserved.q.like((depth + 1 - 2 * words).into())));
    net.drive(has_data_room, if spec.is_single { net.flag(true) } else { has_spare() });
    let has_room = spec.has_room(net, &requests, spec.reserved + FRONT_STAGES);
    Parts { has_room, busy: vec![front_busy, requests.busy, pending.busy, replying, reply.busy], reply: Some(reply) }
}

/// Enough words to cover the memory's latency at the expected stride.
fn data_depth(spec: &UnitSpec) -> u32 {
    let (words, word_bytes) = (spec.words(), spec.bus.word_bytes());
    let bytes_per_token = spec.group.stride.map_or(u32::MAX, i32::unsigned_abs).min(words * word_bytes);
    // An unaligned window that moves backwards is fetched whole.
    let bytes_per_token = if words > 1 && spec.group.stride < Some(0) { words * word_bytes } else { bytes_per_token };
    let needed = (spec.tokens * bytes_per_token).div_ceil(word_bytes).min(2 * spec.bus.latency + 32) + 2 * words + 2;
    if spec.is_single { words } else { needed.max(16).next_power_of_two() }
}

/// Compares each request with the one before. Gives the queue of: the first word to fetch, how many, whether they follow
/// the last fetched, and then where in the window the data will be.
fn classify<'n>(
    net: &'n Net,
    spec: &UnitSpec<'_, 'n>,
    valid: Expr<'n>,
    request: &Request<Expr<'n>>,
) -> (Fifo<'n>, Expr<'n>) {
    let (arrived, compared) = (net.delayed_flag("arrived", valid), net.state("compared", 1, 0));
    compared.set(arrived);
    let (enabled, strict) = (net.delayed(net.any(request.predicates)), net.delayed(*request.strict));
    let (word, place) =
        (net.delayed(spec.word(*request.offset)), spec.place(*request.offset).map(|place| net.delayed(place)));
    let (span, reads) = (spec.span(net, place), arrived & enabled);
    let (last, has_window) = (net.register("last_word", word.width()), net.state("has_window", 1, 0));
    last.set_if(reads, if spec.words() == 1 { word } else { word + span.plus(-1).resize(word.width()) });
    has_window.latch(reads, spec.launch | arrived & strict);

    // The words from this request's first to the last one fetched, less one: all ones if it follows on.
    let behind = last.q - word;
    let (low, high) = (behind.slice(0, span.width()), behind.above(span.width()));
    let is_usable = has_window.q & !strict & net.flag(!spec.is_single);
    let (overlaps, follows) = (net.delayed(is_usable & high.is(0)), net.delayed(is_usable & behind.all()));
    let (low, span, word) = (net.delayed(low), net.delayed(span), net.delayed(word));
    let reuses = overlaps & low.below(span);
    let kept = low.plus(1).when(reuses);
    let first = if spec.words() == 1 { word } else { word + kept.resize(word.width()) };
    let mut fields = vec![first, (span - kept).when(net.delayed(enabled)), follows | reuses];
    fields.extend(place.map(|place| net.delayed(place)));
    fields.extend(span.as_constant().is_none().then(|| span.is(spec.words().into())));
    let requests = spec.queue(net, "requests", "requests", &fields, spec.reserved + FRONT_STAGES + 4);
    requests.push(compared.q, &fields);
    (requests, arrived | compared.q)
}

/// Moves fetched words into the window and cuts replies from it. Gives the replies, when a word is taken, and whether a
/// reply is on its way.
fn answer<'n>(
    net: &'n Net,
    spec: &UnitSpec<'_, 'n>,
    pending: &Fifo<'n>,
    data: &Fifo<'n>,
) -> (Fifo<'n>, Expr<'n>, Expr<'n>) {
    let (count, words, bits) = (pending.fields[0], spec.words(), spec.group.bytes * 8);
    let cut = net.wire("reply", bits);
    let reply = spec.queue(net, "replies", "replies", &[cut], 8);
    let (taken, needs_word) = (net.state("taken", count.width(), 0), count.any());
    let steps = pending.valid & spec.has_room(net, &reply, 2) & (data.valid | !needs_word);
    let is_complete = if words == 1 { net.flag(true) } else { !needs_word | taken.q.plus(1).equals(count) };
    let takes_word = steps & needs_word;
    taken.set_if(steps, taken.q.plus(1).when(!is_complete));
    pending.pop(steps & is_complete);
    data.pop(takes_word);

    let mut window: Vec<Expr> = std::iter::successors(Some(data.fields[0]), |&newer| Some(net.hold(newer, takes_word)))
        .skip(1)
        .take(words as usize)
        .collect();
    window.reverse();
    let mut bytes = Expr::concat(&window);
    if let Some(&is_long) = pending.fields.get(2) {
        // An access that touches one word fewer starts in the window's second.
        bytes = net.delayed(is_long).select(bytes, bytes.shift_down(spec.bus.width_bits));
    }
    if let Some(place) = pending.fields.get(1).map(|&place| net.delayed(place)) {
        // The longest shift comes first, after which fewer bits matter.
        for bit in (0..place.width()).rev() {
            let distance = (spec.group.align * 8) << bit;
            let width = (bits + distance - spec.group.align * 8).min(bytes.width());
            bytes = place.bit(bit).select(bytes.shift_down(distance).resize(width), bytes.resize(width));
        }
    }
    let replying = net.delayed_flag("replying", steps & is_complete);
    net.drive(cut, bytes.resize(bits));
    reply.push(replying, &[cut]);
    (reply, takes_word, replying)
}
