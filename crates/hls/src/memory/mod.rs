//! Load and store units, and the interconnect that joins them to the memory port.

mod bursts;
mod cache;
mod fetch;
mod interconnect;
mod load;
mod shape;
mod store;

pub use cache::lines as cache_lines;
pub use interconnect::Interconnect;
pub use shape::{Shape, UnitKind};

use crate::coalesce::Group;
use crate::graph::Request;
use sluice_board::GlobalMemory;
use sluice_ir::{BigUint, Expr, Graph, OFFSET_BITS, bits_for};
use sluice_netlist::{Fifo, ModuleId, Net};

/// A burst that has been open for this many cycles is sent, however short.
pub const MAX_BURST_AGE: u64 = 32;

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
    pub shape: Shape,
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
    pub traffic: Traffic<'n>,
    pub module: ModuleId,
}

/// What the profiler counts.
#[derive(Clone, Copy)]
pub struct Traffic<'n> {
    /// A bus word is asked for or written.
    pub word: Expr<'n>,
    pub opens_burst: Expr<'n>,
    /// A reply waits for memory.
    pub awaits_memory: Expr<'n>,
    /// It is slowed by a request that needs several words.
    pub is_splitting: Expr<'n>,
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
    MemoryUnit {
        valid,
        operands,
        has_room: parts.has_room,
        reply: parts.reply,
        busy: net.any(&parts.busy),
        traffic: parts.traffic,
        module: net.current_module(),
    }
}

struct Parts<'n> {
    has_room: Expr<'n>,
    reply: Option<Fifo<'n>>,
    busy: Vec<Expr<'n>>,
    traffic: Traffic<'n>,
}

/// The fields that a unit's queue stores.
fn varying<'n>(fields: &[Expr<'n>]) -> Vec<Expr<'n>> {
    fields.iter().copied().filter(|field| field.as_constant().is_none()).collect()
}

/// The entries that a queue has at its lowest price: a LUT RAM's rows.
fn free_depth(net: &Net) -> u32 {
    net.device.lut_ram_shape.0.max(16)
}

impl<'n> UnitSpec<'_, 'n> {
    fn is_single(&self) -> bool {
        self.shape.kind == UnitKind::Single
    }

    /// The width of a bus word's number within the memory.
    fn word_bits(&self) -> u32 {
        bursts::bank_word_bits(self.bus) + self.bus.banks.ilog2()
    }

    /// An offset's word within the buffer.
    fn word(&self, offset: Expr<'n>) -> Expr<'n> {
        let low = self.bus.word_bytes().ilog2();
        offset.slice(low, self.word_bits().min(OFFSET_BITS - low))
    }

    /// The number within the memory of a word of the buffer. Lanes that are off may lie just before its start.
    fn address(&self, word: Expr<'n>) -> Expr<'n> {
        self.base.slice(self.bus.word_bytes().ilog2(), self.word_bits()) + word.resize_signed(self.word_bits())
    }

    /// An offset's place in its word, in units of the alignment.
    fn place(&self, offset: Expr<'n>) -> Expr<'n> {
        let (low, high) = (self.group.align.ilog2(), self.bus.word_bytes().ilog2());
        if low < high { offset.slice(low, high - low) } else { offset.number(0u8, 1) }
    }

    /// The words that an access at `place` touches.
    fn span(&self, net: &'n Net, place: Expr<'n>) -> Expr<'n> {
        let (word, words) = (self.bus.word_bytes(), self.shape.words);
        let (least, most) = (self.group.bytes.div_ceil(word), net.constant(words, bits_for(words.into())));
        if least == words {
            return most;
        }
        place
            .like(((least * word - self.group.bytes) / self.group.align).into())
            .below(place)
            .select(most, most.plus(-1))
    }

    /// A queue of at least `depth` entries like `fields`, which stores only those that are not constant.
    fn queue(&self, net: &'n Net, name: &str, holds: &str, fields: &[Expr<'n>], depth: u32) -> Fifo<'n> {
        let depth = if self.is_single() { depth.min(self.shape.words) } else { depth.max(free_depth(net)) };
        let widths: Vec<u32> = varying(fields).iter().map(|field| field.width()).collect();
        let mut queue = Fifo::new(net, name, &format!("{holds} of {}", self.subject), &widths, depth);
        let mut heads = std::mem::take(&mut queue.fields).into_iter();
        let head = |field: &Expr<'n>| field.as_constant().map_or_else(|| heads.next(), |_| Some(*field));
        queue.fields = fields.iter().filter_map(head).collect();
        queue
    }

    fn has_room(&self, net: &'n Net, queue: &Fifo<'n>, pushes: u32) -> Expr<'n> {
        if self.is_single() { net.flag(true) } else { queue.has_room(pushes) }
    }

    fn all_have_room(&self, net: &'n Net, queues: &[Fifo<'n>], pushes: u32) -> Expr<'n> {
        net.all(&queues.iter().map(|queue| self.has_room(net, queue, pushes)).collect::<Vec<_>>())
    }
}
