//! A design has more ports than a chip has pins. For routing, it is wrapped in registers that keep all of it alive.

use serde_json::Value;
use std::fmt::Write;

pub const MODULE: &str = "sluice_harness";

/// Inputs come from one shift register. Outputs are folded into another. `ports` is as in Yosys's JSON.
pub fn wrap(top: &str, ports: &Value) -> String {
    let (mut inputs, mut outputs, mut connections) = (2, 2, String::new());
    for (name, port) in ports.as_object().into_iter().flatten().filter(|(name, _)| *name != "clock") {
        let width = port["bits"].as_array().map_or(0, Vec::len);
        let (bus, next) =
            if port["direction"] == "input" { ("inputs", &mut inputs) } else { ("outputs", &mut outputs) };
        let _ = write!(connections, ", .{name}({bus}[{} +: {width}])", *next);
        *next += width;
    }
    format!(
        "module {MODULE} (input wire clock, input wire serial_in, output wire serial_out);
  reg [{inputs}-1:0] inputs;
  wire [{outputs}-1:0] outputs;
  reg [{outputs}-1:0] folded;
  assign outputs[1:0] = 2'd0;
  always @(posedge clock) inputs <= {{inputs[{inputs}-2:0], serial_in}};
  always @(posedge clock) folded <= {{folded[{outputs}-2:0], 1'b0}} ^ outputs;
  assign serial_out = folded[{outputs}-1];
  {top} kernels (.clock(clock){connections});
endmodule
"
    )
}
