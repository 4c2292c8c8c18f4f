//! Operators that are one DSP block with its own registers, which synthesis would not infer.

use super::integer::MAX_LOGIC_FACTOR;
use crate::UnitKey;
use crate::timing::Timing;
use crate::verilog::{Primitive, Tool};
use sluice_board::{Device, Family};
use sluice_ir::Operator;

const ECP5_FACTOR_BITS: u32 = 18;

/// The timing of the block that computes an operator, and its instance on a unit's ports.
pub fn hard_block(key: &UnitKey, device: &Device) -> Option<(Timing, Primitive)> {
    if device.family == Family::Ecp5 { ecp5_multiplier(key, device) } else { float_block(key, device) }
}

/// The ECP5's multipliers lie in a few rows, far from most logic. With its own registers, a block does not share a cycle
/// with the wires to it or from it. On a recurrence, those two cycles would cost more than a slower clock.
fn ecp5_multiplier(key: &UnitKey, device: &Device) -> Option<(Timing, Primitive)> {
    let is_signed = key.operator == Operator::SMul;
    let needs_block = key.operands.iter().all(|(bits, constant)| {
        (MAX_LOGIC_FACTOR + 1..=ECP5_FACTOR_BITS).contains(bits)
            && constant.as_ref().is_none_or(|it| it.count_ones() > 1)
    });
    if !(is_signed || key.operator == Operator::Mul)
        || key.is_urgent
        || !needs_block
        || key.width > 2 * ECP5_FACTOR_BITS
    {
        return None;
    }
    let pins = |port: &str, count: u32, wire: &dyn Fn(u32) -> String| {
        (0..count).map(|pin| format!(".{port}{pin}({})", wire(pin))).collect::<Vec<_>>().join(", ")
    };
    let factor = |port: &str, name: &str, bits: u32| {
        let wire =
            |pin: u32| if pin < bits || is_signed { format!("{name}[{}]", pin.min(bits - 1)) } else { "1'b0".into() };
        format!(
            "{}, .SIGNED{port}(1'b{}), .SOURCE{port}(1'b0)",
            pins(port, ECP5_FACTOR_BITS, &wire),
            u8::from(is_signed)
        )
    };
    let ports = [
        ".CLK0(clock), .CE0(1'b1), .RST0(1'b0)".into(),
        factor("A", "a", key.operands[0].0),
        factor("B", "b", key.operands[1].0),
        pins("C", ECP5_FACTOR_BITS, &|_| "1'b0".into()),
        pins("P", key.width, &|pin| format!("result[{pin}]")),
    ];
    let registers = ["INPUTA", "INPUTB", "OUTPUT"].map(|name| format!(".REG_{name}_CLK(\"CLK0\")"));
    let instance = format!("MULT18X18D #({}) block (\n    {});", registers.join(", "), ports.join(",\n    "));
    // In a full design, each of those wires takes about half as long as a lone multiplier with both of its own.
    let route = device.delays.multiplier / 2;
    Some((Timing { latency: 2, head: route, tail: route }, Primitive { tool: Tool::Yosys, instance }))
}

/// On Arria 10, Stratix 10 and Agilex 7, a block adds `float`s, multiplies them, or both.
fn float_block(key: &UnitKey, device: &Device) -> Option<(Timing, Primitive)> {
    let (multiplies, adds) = match key.operator {
        Operator::FAddFlush => (false, true),
        Operator::FMulFlush => (true, false),
        Operator::FMulAddFlush => (true, true),
        _ => return None,
    };
    // The module, its names for the addend, the factors and the result, and the prefixes and suffix of its parameters.
    let (module, [addend, left, right, result], format, registered) = match device.family {
        _ if key.width != 32 => return None,
        Family::Arria10 => ("twentynm_fp_mac", ["ax", "ay", "az", "resulta"], "sp", "clock"),
        Family::Stratix10 => ("fourteennm_fp_mac", ["ax", "ay", "az", "resulta"], "sp", "clock"),
        Family::Agilex7 => {
            ("tennm_fp_mac", ["fp32_adder_a", "fp32_mult_a", "fp32_mult_b", "fp32_result"], "fp32", "clken")
        }
        _ => return None,
    };
    let other_addend = if device.family == Family::Agilex7 { "fp32_adder_b" } else { left };
    let (mode, inputs) = match (multiplies, adds) {
        (false, _) => ("add", vec![addend, other_addend]),
        (_, false) => ("mult", vec![left, right]),
        _ => ("mult_add", vec![left, right, addend]),
    };
    let bypass = format!("{addend}_chainin_pl");
    let inner =
        [(multiplies, "mult_pipeline"), (multiplies && adds, &*bypass), (adds, "adder_input"), (true, "output")];
    let registers =
        inputs.iter().copied().chain(inner.into_iter().filter_map(|(is_used, name)| is_used.then_some(name)));
    let parameters: String = registers.map(|name| format!(", .{name}_{registered}(\"0\")")).collect();
    let ports: String =
        inputs.iter().zip(["a", "b", "c"]).map(|(port, operand)| format!(", .{port}({operand})")).collect();
    let control = match device.family {
        Family::Arria10 => ".clk({2'b0, clock}), .aclr(2'b0)",
        Family::Stratix10 => ".clk({2'b0, clock}), .clr(2'b0)",
        _ => ".clk(clock), .clr(2'b0)",
    };
    let instance = format!(
        "{module} #(.operation_mode(\"{format}_{mode}\"){parameters})\n    block ({control}, .ena(3'b001){ports}, .{result}(result));"
    );
    let (latency, lut) = (2 + u32::from(multiplies) + u32::from(adds), device.delays.lut);
    Some((Timing { latency, head: lut, tail: lut }, Primitive { tool: Tool::Quartus, instance }))
}
