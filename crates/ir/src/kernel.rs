//! Programs, kernels and their instructions.

use crate::{Operator, Pos, Sources};
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use num_bigint::BigUint;
use num_traits::ToPrimitive;
use smallvec::SmallVec;
use std::collections::BTreeSet;
use std::sync::Arc;

/// An instruction and its result. The netlist numbers its cells with the same type.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LoopId(u32);
entity_impl!(LoopId, "loop");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MemoryId(u32);
entity_impl!(MemoryId, "mem");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ChannelId(u32);
entity_impl!(ChannelId, "channel");

pub type Args = SmallVec<[Value; 4]>;

/// The body of a loop or, as `None`, of the kernel.
pub type Scope = Option<LoopId>;

/// The width of a byte offset into a memory. Offsets wrap, which makes address arithmetic exactly affine.
pub const OFFSET_BITS: u32 = 32;

/// Every buffer starts at a multiple of this many bytes.
pub const BUFFER_ALIGNMENT: u32 = 128;

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub sources: Sources,
    pub kernels: Vec<Kernel>,
    pub channels: PrimaryMap<ChannelId, Channel>,
    /// The key by which a C++ host knows each of its pipes, and the name of the channel.
    pub pipe_keys: Vec<(String, String)>,
}

/// A channel or pipe, or an array of them. `opt` splits each array into its elements.
#[derive(Clone, Debug)]
pub struct Channel {
    pub name: String,
    pub pos: Pos,
    /// The bits of one element.
    pub width: u32,
    /// Outermost first; empty for a single channel.
    pub dimensions: Vec<u32>,
    /// The elements that it holds. At 0, a write completes only when the reader takes it.
    pub depth: u32,
    /// The board's port, for an I/O channel.
    pub io: Option<String>,
    /// Whether the host is at one end.
    pub is_host_pipe: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Kernel {
    pub signature: Signature,
    pub memories: PrimaryMap<MemoryId, Memory>,
    pub insts: PrimaryMap<Value, Inst>,
    pub loops: PrimaryMap<LoopId, Loop>,
    pub body: Vec<Value>,
    /// Loops of the source that no longer exist because they were fully unrolled.
    pub unrolled: Vec<Pos>,
    /// Arrays of the source that became plain values.
    pub promoted: Vec<Memory>,
}

/// What a host needs to know to launch a kernel.
#[derive(Clone, Debug, Default)]
pub struct Signature {
    pub name: String,
    pub pos: Pos,
    pub params: Vec<Param>,
    pub attributes: Attributes,
    /// Whether it asks for the id of its work-item or group.
    pub is_ndrange: bool,
    pub required_group_size: Option<[u32; 3]>,
    /// Which copy of an autorun kernel this is. `opt` makes each copy a kernel of its own, which never ends.
    pub compute_id: Option<[u32; 3]>,
    /// Its calls of `printf`. If there are any, the last parameter is the buffer that they fill.
    pub prints: Vec<crate::printf::Print>,
    pub component: Option<crate::component::Component>,
    /// Set where `hls` has made the launches the iterations of one loop, so that they overlap.
    pub launch_loop: Option<LaunchLoop>,
}

#[derive(Clone, Debug)]
pub struct LaunchLoop {
    /// Each word of the first starts a launch, and each of the second says that one has ended.
    pub starts: ChannelId,
    pub ends: ChannelId,
    /// The fields of a word that starts one, lowest first, with their widths.
    pub inputs: Vec<(Input, u32)>,
}

impl Signature {
    /// Whether its body runs once after each reset, and never ends.
    pub fn is_endless(&self) -> bool {
        self.compute_id.is_some() || self.launch_loop.is_some()
    }

