//! The plain interpreter that defines what a kernel computes.

use crate::*;
use cranelift_entity::SecondaryMap;
use num_traits::{ToPrimitive, Zero};

/// Runs a kernel that `opt` has given its work-item loops. On-chip memory starts as zeros; a stray read of it gives
/// zero and a stray write is dropped.
pub fn run(kernel: &Kernel, launch: &Launch, global: &mut [u8]) -> Result<(), Stray> {
    run_for_bound(kernel, launch, global).map(drop)
}

/// As [`run`], and gives the launch's bound: a cycle for each iteration that runs no inner loop.
pub fn run_for_bound(kernel: &Kernel, launch: &Launch, global: &mut [u8]) -> Result<u64, Stray> {
    OnChip::default().run(kernel, launch, global)
}

/// A kernel's on-chip memories, which carry its lasting variables from one launch to the next.
#[derive(Clone, Default)]
pub struct OnChip(SecondaryMap<MemoryId, Vec<u8>>);

impl OnChip {
    /// As [`run_for_bound`].
    pub fn run(&mut self, kernel: &Kernel, launch: &Launch, global: &mut [u8]) -> Result<u64, Stray> {
        let on_chip = &mut self.0;
        for (id, memory) in &kernel.memories {
            if !memory.is_lasting() || on_chip[id].is_empty() {
                on_chip[id] = memory.space.contents().map_or_else(|| vec![0; memory.bytes as usize], Vec::from);
            }
        }
        let mut interpreter = Interpreter { kernel, launch, global, on_chip, values: SecondaryMap::new(), bound: 0 };
        interpreter.body(None).map(|()| interpreter.bound)
    }
}

struct Interpreter<'a> {
    kernel: &'a Kernel,
    launch: &'a Launch,
    global: &'a mut [u8],
    on_chip: &'a mut SecondaryMap<MemoryId, Vec<u8>>,
    values: SecondaryMap<Value, BigUint>,
    bound: u64,
}

impl Interpreter<'_> {
    fn body(&mut self, scope: Scope) -> Result<(), Stray> {
        for &value in self.kernel.body_of(scope) {
            let inst = &self.kernel[value];
            self.values[value] = match inst.op {
                Op::Const(ref bits) => bits.clone(),
                Op::Input(input) => self.launch.input(self.kernel, input) & mask(inst.width),
                Op::Pure(operator) => {
                    let args: Vec<_> =
                        inst.args.iter().map(|&arg| (&self.values[arg], self.kernel[arg].width)).collect();
                    operator.evaluate(&args, inst.width)
                }
                Op::Result(_) => self.values[inst.args[0]].clone(),
                Op::WorkId(..) | Op::ComputeId(_) => panic!("ids must be lowered before a kernel runs"),
                Op::Receive(_) | Op::Send(_) => panic!("a kernel with channels cannot run alone"),
                Op::Carried | Op::Declare(_) | Op::Barrier | Op::Fence { .. } => continue,
                _ if self.values[inst.args[0]].is_zero() => BigUint::ZERO,
                Op::Load(access) | Op::Store(access) => self.access(value, access.memory)?,
                Op::Loop(id) => {
                    self.repeat(id, inst)?;
                    continue;
                }
            };
        }
        Ok(())
    }

    fn repeat(&mut self, id: LoopId, inst: &Inst) -> Result<(), Stray> {
        let kernel = self.kernel;
        let carried: Vec<Value> =
            kernel.loops[id].body.iter().copied().filter(|&v| kernel[v].op == Op::Carried).collect();
        for iteration in 0u64.. {
            let source = usize::from(iteration > 0);
            let incoming: Vec<_> =
                carried.iter().map(|&value| self.values[kernel[value].args[source]].clone()).collect();
            for (&value, bits) in carried.iter().zip(incoming) {
                self.values[value] = bits;
            }
            let before = self.bound;
            self.body(Some(id))?;
            self.bound = self.bound.max(before + 1);
            if self.values[inst.args[1]].is_zero() {
                let repeats = inst.args.get(2).map(|&repeats| &self.values[repeats]);
                assert!(repeats.is_none_or(|repeats| *repeats == iteration.into()), "{id} has a wrong trip count");
                break;
            }
        }
        Ok(())
    }

    fn access(&mut self, value: Value, memory: MemoryId) -> Result<BigUint, Stray> {
        let inst = &self.kernel[value];
        let (is_store, bytes) = (inst.is_store(), self.kernel.access_bytes(value));
        let offset = self.values[inst.args[1]].to_u32().expect("offsets have 32 bits");
        let mut data = if is_store { self.values[inst.args[2]].to_bytes_le() } else { Vec::new() };
        data.resize(bytes as usize, 0);
        let cells = match self.launch.buffer(&self.kernel.memories[memory]) {
            Some((_, size)) if u64::from(offset) + u64::from(bytes) > size => {
                return Err(Stray { memory, pos: inst.pos, is_store, offset, bytes });
            }
            Some((address, _)) => &mut self.global[address as usize..],
            None => &mut self.on_chip[memory][..],
        };
        match cells.get_mut(offset as usize..offset as usize + data.len()) {
            Some(cells) if is_store => cells.copy_from_slice(&data),
            Some(cells) => data.copy_from_slice(cells),
            None => {}
        }
        Ok(BigUint::from_bytes_le(&data))
    }
}
