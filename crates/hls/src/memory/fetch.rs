//! Fetches words from their banks, many at a time, and gives them in the order asked. Room for a word is reserved
//! before it is asked for, so a reply never waits.

use super::bursts::{self, Word};
use super::{Interconnect, UnitSpec};
use sluice_ir::{Expr, Graph, bits_for};
use sluice_netlist::{Fifo, Net};

pub struct Fetcher<'n> {
    /// Whether a word may be asked for in the next cycle.
    pub has_room: Expr<'n>,
    /// Whether the oldest word has come, and its data.
    pub valid: Expr<'n>,
    pub data: Expr<'n>,
    /// A wire: the oldest word is taken.
    pub take: Expr<'n>,
    pub opens_burst: Expr<'n>,
}

/// `flush` sends the burst that is being gathered.
pub fn build<'n>(
    net: &'n Net,
    spec: &UnitSpec<'_, 'n>,
    word: &Word<'n>,
    flush: Expr<'n>,
    interconnect: &mut Interconnect<'n>,
) -> Fetcher<'n> {
    let (depth, has_command_room, take) = (depth(spec), net.wire("has_command_room", 1), net.wire("takes_word", 1));
    let (is_asked, bank) = if spec.bus.banks == 1 {
        (net.flag(true), net.flag(false))
    } else {
        let (bank, _) = bursts::locate(spec.bus, word.address);
        let order = spec.queue(net, "banks", "banks of the fetched words", &[bank], depth);
        order.push(word.valid, &[bank]);
        order.pop(take);
        (order.valid, order.fields[0])
    };
    let connect = |(commands, index): (Fifo<'n>, u32)| {
        let words =
            Fifo::new(net, "fetched", &format!("fetched words of {}", spec.subject), &[spec.bus.width_bits], depth);
        words.pop(take & bank.is(index.into()));
        interconnect.add_reader(index, commands, words.clone(), depth);
        (words.valid, words.fields[0])
    };
    let bursts = bursts::gather(net, spec, word, flush, has_command_room);
    let (valid, data): (Vec<_>, Vec<_>) = bursts.commands.into_iter().zip(0..).map(connect).unzip();
    let has_data_room = if spec.is_single() {
        net.flag(true)
    } else {
        let reserved = net.state("reserved", bits_for(depth.into()), 0);
        reserved.count(word.valid, net.delayed_flag("freed", take));
        // The count is two cycles behind the steps that ask.
        net.delayed_flag("data_room", reserved.q.below(reserved.q.like((depth - 2).into())))
    };
    Fetcher {
        has_room: has_command_room & has_data_room,
        valid: is_asked & bank.pick(&valid),
        data: bank.pick(&data),
        take,
        opens_burst: bursts.opens,
    }
}

/// Enough words to cover the memory's latency at the expected stride.
fn depth(spec: &UnitSpec) -> u32 {
    let words = spec.shape.words;
    let needed =
        (spec.tokens * spec.shape.bus_bytes).div_ceil(spec.bus.word_bytes()).min(2 * spec.bus.latency) + words + 3;
    if spec.is_single() { words } else { needed.max(16).next_power_of_two() }
}