    /// With the coordinates of a copy, if there are several.
    pub fn display_name(&self) -> String {
        let axes = self.attributes.get("num_compute_units").map_or(0, |counts| counts.numbers.len());
        let subscripts = self.compute_id.iter().flat_map(|id| id.iter().take(axes)).map(|index| format!("[{index}]"));
        self.name.clone() + &subscripts.collect::<String>()
    }
}

impl Signature {
    /// The parameters that the source declares and a host sets.
    pub fn host_params(&self) -> &[Param] {
        let first_shared = self.params.iter().position(|param| param.qualifiers == SHARED);
        &self.params[..first_shared.unwrap_or(self.params.len() - usize::from(!self.prints.is_empty()))]
    }
}

#[derive(Clone, Debug)]
pub struct Param {
    pub name: String,
    pub kind: ParamKind,
    /// The type and its qualifiers as written in the source.
    pub type_name: String,
    pub qualifiers: String,
}

const SHARED: &str = "shared between kernels";

impl Param {
    /// The buffer of a variable that several kernels use. These follow the host's parameters, and the runtime sets them.
    pub fn shared(name: String, initial: &[u8]) -> Self {
        let type_name = format!("char[{}] = {:#x}", initial.len(), BigUint::from_bytes_le(initial));
        Self { name, kind: ParamKind::Global, type_name, qualifiers: SHARED.into() }
    }

