//! The dataflow graph of a kernel. Each node acts once for each token of its scope, in order; a token is an iteration.
//! Control flow, loop boundaries and memory ordering are all explicit here.

pub mod ahead;
mod build;
mod calls;
pub mod carried;
mod collide;
mod forward;
mod implied;
mod order;

pub use build::{TICKET_BITS, build};

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;
use sluice_ir::*;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Const(BigUint),
    Input(Input),
    Pure(Operator),
    /// Makes the scope's tokens.
    Head,
    /// Whether the token is the first, or the last, of a run of its loop. Only a counted loop has a `Last`.
    First,
    Last,
    /// The next free place in a ring's reorder buffer.
    Ticket,
    /// `(last)`. Tells the head of a loop that is not counted whether to go on.
    Exit,
    /// What its `Update` took in the iteration before; or the constant, if there is one, in a launch's first.
    /// One with an operand is a ring, of which that is the slot to read, and its `Update` also has the slot to write.
    State(Option<BigUint>),
    /// `(next)`.
    Update(Value),
    /// A node of the enclosing loop, taken once for a whole run. Nodes outside all loops are used directly.
    Import(Value),
    /// Stands for an inner loop among its siblings.
    Loop(LoopId),
    /// `(last, node)`: the node's value, or the fact that it has acted, leaves the loop with its last token.
    Leave,
    /// Where a `Leave` arrives.
    Export(Value),
    /// Hands the group's access to its unit. See [`Request`].
    Request(usize),
    /// The unit's answer: loaded data, or that a store is complete.
    Reply(usize),
    /// `(predicates..., data...)`. Hands a site its channel calls.
    Call(usize),
    /// The site's results, once the calls are complete.
    Answer(usize),
    /// `(predicate)`, which is fixed for the launch. Receives straight from the site's channel as a token is admitted.
    Take(usize),
    /// `(predicate, data...)`. Makes a call that does not block, and has its result in the same stage.
    Poll(usize),
    /// `(index)` and `(predicate, index, data)`, of on-chip memory.
    Read(MemoryId),
    Write(MemoryId),
    /// `(count)`: how many iterations may be ahead of this one in the island of a read.
    Allowance,
    /// `(offset, predicates...)`. In simulation, checks the bounds of a group's load once it is known to be a real one.
    Audit(usize),
    /// Holds back an access in an inner loop.
    Gate,
    /// Puts its operands on a link.
    Send(usize),
}

impl Kind {
    /// Whether it arrives from a unit or a site, after a wait of unknown length.
    pub fn is_response(&self) -> bool {
        matches!(self, Kind::Reply(_) | Kind::Answer(_))
    }
}

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    pub args: Args,
    /// Nodes that must act first for the same token, though no data passes.
    pub after: Vec<Value>,
    pub width: u32,
    pub scope: Scope,
    pub pos: Pos,
    pub name: Option<Arc<str>>,
}

/// The operands of a `Request`.
pub struct Request<'a, T> {
    pub offset: &'a T,
    /// For a load: do not use a word fetched earlier. For a store: reply only once memory has it.
    pub strict: &'a T,
    pub predicates: &'a [T],
    /// Empty for a load.
    pub data: &'a [T],
}

impl<'a, T> Request<'a, T> {
    pub fn new(args: &'a [T], lanes: usize) -> Self {
        Self { offset: &args[0], strict: &args[1], predicates: &args[2..2 + lanes], data: &args[2 + lanes..] }
    }
}

/// What two operations share, and so must keep their order on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    Memory(MemoryId),
    Channel(ChannelId),
    /// The loop itself, which a pragma lets only so many iterations into.
    Loop,
}

/// `to` may act for a token only once `from` has for the one `distance` before.
#[derive(Clone, Copy, Debug)]
pub struct Carry {
    pub from: Value,
    pub to: Value,
    pub distance: u32,
    pub resource: Resource,
    /// The two accesses, which for inner loops are not `from` and `to` themselves.
    pub lines: [Pos; 2],
    pub unless_distinct: bool,
    /// It only keeps two islands from using one port at once.
    pub is_for_port: bool,
}

