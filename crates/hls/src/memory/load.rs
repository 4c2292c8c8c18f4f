//! The load unit. It fetches only the words that it does not have, in bursts, with many under way.
//!
//! Requests wait in `pending` while their words are fetched. Each reply is cut from a window of the last words fetched,
//! or from a line of the cache.

use super::bursts::Word;
use super::fetch::{self, Fetcher};
use super::{Interconnect, Parts, Traffic, UnitKind, UnitSpec, cache, varying};
use crate::graph::Request;
use sluice_ir::{Expr, Graph};
use sluice_netlist::{Fifo, Net};

/// What a request needs from memory, and where its data will then be.
#[derive(Clone, Copy)]
struct Need<'n> {
    /// The words to fetch. They start at `first`, or else they `follow` the last one fetched.
    count: Expr<'n>,
    first: Expr<'n>,
    follow: Expr<'n>,
    place: Expr<'n>,
    /// Whether it touches the most words that a request can.
    is_long: Expr<'n>,
    line: Expr<'n>,
}

impl<'n> Need<'n> {
    fn fields(self) -> [Expr<'n>; 6] {
        [self.count, self.place, self.is_long, self.line, self.first, self.follow]
    }

    fn from_fields(fields: &[Expr<'n>]) -> Self {
        let [count, place, is_long, line, first, follow] = fields[..] else { unreachable!("it holds needs") };
        Self { count, first, follow, place, is_long, line }
    }
}

/// The request that is answered next.
struct Oldest<'n> {
    valid: Expr<'n>,
    need: Need<'n>,
    /// A wire.
    pop: Expr<'n>,
}

impl<'n> Oldest<'n> {
    /// The head of a deep LUT RAM comes too late in the cycle to enable whole words, so it passes through a register.
    fn of(net: &'n Net, spec: &UnitSpec<'_, 'n>, pending: &Fifo<'n>) -> Self {
        let pop = net.wire("answers", 1);
        if spec.is_single() || spec.tokens <= super::free_depth(net) {
            pending.pop(pop);
            return Self { valid: pending.valid, need: Need::from_fields(&pending.fields), pop };
        }
        let valid = net.state("has_oldest", 1, 0);
        let is_free = !valid.q | pop;
        valid.set_if(is_free, pending.valid);
        pending.pop(pending.valid & is_free);
        let fields: Vec<_> = pending.fields.iter().map(|&field| net.hold(field, is_free)).collect();
        Self { valid: valid.q, need: Need::from_fields(&fields), pop }
    }
}

pub(super) fn build<'n>(
    net: &'n Net,
    spec: &UnitSpec<'_, 'n>,
    valid: Expr<'n>,
    request: &Request<Expr<'n>>,
    interconnect: &mut Interconnect<'n>,
) -> Parts<'n> {
    let (need, stages) = classify(net, spec, valid, request);
    let (front_busy, reserved) = (net.any(&stages), spec.reserved + stages.len() as u32);
    let requests = spec.queue(net, "requests", "requests", &need.fields(), reserved + 4);
    requests.push(stages[stages.len() - 1], &varying(&need.fields()));

    let need = Need::from_fields(&requests.fields);
    let waiting = Need { first: net.flag(false), follow: net.flag(false), ..need };
    let pending = spec.queue(net, "pending", "requests waiting for data", &waiting.fields(), spec.tokens);
    let has_fetch_room = net.wire("has_fetch_room", 1);
    let steps = requests.valid & spec.has_room(net, &pending, 1) & has_fetch_room;
    let (is_first, is_last) = beats(net, spec, need.count, steps);
    requests.pop(steps & is_last);
    pending.push(steps & is_last, &varying(&waiting.fields()));

    let (asks, address) = (steps & need.count.any(), net.register("word", need.first.width()));
    let follows = match spec.shape.kind {
        UnitKind::Cached => need.first.equals(address.q.plus(1)),
        _ => need.follow | !is_first,
    };
    address
        .set_if(asks, if spec.shape.words == 1 { need.first } else { follows.select(address.q.plus(1), need.first) });
    let word = Word { valid: net.delayed_flag("asks", asks), address: address.q, follows: net.delayed(follows) };
    // With nothing more to add, a burst is worth less than the latency of waiting.
    let fetcher = fetch::build(net, spec, &word, net.delayed_flag("idle", !requests.valid & !front_busy), interconnect);
    net.drive(has_fetch_room, fetcher.has_room);

    let oldest = Oldest::of(net, spec, &pending);
    let (reply, replying, is_splitting) = answer(net, spec, &oldest, &fetcher);
    let waits = [front_busy, requests.busy, pending.busy, oldest.valid, replying];
    Parts {
        has_room: spec.has_room(net, &requests, reserved),
        busy: vec![net.any(&waits), reply.busy],
        reply: Some(reply),
        traffic: Traffic {
            word: word.valid,
            opens_burst: fetcher.opens_burst,
            awaits_memory: net.any(&waits),
            is_splitting,
        },
    }
}

/// Counts the steps of a request, one for each of its `count` words. Gives whether this is its first, and its last.
fn beats<'n>(net: &'n Net, spec: &UnitSpec<'_, 'n>, count: Expr<'n>, steps: Expr<'n>) -> (Expr<'n>, Expr<'n>) {
    if spec.shape.words == 1 {
        return (net.flag(true), net.flag(true));
    }
    let beat = net.state("beat", count.width(), 1);
    let is_last = !beat.q.below(count);
    beat.set_if(steps, is_last.select(beat.q.like(1), beat.q.plus(1)));
    (beat.q.is(1), is_last)
}

