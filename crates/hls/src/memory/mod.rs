//! Load and store units, and the interconnect that joins them to the memory port.

mod bursts;
mod interconnect;
mod load;
mod store;

pub use interconnect::Interconnect;

use crate::coalesce::Group;
use crate::graph::Request;
use sluice_board::GlobalMemory;
use sluice_ir::{BigUint, Expr, Graph, OFFSET_BITS, bits_for};
use sluice_netlist::{Fifo, Net};

/// A burst that has been open for this many cycles is sent, however short.
pub const MAX_BURST_AGE: u64 = 32;
/// The cycles that a request spends in registers before it reaches its unit's queue.
const FRONT_STAGES: u32 = 2;

/// What a unit is built from.
pub struct UnitSpec<'a, 'n> {
    pub group: &'a Group,
    pub bus: &'a GlobalMemory,
    /// What it accesses, for the ledger.
    pub subject: String,
    /// The buffer's byte address.
    pub base: Expr<'n>,
    pub launch: Expr<'n>,
    /// The requests that its island can have under way.
    pub reserved: u32,
    /// The requests that it holds between their arrival and their reply.
    pub tokens: u32,
    /// It gets one request in a launch, so no queue needs more than one place.
    pub is_single: bool,
    pub has_reply: bool,
}

/// A unit as its islands see it.
#[derive(Clone)]
pub struct MemoryUnit<'n> {
    /// Wires for the island to drive: whether there is a request, then those operands that are not constant.
    pub valid: Expr<'n>,
    pub operands: Vec<Expr<'n>>,
    pub has_room: Expr<'n>,
    pub reply: Option<Fifo<'n>>,
    pub busy: Expr<'n>,
}

/// Each operand of its [`Request`] is given as its width and, if it is constant, its value.
pub fn build<'n>(
    net: &'n Net,
    spec: &UnitSpec<'_, 'n>,
    operands: &[(u32, Option<BigUint>)],
    interconnect: &mut Interconnect<'n>,
) -> MemoryUnit<'n> {
    let valid = net.wire("request", 1);
    let operands: Vec<_> = operands
        .iter()
        .map(|(width, bits)| {
            bits.clone().map_or_else(|| net.wire("operand", *width), |bits| net.constant(bits, *width))
        })
        .collect();
    let request = Request::new(&operands, spec.group.lanes.len());
    let parts = if spec.group.is_store {
        store::build(net, spec, valid, &request, interconnect)
    } else {
        load::build(net, spec, valid, &request, interconnect)
    };
    MemoryUnit { valid, operands, has_room: parts.has_room, reply: parts.reply, busy: net.any(&parts.busy) }
}

struct Parts<'n> {
    has_room: Expr<'n>,
    reply: Option<Fifo<'n>>,
    busy: Vec<Expr<'n>>,
}

impl<'n> UnitSpec<'_, 'n> {
    /// The most bus words that one access can touch.
    fn words(&self) -> u32 {
        let word = self.bus.word_bytes();
        (self.group.bytes + word - self.group.align.min(word)).div_ceil(word)
    }

    /// The width of a bus word's number within the memory.
    fn word_bits(&self) -> u32 {
        bits_for(self.bus.bytes() - 1) - self.bus.word_bytes().ilog2()
    }

    /// An offset's word within the buffer.
    fn word(&self, offset: Expr<'n>) -> Expr<'n> {
        let low = self.bus.word_bytes().ilog2();
        offset.slice(low, self.word_bits().min(OFFSET_BITS - low))
    }

    /// An offset's place in its word, in units of the alignment; `None` if accesses start at a word's start.
    fn place(&self, offset: Expr<'n>) -> Option<Expr<'n>> {
        let (low, high) = (self.group.align.ilog2(), self.bus.word_bytes().ilog2());
        (low < high).then(|| offset.slice(low, high - low))
    }

    /// The words that an access at `place` touches.
    fn span(&self, net: &'n Net, place: Option<Expr<'n>>) -> Expr<'n> {
        let (word, most) = (self.bus.word_bytes(), net.constant(self.words(), bits_for(self.words().into())));
        let least = self.group.bytes.div_ceil(word);
        match place.filter(|_| least < self.words()) {
            Some(place) => place
                .like(((least * word - self.group.bytes) / self.group.align).into())
                .below(place)
                .select(most, most.plus(-1)),
            None => most,
        }
    }

    fn queue(&self, net: &'n Net, name: &str, holds: &str, fields: &[Expr<'n>], depth: u32) -> Fifo<'n> {
        let widths: Vec<u32> = fields.iter().map(|field| field.width()).collect();
        let mut queue = Fifo::new(
            net,
            name,
            &format!("{holds} of {}", self.subject),
            &widths,
            if self.is_single { 1 } else { depth.max(16) },
        );
        // What reads a constant field then simplifies.
        queue
            .fields
            .iter_mut()
            .zip(fields)
            .filter(|(_, field)| field.as_constant().is_some())
            .for_each(|(head, field)| *head = *field);
        queue
    }

    fn has_room(&self, net: &'n Net, queue: &Fifo<'n>, pushes: u32) -> Expr<'n> {
        if self.is_single { net.flag(true) } else { queue.has_room(pushes) }
    }
}
