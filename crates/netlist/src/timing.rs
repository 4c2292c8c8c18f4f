//! The delay model, and the chaining of operators within a clock period.

use crate::{Implementation, StorageSpec, Tiling};
use sluice_board::Device;
use sluice_ir::{Operator, Operator::*, bits_for};

/// The picoseconds that a logic cell takes. Each operand is its width and whether it is constant.
pub fn delay(device: &Device, operator: Operator, operands: &[(u32, bool)], width: u32) -> u32 {
    let delays = &device.delays;
    let carry = |bits: u32| if bits <= 2 { delays.lut } else { delays.carry + bits * delays.carry_per_bit };
    let tree = |inputs: u32| (inputs.max(2) - 1).ilog(device.lut_inputs) + 1;
    let variable_bits = operands.iter().filter(|(_, is_constant)| !is_constant).map(|(bits, _)| bits).sum::<u32>();
    let has_constant = operands.iter().any(|&(_, is_constant)| is_constant);
    match operator {
        _ if operator.is_wiring() => 0,
        Not => 0,
        And | Or | Xor if has_constant => 0,
        Shl | LShr | AShr if operands[1].1 => 0,
        // Two gates in a row share a LUT.
        And | Or | Xor => delays.lut * 2 / device.lut_inputs,
        // A wide choice also has its condition to distribute.
        Select => delays.lut * (if width > 8 { 4 } else { 3 }) / device.lut_inputs.min(5),
        Add | Sub => carry(width),
        Eq => delays.lut * tree(variable_bits),
        ULt | SLt => carry(operands[0].0),
        Shl | LShr | AShr => delays.lut * bits_for(width.into()).min(operands[1].0),
        Mul | SMul => delays.multiplier,
        _ => unreachable!("{operator:?} is built as a unit"),
    }
}

/// When an operation takes its operands and gives its result.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timing {
    pub latency: u32,
    /// Picoseconds from the operands to the first register or, with no latency, to the result.
    pub head: u32,
    /// Picoseconds from the last register to the result.
    pub tail: u32,
}

/// A moment in a pipeline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time {
    pub stage: u32,
    pub picoseconds: u32,
}

impl Time {
    pub fn start_of(stage: u32) -> Self {
        Self { stage, picoseconds: 0 }
    }
}

impl Timing {
    pub fn logic(head: u32) -> Self {
        Self { head, ..Self::default() }
    }

    /// The earliest start for operands that are `ready` then: in their stage, if the budget allows.
    pub fn start(self, ready: Time, budget: u32) -> Time {
        let overruns = ready.picoseconds > 0 && self.head > 0 && ready.picoseconds + self.head > budget;
        if overruns { Time::start_of(ready.stage + 1) } else { ready }
    }

    pub fn finish(self, start: Time) -> Time {
        match self.latency {
            0 => Time { picoseconds: start.picoseconds + self.head, ..start },
            latency => Time { stage: start.stage + latency, picoseconds: self.tail },
        }
    }
}

/// A clocked read of a RAM, with the logic that chooses among its tiles.
pub fn ram_read(device: &Device, spec: &StorageSpec) -> Timing {
    let (delays, implementation) = (&device.delays, spec.implementation_on(device));
    // A LUT of six inputs chooses one of four; so do two of four, with the multiplexer that follows them.
    let choice = |choices: u32| delays.lut * choices.next_power_of_two().ilog2().div_ceil(2);
    // The users of a port choose its address.
    let address = 2 * delays.lut;
    match implementation {
        Implementation::BlockRam => {
            let height = Tiling::new(device, implementation, spec.width, spec.depth).height();
            Timing { latency: 1, head: address, tail: delays.block_ram + choice(height) }
        }
        Implementation::LutRam => Timing {
            latency: 1,
            head: address + delays.lut_ram + choice(spec.depth.div_ceil(device.lut_ram_shape.0)),
            tail: 0,
        },
        Implementation::Registers => Timing { latency: 1, head: address + choice(spec.depth), tail: 0 },
    }
}
