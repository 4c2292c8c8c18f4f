//! Shares each bank's Avalon-MM port among all units: one command or write beat a cycle, with reads answered in order.
//!
//! A unit keeps its turn while it has commands, and all readers come before all writers. So the busier the bank, the
//! longer each stream stays in its row and the more seldom the bus turns round.

use super::bursts::bank_word_bits;
use sluice_board::GlobalMemory;
use sluice_ir::{Expr, Graph, bits_for};
use sluice_netlist::{Fifo, Net};
use std::collections::BTreeMap;

/// A turn ends after two to this power commands, so no unit starves.
const TURN_BITS: u32 = 5;

#[derive(Default)]
pub struct Interconnect<'n> {
    banks: BTreeMap<u32, Arbiter<'n>>,
}

#[derive(Default)]
struct Arbiter<'n> {
    /// Each unit's commands, and the queue that its words go to or come from.
    readers: Vec<(Fifo<'n>, Fifo<'n>)>,
    writers: Vec<(Fifo<'n>, Fifo<'n>)>,
    most_reads: u32,
}

impl<'n> Interconnect<'n> {
    /// The reader never has more than `most_reads` commands unanswered, and has room for their words.
    pub(super) fn add_reader(&mut self, bank: u32, commands: Fifo<'n>, words: Fifo<'n>, most_reads: u32) {
        let arbiter = self.banks.entry(bank).or_default();
        arbiter.readers.push((commands, words));
        arbiter.most_reads += most_reads;
    }

    /// The writer issues a command only once it has all of the words.
    pub(super) fn add_writer(&mut self, bank: u32, commands: Fifo<'n>, words: Fifo<'n>) {
        self.banks.entry(bank).or_default().writers.push((commands, words));
    }