    /// The bytes of a shared variable, and its initial value as a little-endian number.
    pub fn as_shared(&self) -> Option<(u64, BigUint)> {
        let described = self.type_name.strip_prefix("char[").filter(|_| self.qualifiers == SHARED)?;
        let (bytes, initial) = described.split_once("] = 0x")?;
        Some((bytes.parse().ok()?, BigUint::parse_bytes(initial.as_bytes(), 16)?))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParamKind {
    Value {
        bytes: u32,
    },
    Global,
    Constant,
    /// A `__local` pointer, for which this many bytes are built.
    Local {
        bytes: u32,
    },
}

/// An attribute or pragma with its arguments evaluated.
#[derive(Clone, Debug, PartialEq)]
pub struct Attribute {
    pub name: String,
    pub numbers: Vec<i64>,
    pub texts: Vec<String>,
    /// The arrays that it names, as `ivdep array(a)` does.
    pub memories: Vec<MemoryId>,
    pub pos: Pos,
}

/// The text of an `ii` pragma that a loop may miss.
pub const II_WISH: &str = "if possible";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attributes(pub Vec<Attribute>);

impl Attributes {
    pub fn all(&self, name: &str) -> impl Iterator<Item = &Attribute> {
        self.0.iter().filter(move |attribute| attribute.name == name)
    }

    pub fn get(&self, name: &str) -> Option<&Attribute> {
        self.0.iter().find(|attribute| attribute.name == name)
    }

    pub fn number(&self, name: &str) -> Option<i64> {
        self.get(name)?.numbers.first().copied()
    }
}

#[derive(Clone, Debug)]
pub struct Memory {
    pub name: String,
    pub pos: Pos,
    pub space: Space,
    /// Zero for a buffer, whose size is known only at launch.
    pub bytes: u32,
    /// The bytes between consecutive indices of each array dimension, outermost first.
    pub strides: Vec<u32>,
    pub attributes: Attributes,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Space {
    /// The buffer passed as a parameter. One that is not `restrict` may overlap another such.
    Global {
        param: u32,
        restrict: bool,
    },
    Local,
    Private,
    /// A table that is never written.
    Constant(Arc<[u8]>),
    /// A variable that keeps its value from one launch to the next, with what it holds before the first.
    Lasting(Arc<[u8]>),
}

impl Space {
    /// The bytes that the memory starts with, if the source gives them.
    pub fn contents(&self) -> Option<&[u8]> {
        match self {
            Self::Constant(bytes) | Self::Lasting(bytes) => Some(bytes),
            _ => None,
        }
    }

    /// The same kind of space with other [`Self::contents`], if it has any.
    pub fn with_contents(&self, change: impl FnOnce(&[u8]) -> Vec<u8>) -> Self {
        match self {
            Self::Constant(bytes) => Self::Constant(change(bytes).into()),
            Self::Lasting(bytes) => Self::Lasting(change(bytes).into()),
            other => other.clone(),
        }
    }
}

impl Memory {
    pub fn is_global(&self) -> bool {
        matches!(self.space, Space::Global { .. })
    }

    pub fn is_lasting(&self) -> bool {
        matches!(self.space, Space::Lasting(_))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Loop {
    pub pos: Pos,
    pub parent: Scope,
    pub body: Vec<Value>,
    pub kind: LoopKind,
    pub pragmas: Attributes,
    pub(crate) inst: Option<Value>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LoopKind {
    #[default]
    Source,
    /// Copies or fills memory, as an initialiser or a struct assignment does.
    Copy,
    /// Over work-groups. Iterations depend on each other only through ordered accesses.
    Groups,
    /// Over work-items, with the same promise.
    Items,
}

/// A value that is fixed for a whole launch. Sizes have 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Input {
    /// A parameter's bits or, for a buffer, its 64-bit device address.
    Param(u32),
    GlobalSize(u8),
    LocalSize(u8),
    GroupCount(u8),
    GlobalOffset(u8),
    Dimensions,
    /// The products over all dimensions.
    TotalItems,
    TotalGroups,
    ItemsPerGroup,
    /// One bit, set if no buffer that the kernel writes overlaps another.
    Distinct,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WorkId {
    Global,
    Local,
    Group,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub memory: MemoryId,
    /// What the source promises that the offset is a multiple of.
    pub align: u32,
    /// Volatile or part of an atomic: never cached, merged or reordered, even between work-items.
    pub ordered: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ChannelCall {
    pub channel: ChannelId,
    pub blocks: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Const(BigUint),
    Input(Input),
    Pure(Operator),
    /// A 32-bit id along one dimension. `opt` replaces it with a loop counter.
    WorkId(WorkId, u8),
    /// `(predicate, offset)`. The result is unspecified if the predicate is clear.
    Load(Access),
    /// `(predicate, offset, data)`.
    Store(Access),
    /// `(predicate)`. The memory's declaration is reached: what it held is no longer needed.
    Declare(MemoryId),
    /// `(initial, next)`: the first in a loop's first iteration, then what the second was in the one before.
    Carried,
    /// `(predicate, again)` or `(predicate, again, repeats)`. If the predicate is set, runs the body, and repeats it
    /// while `again` is set. `repeats`, where known, counts the iterations after the first. Predicates inside the body
    /// do not include the loop's.
    Loop(LoopId),
    /// `(predicate)`. In a work-item's code, it waits for the whole group. Once `opt` has split the loop over
    /// work-items there, it stands between the parts and does nothing.
    Barrier,
    /// `(predicate)`. Channel calls and global accesses before it are complete before those after it. One that
    /// `hands_over` global memory lets a channel tell another kernel that a buffer is ready.
    Fence {
        hands_over: bool,
    },
    /// A 32-bit coordinate of an autorun kernel's copy. `opt` replaces it with a constant.
    ComputeId(u8),
    /// `(predicate, index)`, where the 32-bit index is into an array of channels in row-major order. A call that does
    /// not block gives one more bit, above the data: whether it got any.
    Receive(ChannelCall),
    /// `(predicate, index, data)`. A call that does not block gives one bit: whether the data was taken.
    Send(ChannelCall),
    /// `(value)` of the loop's last iteration. Unspecified if the loop did not run.
    Result(LoopId),
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub args: Args,
    /// Zero if there is no result.
    pub width: u32,
    pub scope: Scope,
    pub pos: Pos,
    /// The source variable that holds the result.
    pub name: Option<Arc<str>>,
    /// Kept when the instruction is copied, so that facts found before some passes can be used after them.
    pub origin: Option<Value>,
    /// A float operation that the user allows to be reassociated.
    pub is_relaxed: bool,
}

impl Inst {
    pub fn access(&self) -> Option<Access> {
        match self.op {
            Op::Load(access) | Op::Store(access) => Some(access),
            _ => None,
        }
    }

    pub fn channel_call(&self) -> Option<ChannelCall> {
        match self.op {
            Op::Receive(call) | Op::Send(call) => Some(call),
            _ => None,
        }
    }

    pub fn is_store(&self) -> bool {
        matches!(self.op, Op::Store(_))
    }

    /// Whether no access or channel call may move across it.
    pub fn is_fence(&self) -> bool {
        matches!(self.op, Op::Barrier | Op::Fence { .. })
    }

    /// Whether its first operand is a predicate.
    pub fn is_predicated(&self) -> bool {
        matches!(self.op, Op::Load(_) | Op::Store(_) | Op::Declare(_) | Op::Loop(_))
            || self.is_fence()
            || self.channel_call().is_some()
    }

    /// Whether it must run even if its result is unused.
    pub fn has_effect(&self) -> bool {
        matches!(self.op, Op::Store(_) | Op::Load(Access { ordered: true, .. }))
            || self.is_fence()
            || self.channel_call().is_some()
    }
}

impl std::ops::Index<Value> for Kernel {
    type Output = Inst;

    fn index(&self, value: Value) -> &Inst {
        &self.insts[value]
    }
}

impl Kernel {
    pub fn body_of(&self, scope: Scope) -> &[Value] {
        scope.map_or(&self.body, |id| &self.loops[id].body)
    }

    /// The instructions of a body and of the loops in it, in program order. A loop comes after its body.
    pub fn walk(&self, scope: Scope) -> Vec<Value> {
        let mut order = Vec::new();
        for &value in self.body_of(scope) {
            if let Op::Loop(id) = self[value].op {
                order.extend(self.walk(Some(id)));
            }
            order.push(value);
        }
        order
    }

    /// The loops around a scope, itself included, innermost first.
    pub fn enclosing(&self, scope: Scope) -> impl Iterator<Item = LoopId> {
        std::iter::successors(scope, |&id| self.loops[id].parent)
    }

    /// Whether `value` is computed inside the loop, at any depth.
    pub fn is_inside(&self, value: Value, id: LoopId) -> bool {
        self.enclosing(self[value].scope).any(|around| around == id)
    }

    pub fn constant(&self, value: Value) -> Option<&BigUint> {
        match &self[value].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn constant_u64(&self, value: Value) -> Option<u64> {
        self.constant(value)?.to_u64()
    }

    /// The operands, if `value` is the result of `operator`.
    pub fn operands<const N: usize>(&self, value: Value, operator: Operator) -> Option<[Value; N]> {
        (self[value].op == Op::Pure(operator)).then(|| self[value].args[..].try_into().ok())?
    }

    /// The instruction that runs a loop.
    pub fn loop_inst(&self, id: LoopId) -> Value {
        self.loops[id].inst.expect("the loop is closed")
    }

    /// The number of a loop's iterations after its first, where that is known before it starts.
    pub fn repeats(&self, id: LoopId) -> Option<Value> {
        self[self.loop_inst(id)].args.get(2).copied()
    }

    /// The loops in program order, each after those inside it.
    pub fn all_loops(&self) -> Vec<LoopId> {
        self.walk(None)
            .into_iter()
            .filter_map(|value| if let Op::Loop(id) = self[value].op { Some(id) } else { None })
            .collect()
    }

    /// The loops that stand directly in a body, in program order.
    pub fn loops_in(&self, scope: Scope) -> impl Iterator<Item = LoopId> {
        self.body_of(scope).iter().filter_map(|&value| if let Op::Loop(id) = self[value].op { Some(id) } else { None })
    }

    /// The terms of a predicate that must all be set.
    pub fn conjuncts(&self, predicate: Value) -> Vec<Value> {
        let (mut pending, mut terms) = (vec![predicate], Vec::new());
        while let Some(term) = pending.pop().filter(|_| terms.len() < 64) {
            terms.push(term);
            pending.extend(self.operands::<2>(term, Operator::And).into_iter().flatten());
        }
        terms
    }

    /// The bytes that a load or store moves.
    pub fn access_bytes(&self, value: Value) -> u32 {
        let inst = &self[value];
        (if inst.is_store() { self[inst.args[2]].width } else { inst.width }) / 8
    }

    /// The loads and stores of each memory, in program order.
    pub fn accesses(&self) -> SecondaryMap<MemoryId, Vec<Value>> {
        let mut accesses: SecondaryMap<MemoryId, Vec<Value>> = SecondaryMap::new();
        for value in self.walk(None) {
            if let Some(access) = self[value].access() {
                accesses[access.memory].push(value);
            }
        }
        accesses
    }

    /// Makes these accesses take effect in program order, as `volatile` ones do.
    pub fn order_accesses(&mut self, accesses: Vec<Value>) {
        for value in accesses {
            if let Op::Load(access) | Op::Store(access) = &mut self.insts[value].op {
                access.ordered = true;
            }
        }
    }

    /// The loops that have a fence that hands memory over, at any depth, and `None` if the kernel has one.
    pub fn handing_over(&self) -> BTreeSet<Scope> {
        let fences = self.insts.values().filter(|inst| inst.op == Op::Fence { hands_over: true });
        fences.flat_map(|fence| self.enclosing(fence.scope).map(Some).chain([None])).collect()
    }

    /// Whether two different memories can be the same bytes.
    pub fn may_overlap(&self, a: MemoryId, b: MemoryId) -> bool {
        [a, b].iter().all(|&id| matches!(self.memories[id].space, Space::Global { restrict: false, .. }))
    }
}
