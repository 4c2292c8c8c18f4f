//! A design as single bits. Constants are folded and equal nodes shared, as synthesis would.

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use sluice_ir::Value;
use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::ops::Not;

/// Nodes are mostly made of recent ones, so with a table for each run of this many, the tables in use stay in the
/// processor's caches however large the design is.
const NODES_PER_TABLE: usize = 1024;

/// A node's output, or its inverse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Bit(u32);

impl Bit {
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(1);

    pub fn constant(is_set: bool) -> Self {
        Self(is_set.into())
    }

    pub fn node(self) -> usize {
        self.0 as usize / 2
    }

    pub fn is_constant(self) -> bool {
        self.node() == 0
    }

    pub fn is_inverted(self) -> bool {
        self.0 & 1 == 1
    }

    fn inverted_if(self, invert: bool) -> Self {
        Self(self.0 ^ u32::from(invert))
    }
}

impl Not for Bit {
    type Output = Self;

    fn not(self) -> Self {
        self.inverted_if(true)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// Costs nothing, and keeps its inputs alive. The number tells apart those with the same inputs.
    Pin(u32),
    And,
    Xor,
    /// `(condition, if_set, if_clear)`.
    Mux,
    /// `(a, b, the bit below)`: one place of a carry chain.
    Carry,
    Register,
    /// One multiplier, of which a block has this many.
    Multiplier {
        per_block: u32,
    },
    /// All of the unit that owns it, which is measured by itself.
    Unit,
    Block,
    LutRam,
    /// A line for each of this many words, of which an address sets one.
    Decoder {
        words: u32,
    },
    /// One bit of this many words of registers or constants, too many to list, and the choice among them.
    Column {
        words: u32,
        is_constant: bool,
    },
}

impl Part {
    /// Whether it is logic that goes into LUTs.
    pub fn is_gate(self) -> bool {
        matches!(self, Self::And | Self::Xor | Self::Mux)
    }
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub part: Part,
    pub inputs: &'a [Bit],
    /// The cell of the design that it is charged to.
    pub owner: Value,
}

/// A gate's inputs come before it.
pub struct Nodes {
    heads: Vec<(Part, Value)>,
    /// Where the inputs of each node start, and where those of the last end.
    starts: Vec<u32>,
    inputs: Vec<Bit>,
}

impl Nodes {
    pub fn len(&self) -> usize {
        self.heads.len()
    }

    #[inline]
    pub fn get(&self, index: usize) -> Node<'_> {
        let (part, owner) = self.heads[index];
        Node { part, owner, inputs: &self.inputs[self.starts[index] as usize..self.starts[index + 1] as usize] }
    }

    fn push(&mut self, node: Node) -> Bit {
        self.heads.push((node.part, node.owner));
        node.inputs.iter().for_each(|&input| self.inputs.push(input));
        self.starts.push(self.inputs.len() as u32);
        Bit(2 * (self.len() as u32 - 1))
    }

    /// How many live nodes and roots use each node. A node that nothing uses is not built.
    pub fn fanouts(&self, roots: &[Bit]) -> Vec<u32> {
        let (mut fanouts, mut pending) = (vec![0; self.len()], VecDeque::from_iter(roots.iter().copied()));
        // Breadth first, which keeps the bits of a word together.
        while let Some(bit) = pending.pop_front() {
            fanouts[bit.node()] += 1;
            if fanouts[bit.node()] == 1 {
                self.get(bit.node()).inputs.iter().for_each(|&input| pending.push_back(input));
            }
        }
        fanouts
    }

    /// The nodes that are built, with their numbers.
    pub fn live<'a>(&'a self, fanouts: &'a [u32]) -> impl Iterator<Item = (usize, Node<'a>)> {
        (0..self.len()).filter(|&index| fanouts[index] > 0).map(|index| (index, self.get(index)))
    }
}

pub struct Gates {
    pub nodes: Nodes,
    /// Each shared node, in the table of its newest input.
    shared: Vec<HashTable<Bit>>,
    pub owner: Value,
}

impl Gates {
    pub fn new() -> Self {
        let nodes = Nodes { heads: Vec::new(), starts: vec![0], inputs: Vec::new() };
        let mut gates = Self { nodes, shared: Vec::new(), owner: Value::from_u32(0) };
        gates.fresh(Part::Pin(0), &[]);
        gates
    }