    /// Adds the ports, so it is called in the top module. Gives whether a write is kept waiting at a port.
    pub fn build(mut self, net: &'n Net, bus: &GlobalMemory) -> Expr<'n> {
        let port = |bank: u32| self.banks.remove(&bank).unwrap_or_default().build(net, bus, bank);
        net.any(&(0..bus.banks).map(port).collect::<Vec<_>>())
    }
}

impl<'n> Arbiter<'n> {
    fn build(self, net: &'n Net, bus: &GlobalMemory, bank: u32) -> Expr<'n> {
        let (waits, reply, has_reply) = (
            net.input(&bus.port_name(bank, "waitrequest"), 1),
            net.input(&bus.port_name(bank, "readdata"), bus.width_bits),
            net.input(&bus.port_name(bank, "readdatavalid"), 1),
        );
        let (word_bytes, length_bits) = (bus.word_bytes(), bits_for(bus.max_burst.into()));
        let outputs = net.module("interconnect", &format!("shares the port of bank {bank}"), net.pos(), || {
            let (reads, writes) = (net.state("read", 1, 0), net.state("write", 1, 0));
            let (advances, beats_left) = (!((reads.q | writes.q) & waits), net.register("beats_left", length_bits));
            let (bursting, has_tag_room) = (net.state("bursting", 1, 0), net.wire("has_tag_room", 1));
            let units: Vec<_> = self.readers.iter().chain(&self.writers).collect();
            let wants: Vec<_> = units
                .iter()
                .enumerate()
                .map(|(unit, (commands, words))| {
                    commands.valid & if unit < self.readers.len() { has_tag_room } else { words.valid }
                })
                .collect();
            let is_free = advances & !bursting.q;
            let turns = take_turns(net, &wants, is_free);
            let issues: Vec<_> = turns.iter().zip(&wants).map(|(&turn, &wants)| turn & wants).collect();
            units.iter().zip(&issues).for_each(|((commands, _), &issues)| commands.pop(issues & is_free));
            let choose = |flags: &[Expr<'n>], fields: Vec<Expr<'n>>, width: u32| match flags {
                [] => net.constant(0u8, width),
                _ => net.one_of(&flags.iter().copied().zip(fields).collect::<Vec<_>>()),
            };
            let command = |field: usize, width: u32| {
                choose(&turns, units.iter().map(|(commands, _)| commands.fields[field]).collect(), width)
            };
            let (address, length) = (command(0, bank_word_bits(bus)), command(1, length_bits));
            let (read_issues, write_issues) = issues.split_at(self.readers.len());

            let owners: Vec<_> = turns[self.readers.len()..]
                .iter()
                .map(|&turn| bursting.q.select(net.hold(turn, is_free), turn))
                .collect();
            let sends = bursting.q | net.any(write_issues);
            self.writers.iter().zip(&owners).for_each(|((_, words), &owns)| words.pop(owns & sends & advances));
            let word = |field: usize, width: u32| {
                choose(&owners, self.writers.iter().map(|(_, words)| words.fields[field]).collect(), width)
            };
            let beats = bursting.q.select(beats_left.q, length);
            beats_left.set_if(advances, beats.plus(-1));
            bursting.set_if(advances, sends & !beats.is(1));
            writes.set_if(advances, sends);
            reads.set_if(advances, net.any(read_issues) & !bursting.q);

            let tag = [Expr::concat(&[&turns[..self.readers.len()], &[net.flag(false)]].concat()), length];
            net.drive(
                has_tag_room,
                self.route_replies(net, bus, net.any(read_issues) & is_free, tag, has_reply, reply),
            );
            let enables = net.register("byteenable", word_bytes);
            enables.set_if(advances, sends.select(word(1, word_bytes), enables.q.ones()));
            let (address, length) = (net.hold(address, is_free).pad_low(word_bytes.ilog2()), net.hold(length, is_free));
            [address, length, reads.q, writes.q, net.hold(word(0, bus.width_bits), advances), enables.q]
        });
        for (name, signal) in ["address", "burstcount", "read", "write", "writedata", "byteenable"].iter().zip(outputs)
        {
            net.output(&bus.port_name(bank, name), signal);
        }
        outputs[3] & waits
    }

    /// Remembers who asked for each burst, and hands over its words. Gives whether another can be remembered.
    fn route_replies(
        &self,
        net: &'n Net,
        bus: &GlobalMemory,
        asks: Expr<'n>,
        tag: [Expr<'n>; 2],
        has_reply: Expr<'n>,
        reply: Expr<'n>,
    ) -> Expr<'n> {
        let (has_reply, reply) = (net.delayed_flag("has_reply", has_reply), net.delayed(reply));
        if self.readers.len() < 2 {
            self.readers.iter().for_each(|(_, words)| words.push(has_reply, &[reply]));
            return net.flag(true);
        }
        let tags = Fifo::new(
            net,
            "tags",
            "owners of the reads under way",
            &tag.map(Expr::width),
            self.most_reads.min(bus.latency + 16).max(4),
        );
        tags.push(net.delayed_flag("asked", asks), &tag.map(|field| net.delayed(field)));
        let beat = net.state("reply_beat", tag[1].width(), 1);
        let is_last = beat.q.equals(tags.fields[1]);
        beat.set_if(has_reply, is_last.select(beat.q.like(1), beat.q.plus(1)));
        tags.pop(has_reply & is_last);
        self.readers
            .iter()
            .zip(0..)
            .for_each(|((_, words), unit)| words.push(has_reply & tags.fields[0].bit(unit), &[reply]));
        tags.has_room(2)
    }
}

/// A flag for each unit, of which one is set. When `may_move`, it can pass to the next that wants it, round and round.
fn take_turns<'n>(net: &'n Net, wants: &[Expr<'n>], may_move: Expr<'n>) -> Vec<Expr<'n>> {
    if wants.len() < 2 {
        return vec![net.flag(true); wants.len()];
    }
    let turn = net.state("turn", wants.len() as u32, 1);
    let turns: Vec<_> = (0..turn.q.width()).map(|unit| turn.q.bit(unit)).collect();
    let any_before = |flags: &[Expr<'n>]| [vec![net.flag(false)], any_so_far(flags)].concat();
    let later: Vec<_> = wants.iter().zip(any_before(&turns)).map(|(&wants, is_past)| wants & is_past).collect();
    let first_of = |flags: &[Expr<'n>]| {
        Expr::concat(&flags.iter().zip(any_before(flags)).map(|(&flag, before)| flag & !before).collect::<Vec<_>>())
    };
    let (served, keeps) = (net.state("served", TURN_BITS + 1, 0), (turn.q & Expr::concat(wants)).any());
    let moves = !keeps | served.q.sign();
    served.set_if(may_move, served.q.plus(1).when(!moves));
    turn.set_if(may_move & moves & net.any(wants), net.any(&later).select(first_of(&later), first_of(wants)));
    turns
}

/// Whether any flag is set, up to and with each. The results share their gates, in a tree.
fn any_so_far<'n>(flags: &[Expr<'n>]) -> Vec<Expr<'n>> {
    if flags.len() == 1 {
        return flags.to_vec();
    }
    let (low, high) = flags.split_at(flags.len().next_power_of_two() / 2);
    let (low, high) = (any_so_far(low), any_so_far(high));
    low.iter().copied().chain(high.iter().map(|&flag| low[low.len() - 1] | flag)).collect()
}
