//! One launch of a kernel, as every engine takes it.

use crate::*;
use cranelift_entity::SecondaryMap;

/// Unused dimensions have size 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NdRange {
    pub dimensions: u32,
    pub offset: [u32; 3],
    pub global: [u32; 3],
    pub local: [u32; 3],
}

impl NdRange {
    pub const TASK: Self = Self { dimensions: 1, offset: [0; 3], global: [1; 3], local: [1; 3] };
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    Value(Vec<u8>),
    /// A range of device memory. A null pointer has address and size 0.
    Buffer {
        address: u64,
        bytes: u64,
    },
    Local {
        bytes: u32,
    },
}

#[derive(Clone, Debug)]
pub struct Launch {
    pub arguments: Vec<Argument>,
    pub range: NdRange,
}

impl Launch {
    /// The address and size of the buffer that a global memory is.
    pub fn buffer(&self, memory: &Memory) -> Option<(u64, u64)> {
        let Space::Global { param, .. } = memory.space else { return None };
        match self.arguments[param as usize] {
            Argument::Buffer { address, bytes } => Some((address, bytes)),
            _ => None,
        }
    }

    /// The bytes that a memory has in this launch. A `__local` pointer may be given less than was built for it.
    pub fn size_of(&self, kernel: &Kernel, memory: &Memory) -> u64 {
        let mut params = kernel.signature.params.iter().zip(&self.arguments);
        match params.find(|(param, _)| memory.space == Space::Local && param.name == memory.name) {
            Some((_, Argument::Local { bytes })) => memory.bytes.min(*bytes).into(),
            _ => self.buffer(memory).map_or(memory.bytes.into(), |(_, bytes)| bytes),
        }
    }

    pub fn input(&self, kernel: &Kernel, input: Input) -> BigUint {
        let NdRange { dimensions, offset, global, local } = self.range;
        let groups = [0, 1, 2].map(|axis| global[axis] / local[axis]);
        BigUint::from(match input {
            Input::Param(index) => {
                return match &self.arguments[index as usize] {
                    Argument::Value(bytes) => BigUint::from_bytes_le(bytes),
                    Argument::Buffer { address, .. } => (*address).into(),
                    Argument::Local { .. } => BigUint::ZERO,
                };
            }
            Input::GlobalSize(axis) => global[axis as usize],
            Input::LocalSize(axis) => local[axis as usize],
            Input::GroupCount(axis) => groups[axis as usize],
            Input::GlobalOffset(axis) => offset[axis as usize],
            Input::Dimensions => dimensions,
            Input::TotalItems => global.iter().product(),
            Input::TotalGroups => groups.iter().product(),
            Input::ItemsPerGroup => local.iter().product(),
            Input::Distinct => self.buffers_are_distinct(kernel).into(),
        })
    }

    /// For each loop, how many iterations a run of it makes, where the launch alone decides that.
    pub fn iterations(&self, kernel: &Kernel) -> SecondaryMap<LoopId, Option<u64>> {
        let mut needed: SecondaryMap<Value, bool> = SecondaryMap::new();
        let mut pending: Vec<Value> = kernel.loops.keys().filter_map(|id| kernel.repeats(id)).collect();
        while let Some(value) = pending.pop() {
            if kernel[value].scope.is_none() && !std::mem::replace(&mut needed[value], true) {
                pending.extend(&kernel[value].args);
            }
        }
        let mut known: SecondaryMap<Value, Option<BigUint>> = SecondaryMap::new();
        for &value in kernel.body.iter().filter(|&&value| needed[value]) {
            let inst = &kernel[value];
            known[value] = match inst.op {
                Op::Const(ref bits) => Some(bits.clone()),
                Op::Input(input) => Some(self.input(kernel, input) & mask(inst.width)),
                Op::Pure(operator) => {
                    let args = inst.args.iter().map(|&arg| Some((known[arg].as_ref()?, kernel[arg].width)));
                    args.collect::<Option<Vec<_>>>().map(|args| operator.evaluate(&args, inst.width))
                }
                _ => None,
            };
        }
        let count = |id| u64::try_from(known[kernel.repeats(id)?].as_ref()?).ok()?.checked_add(1);
        kernel.loops.keys().map(|id| (id, count(id))).collect()
    }

    fn buffers_are_distinct(&self, kernel: &Kernel) -> bool {
        let accesses = kernel.accesses();
        let used = kernel.memories.iter().filter(|(id, _)| !accesses[*id].is_empty());
        let buffers: Vec<_> = used.filter_map(|(id, memory)| Some((id, self.buffer(memory)?))).collect();
        let is_written = |id: MemoryId| accesses[id].iter().any(|&access| kernel[access].is_store());
        buffers.iter().filter(|(id, _)| is_written(*id)).all(|&(written, (start, bytes))| {
            buffers
                .iter()
                .all(|&(other, (from, size))| other == written || from + size <= start || start + bytes <= from)
        })
    }
}

/// An access outside its buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stray {
    pub memory: MemoryId,
    pub pos: Pos,
    pub is_store: bool,
    pub offset: u32,
    pub bytes: u32,
}

impl Stray {
    pub fn diagnostic(&self, kernel: &Kernel, launch: &Launch) -> Diagnostic {
        let memory = &kernel.memories[self.memory];
        let size = launch.size_of(kernel, memory);
        let verb = if self.is_store { "writes" } else { "reads" };
        let message = format!(
            "kernel `{}` {verb} {} bytes at offset {}, outside the {size} bytes of `{}`",
            kernel.signature.name, self.bytes, self.offset as i32, memory.name
        );
        Diagnostic::error("out-of-bounds", self.pos, message, "guard the index, or pass a larger buffer")
    }
}

/// The most work-items that a group may have.
pub const MAX_GROUP_SIZE: u32 = 32768;

impl Signature {
    /// The most work-items that a group may have, if the kernel limits that. `opt` adds a limit to one that keeps
    /// state for each work-item across a barrier.
    pub fn group_limit(&self) -> Option<u32> {
        let most = self.attributes.get("max_work_group_size").map(|most| {
            let items = most.numbers.iter().fold(1i64, |items, &size| items.saturating_mul(size));
            items.clamp(1, MAX_GROUP_SIZE.into()) as u32
        });
        self.required_group_size.map(|sizes| sizes.iter().product()).or(most)
    }
}