/// Finds which words a request must fetch. Also gives whether each of its stages holds a request.
fn classify<'n>(
    net: &'n Net,
    spec: &UnitSpec<'_, 'n>,
    valid: Expr<'n>,
    request: &Request<Expr<'n>>,
) -> (Need<'n>, Vec<Expr<'n>>) {
    let arrived = net.delayed_flag("arrived", valid);
    let compared = net.delayed_flag("compared", arrived);
    let enabled = net.delayed(net.any(request.predicates));
    let strict = net.delayed(*request.strict) | net.flag(spec.shape.is_fresh || spec.is_single());
    let (word, place) = (net.delayed(spec.word(*request.offset)), net.delayed(spec.place(*request.offset)));
    let (span, reads, clears) = (spec.span(net, place), arrived & enabled, spec.launch | arrived & strict);
    let [first, later_span, enabled, place] =
        [spec.address(word), span, enabled, place].map(|field| net.delayed(field));
    let need = Need {
        count: later_span.when(enabled),
        first,
        follow: net.flag(false),
        place,
        is_long: later_span.is(spec.shape.words.into()),
        line: net.flag(false),
    };
    if spec.shape.kind == UnitKind::Cached {
        let (line, hits) = cache::look_up(net, spec, &cache::Lookup { reads, clears, word });
        let [count, first, place] = [need.count, first, place].map(|field| net.delayed(field));
        let stages = vec![arrived, compared, net.delayed_flag("looked_up", compared)];
        return (Need { count: count & !hits, first, place, line, ..need }, stages);
    }
    let (last, has_window) = (net.register("last_word", word.width()), net.state("has_window", 1, 0));
    last.set_if(reads, word + span.plus(-1).resize(word.width()));
    has_window.latch(reads, clears);

    // The words from this request's first to the last one fetched, less one: all ones if it follows on.
    let behind = last.q - word;
    let is_usable = has_window.q & !strict;
    let (overlaps, follows) = (is_usable & behind.above(span.width()).is(0), is_usable & behind.all());
    let low = net.delayed(behind.slice(0, span.width()));
    // Only the words of the request before are sure to be in the window.
    let reuses = net.delayed(overlaps) & low.below(later_span) & low.below(net.delayed(net.hold(span, reads)));
    let count = (later_span - low.plus(1).when(reuses)).when(enabled);
    (Need { count, follow: net.delayed(follows) | reuses, ..need }, vec![arrived, compared])
}

/// Takes fetched words and cuts replies from them. Gives the replies, whether one is on its way, and whether a word
/// that completed none has just left a gap among them.
fn answer<'n>(
    net: &'n Net,
    spec: &UnitSpec<'_, 'n>,
    oldest: &Oldest<'n>,
    fetcher: &Fetcher<'n>,
) -> (Fifo<'n>, Expr<'n>, Expr<'n>) {
    let (need, bits, is_cached) = (oldest.need, spec.group.bytes * 8, spec.shape.kind == UnitKind::Cached);
    let (cut, stages) = (net.wire("reply", bits), 1 + u32::from(is_cached));
    let reply = spec.queue(net, "replies", "replies", &[cut], 1);
    let steps = oldest.valid & spec.has_room(net, &reply, stages + 1) & (fetcher.valid | !need.count.any());
    let (takes_word, completes) = (steps & need.count.any(), steps & beats(net, spec, need.count, steps).1);
    net.drive(oldest.pop, completes);
    net.drive(fetcher.take, takes_word);

    let mut bytes = if is_cached {
        cache::word(net, spec, need.line, takes_word, fetcher.data)
    } else if spec.is_single() && spec.shape.words == 1 && spec.bus.banks == 1 {
        // Its queue is a register, which keeps the word.
        fetcher.data
    } else {
        let newest_first = std::iter::successors(Some(fetcher.data), |&newer| Some(net.hold(newer, takes_word)));
        let mut window: Vec<Expr> = newest_first.skip(1).take(spec.shape.words as usize).collect();
        window.reverse();
        let window = Expr::concat(&window);
        // An access that touches one word fewer starts in the window's second.
        net.delayed(need.is_long).select(window, window.shift_down(spec.bus.width_bits))
    };
    let place = net.delay_line(need.place, stages, None);
    // The longest shift comes first, after which fewer bits matter.
    for bit in (0..place.width()).rev() {
        let distance = (spec.group.align * 8) << bit;
        let width = (bits + distance - spec.group.align * 8).min(bytes.width());
        bytes = place.bit(bit).select(bytes.shift_down(distance).resize(width), bytes.resize(width));
    }
    net.drive(cut, bytes.resize(bits));
    let replying = std::iter::successors(Some(completes), |&flag| Some(net.delayed_flag("replying", flag)));
    let replying: Vec<_> = replying.skip(1).take(stages as usize).collect();
    reply.push(replying[replying.len() - 1], &[cut]);
    let gap = net.delay_line(steps & !completes, stages + 1, None);
    (reply, net.any(&replying), gap | net.delayed(gap))
}