    /// Frees the tables.
    pub fn finish(self) -> Nodes {
        self.nodes
    }

    pub fn fresh(&mut self, part: Part, inputs: &[Bit]) -> Bit {
        self.nodes.push(Node { part, inputs, owner: self.owner })
    }

    /// A pin that stands for a bit which is still to be made.
    pub fn promise(&mut self) -> Bit {
        self.fresh(Part::Pin(0), &[Bit::ONE])
    }

    pub fn fulfil(&mut self, promise: Bit, bit: Bit) {
        self.nodes.inputs[self.nodes.starts[promise.node()] as usize] = bit;
    }

    pub fn shared(&mut self, part: Part, inputs: &[Bit]) -> Bit {
        let Self { nodes, shared, owner } = self;
        let table = inputs.iter().max().map_or(0, |newest| newest.node() / NODES_PER_TABLE);
        if table >= shared.len() {
            shared.resize_with(table + 1, || HashTable::with_capacity(NODES_PER_TABLE));
        }
        let key = |bit: &Bit| {
            let node = nodes.get(bit.node());
            (node.part, node.inputs)
        };
        let hash = |key| FxBuildHasher.hash_one(key);
        let entry = shared[table].entry(hash((part, inputs)), |it| key(it) == (part, inputs), |it| hash(key(it)));
        *entry.or_insert_with(|| nodes.push(Node { part, inputs, owner: *owner })).get()
    }

    pub fn and(&mut self, a: Bit, b: Bit) -> Bit {
        match (a.min(b), a.max(b)) {
            (Bit::ZERO, _) => Bit::ZERO,
            (low, high) if low == Bit::ONE || low == high => high,
            (low, high) if low == !high => Bit::ZERO,
            (low, high) => self.shared(Part::And, &[low, high]),
        }
    }

    pub fn or(&mut self, a: Bit, b: Bit) -> Bit {
        !self.and(!a, !b)
    }

    pub fn xor(&mut self, a: Bit, b: Bit) -> Bit {
        let [low, high] = [a.min(b), a.max(b)].map(|bit| bit.inverted_if(bit.is_inverted()));
        let plain = match () {
            () if low == high => Bit::ZERO,
            () if low == Bit::ZERO => high,
            () => self.shared(Part::Xor, &[low, high]),
        };
        plain.inverted_if(a.is_inverted() != b.is_inverted())
    }

    pub fn mux(&mut self, condition: Bit, if_set: Bit, if_clear: Bit) -> Bit {
        match (if_set, if_clear) {
            _ if condition.is_inverted() => self.mux(!condition, if_clear, if_set),
            _ if condition == Bit::ZERO || if_set == if_clear => if_clear,
            (Bit::ZERO, other) => self.and(!condition, other),
            (Bit::ONE, other) => self.or(condition, other),
            (other, Bit::ZERO) => self.and(condition, other),
            (other, Bit::ONE) => self.or(!condition, other),
            _ => self.shared(Part::Mux, &[condition, if_set, if_clear]),
        }
    }

    /// A register with no reset.
    pub fn hold(&mut self, data: Bit, enable: Bit) -> Bit {
        if data.is_constant() { data } else { self.shared(Part::Register, &[data, enable]) }
    }

    pub fn all(&mut self, bits: &[Bit]) -> Bit {
        match bits {
            [] => Bit::ONE,
            [only] => *only,
            _ => {
                let (low, high) = bits.split_at(bits.len().next_power_of_two() / 2);
                let (low, high) = (self.all(low), self.all(high));
                self.and(low, high)
            }
        }
    }

    /// The choice that `index` numbers.
    pub fn pick(&mut self, index: &[Bit], choices: &[Bit]) -> Bit {
        if let [only] = choices {
            return *only;
        }
        let half = choices.len().next_power_of_two() / 2;
        let (low, high) = (self.pick(index, &choices[..half]), self.pick(index, &choices[half..]));
        self.mux(index.get(half.ilog2() as usize).copied().unwrap_or(Bit::ZERO), high, low)
    }

    /// Whether `index` is `number`.
    pub fn decode(&mut self, index: &[Bit], number: u32) -> Bit {
        let matches: Vec<_> =
            index.iter().enumerate().map(|(place, bit)| bit.inverted_if(number >> place & 1 == 0)).collect();
        self.all(&matches)
    }
}