/// The nodes that control a loop.
#[derive(Clone, Copy, Debug, Default)]
pub struct Control {
    pub head: Option<Value>,
    pub first: Option<Value>,
    pub last: Option<Value>,
    /// For a counted loop, the number of its iterations less two.
    pub count: Option<Value>,
    pub exit: Option<Value>,
    /// For a ring, the place of each token's run in the reorder buffer. It is a `Ticket` carried round.
    pub ticket: Option<Value>,
}

/// How a loop is built.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Strategy {
    /// Reads of RAM take their value from the stores of this many earlier iterations, where the address matches.
    pub forwards: u32,
    /// A run of the loop waits for the one before to finish with a RAM, rather than each iteration keeping its distance.
    pub drains: bool,
    /// Several runs of the loop share it, each with one token going round.
    pub is_ring: bool,
    /// An iteration waits if it reads a word of RAM that a recent one writes, rather than always keeping its distance.
    pub checks: bool,
    /// Chains of variables are rings.
    pub spreads: bool,
    /// No variable stays in the loop between runs.
    pub restarts: bool,
    /// Iterations and their loads start before an exit test that needs a load. Those past the exit have no effect.
    pub runs_ahead: bool,
}

pub type Strategies = SecondaryMap<LoopId, Strategy>;

#[derive(Default)]
pub struct Dataflow {
    pub nodes: PrimaryMap<Value, Node>,
    /// The nodes of each memory unit and channel site, which has at most one of a kind.
    of_kind: FxHashMap<Kind, Value>,
    pub controls: SecondaryMap<LoopId, Control>,
    pub update_of: SecondaryMap<Value, Option<Value>>,
    /// The iterations that each ring `State` reaches back.
    pub distance_of: FxHashMap<Value, u32>,
    /// The `State`s that hold their value between runs, which they can only within an island.
    pub lasting: Vec<Value>,
    /// Each `Allowance` with its read.
    pub allowances: Vec<(Value, Value)>,
    /// The operators on a recurrence that sets an II.
    pub urgent: Vec<Value>,
    pub carries: Vec<Carry>,
    /// The writes to each RAM in each body, in program order. In different islands they must take turns.
    pub port_turns: Vec<Vec<Value>>,
    /// The second node is at least this many islands after the first, though it need not wait for it.
    pub ranks: Vec<(Value, Value, u32)>,
}

impl std::ops::Index<Value> for Dataflow {
    type Output = Node;

    fn index(&self, value: Value) -> &Node {
        &self.nodes[value]
    }
}

impl Dataflow {
    /// For a `Request`, `Reply`, `Audit` or `Answer`.
    pub fn find(&self, kind: Kind) -> Option<Value> {
        self.of_kind.get(&kind).copied()
    }

    pub fn constant(&self, value: Value) -> Option<&BigUint> {
        if let Kind::Const(bits) = &self[value].kind { Some(bits) } else { None }
    }

    /// Whether the node only widens or inverts its operands, which is done again wherever it is needed.
    pub fn is_transparent(&self, value: Value) -> bool {
        use Operator::*;
        match self[value].kind {
            Kind::Pure(ZExt | SExt | Concat | Not) => true,
            Kind::Pure(Shl) => self.constant(self[value].args[1]).is_some(),
            _ => false,
        }
    }

    /// Whether the value holds still for the whole of a launch, as seen from the scope.
    pub fn is_stable(&self, value: Value, from: Scope) -> bool {
        matches!(self[value].kind, Kind::Const(_) | Kind::Input(_)) || self[value].scope.is_none() && from.is_some()
    }

    pub fn unit_key(&self, value: Value) -> Option<sluice_netlist::UnitKey> {
        use Operator::*;
        let Kind::Pure(operator) = self[value].kind else { return None };
        let operands = self[value].args.iter().map(|&arg| (self[arg].width, self.constant(arg).cloned())).collect();
        Some(sluice_netlist::UnitKey {
            operator,
            is_urgent: self.urgent.contains(&value),
            is_square: matches!((operator, &self[value].args[..]), (Mul | SMul | FMul | FMulFlush, [a, b]) if a == b),
            operands,
            width: self[value].width,
        })
    }
}
