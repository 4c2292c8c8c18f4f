//! The hard floating-point blocks of Arria 10, Stratix 10 and Agilex 7, in which one DSP block adds, multiplies or both.

use sluice_board::{Device, Family};
use sluice_ir::Operator;

/// The latency of the block that computes an operator, and its instance on a unit's ports.
pub fn hard_block(operator: Operator, width: u32, device: &Device) -> Option<(u32, String)> {
    let (multiplies, adds) = match operator {
        Operator::FAddFlush => (false, true),
        Operator::FMulFlush => (true, false),
        Operator::FMulAddFlush => (true, true),
        _ => return None,
    };
    // The module, its names for the addend, the factors and the result, and the prefixes and suffix of its parameters.
    let (module, [addend, left, right, result], format, registered) = match device.family {
        _ if width != 32 => return None,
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
    Some((2 + u32::from(multiplies) + u32::from(adds), instance))
}
