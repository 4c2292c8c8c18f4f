//! Gathers consecutive bus words into burst commands, and sorts them by bank.

use super::{MAX_BURST_AGE, UnitSpec, varying};
use sluice_board::GlobalMemory;
use sluice_ir::{Expr, Graph, bits_for};
use sluice_netlist::{Fifo, Net};

/// A word for a burst.
pub struct Word<'n> {
    /// Set only while the commands have room, or in the cycle after.
    pub valid: Expr<'n>,
    /// Its number within all of memory.
    pub address: Expr<'n>,
    /// Whether it comes straight after the word before.
    pub follows: Expr<'n>,
}

pub struct Bursts<'n> {
    /// For each bank, the word within the bank and the length of each command.
    pub commands: Vec<Fifo<'n>>,
    /// Whether a word starts a burst.
    pub opens: Expr<'n>,
    pub busy: Expr<'n>,
}

/// The bits of a word's number within its bank.
pub fn bank_word_bits(bus: &GlobalMemory) -> u32 {
    bits_for(bus.bank_bytes - 1) - bus.word_bytes().ilog2()
}

/// The number of a word's bank, and the word's number there.
pub fn locate<'n>(bus: &GlobalMemory, address: Expr<'n>) -> (Expr<'n>, Expr<'n>) {
    if bus.banks == 1 {
        return (address.number(0u8, 1), address);
    }
    let (low, bank_bits) = ((bus.run_bytes() / u64::from(bus.word_bytes())).ilog2(), bus.banks.ilog2());
    let high = (low + bank_bits < address.width()).then(|| address.above(low + bank_bits));
    let parts: Vec<_> = [address.slice(0, low)].into_iter().chain(high).collect();
    (address.slice(low, bank_bits), Expr::concat(&parts))
}

/// `flush` sends the open burst. Drives the wire `has_room`.
pub fn gather<'n>(
    net: &'n Net,
    spec: &UnitSpec<'_, 'n>,
    word: &Word<'n>,
    flush: Expr<'n>,
    has_room: Expr<'n>,
) -> Bursts<'n> {
    let length_bits = bits_for(spec.bus.max_burst.into());
    let (opens, closes, start, length, is_open) = if spec.is_single() || spec.shape.is_fresh {
        (word.valid, word.valid, word.address, net.constant(1u8, length_bits), net.flag(false))
    } else {
        let (open, length) = (net.state("burst_open", 1, 0), net.register("burst_length", length_bits));
        let age = net.register("burst_age", bits_for(MAX_BURST_AGE));
        // A burst ends at a multiple of the longest, so it stays in one bank and one row.
        let is_due = net.hold(word.address.slice(0, spec.bus.max_burst.ilog2()).all(), word.valid) | age.q.sign();
        let opens = word.valid & !(open.q & word.follows & !is_due);
        let closes = open.q & (opens | has_room & !word.valid & (is_due | flush));
        open.latch(opens, closes);
        length.set_if(word.valid, length.q.when(!opens).plus(1));
        age.set_if(opens | !age.q.sign(), age.q.plus(1).when(!opens));
        (opens, closes, net.named("burst_start", net.hold(word.address, opens)), length.q, open.q)
    };
    let (bank, start) = locate(spec.bus, start);
    let queue = |index: u32| {
        let commands = spec.queue(net, "commands", "burst commands", &[start, length], spec.shape.words);
        commands.push(closes & bank.is(index.into()), &varying(&[start, length]));
        commands
    };
    let commands: Vec<_> = (0..spec.bus.banks).map(queue).collect();
    net.drive(has_room, spec.all_have_room(net, &commands, 2));
    let busy: Vec<_> = commands.iter().map(|commands| commands.busy).chain([is_open]).collect();
    Bursts { busy: net.any(&busy), opens, commands }
}
