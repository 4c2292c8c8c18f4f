//! Gathers consecutive bus words into burst commands.

use super::{MAX_BURST_AGE, UnitSpec};
use sluice_ir::{Expr, bits_for};
use sluice_netlist::{Fifo, Net};

/// Words for a burst.
pub struct Words<'n> {
    /// Set only while the commands have room, or in the cycle after.
    pub valid: Expr<'n>,
    /// Counted from the buffer's start.
    pub first: Expr<'n>,
    pub count: Expr<'n>,
    /// Whether they come straight after the words before.
    pub follow: Expr<'n>,
}

pub struct Bursts<'n> {
    /// The word address and the length of each.
    pub commands: Fifo<'n>,
    pub busy: Expr<'n>,
}

/// `most` bounds `words.count`. `flush` sends the open burst. Drives the wire `has_room`.
pub fn gather<'n>(
    net: &'n Net,
    spec: &UnitSpec<'_, 'n>,
    words: &Words<'n>,
    most: u32,
    flush: Expr<'n>,
    has_room: Expr<'n>,
) -> Bursts<'n> {
    let longest = spec.bus.max_burst;
    let (open, start) = (net.state("burst_open", 1, 0), net.register("burst_start", words.first.width()));
    let (length, age) =
        (net.register("burst_length", bits_for(longest.into())), net.register("burst_age", bits_for(MAX_BURST_AGE)));
    let is_due = length.q.like((longest - most).into()).below(length.q) | age.q.sign();
    let opens = words.valid & !(open.q & words.follow & !is_due);
    let closes = open.q & (opens | has_room & !words.valid & (is_due | flush));
    open.latch(opens, closes);
    start.set_if(opens, words.first);
    length.set_if(words.valid, length.q.when(!opens) + words.count.resize(length.q.width()));
    age.set_if(opens | !age.q.sign(), age.q.plus(1).when(!opens));

    let base = spec.base.slice(spec.bus.word_bytes().ilog2(), spec.word_bits());
    let command = [base + start.q.resize(base.width()), length.q];
    let depth = if spec.is_single { spec.words() } else { 16 };
    let commands =
        Fifo::new(net, "commands", &format!("burst commands of {}", spec.subject), &command.map(Expr::width), depth);
    commands.push(closes, &command);
    net.drive(has_room, spec.has_room(net, &commands, 2));
    Bursts { busy: open.q | commands.busy, commands }
}
