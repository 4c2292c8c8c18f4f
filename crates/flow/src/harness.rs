//! A design has more ports than a chip has pins. For routing, its mapped netlist gets a register on each port.

use serde_json::{Map, Value, json};

/// What the name of each added cell starts with.
pub const PREFIX: &str = "harness$";

/// Rewrites an ECP5 module of Yosys's JSON. Inputs come from one shift register, and outputs are folded into another.
/// No cell of the design changes, so what is routed is what was counted.
pub fn wrap(module: &mut Value) {
    let ports = module["ports"].take();
    let bits = |direction: &'static str| {
        let ports = ports.as_object().into_iter().flatten();
        let ports = ports.filter(move |(name, port)| *name != "clock" && port["direction"] == direction);
        ports.flat_map(|(_, port)| port["bits"].as_array().into_iter().flatten().filter_map(Value::as_u64))
    };
    let named = module["netnames"].as_object().into_iter().flat_map(Map::values);
    let last_net = named.flat_map(|net| net["bits"].as_array()).flatten().filter_map(Value::as_u64).max().unwrap_or(1);
    let mut harness = Harness { clock: ports["clock"]["bits"].clone(), last_net, cells: Map::new() };
    let serial_in = harness.net();
    let mut folded = bits("input").fold(serial_in, |previous, bit| harness.register(previous, bit));
    for group in bits("output").collect::<Vec<_>>().chunks(3) {
        let mut terms = vec![folded];
        terms.extend(group.iter().map(|&bit| harness.delayed(bit)));
        let parity = harness.parity(&terms);
        folded = harness.delayed(parity);
    }
    module["ports"] = json!({
        "clock": ports["clock"],
        "serial_in": { "direction": "input", "bits": [serial_in] },
        "serial_out": { "direction": "output", "bits": [folded] },
    });
    if let Some(cells) = module["cells"].as_object_mut() {
        cells.append(&mut harness.cells);
    }
}

struct Harness {
    clock: Value,
    last_net: u64,
    cells: Map<String, Value>,
}

impl Harness {
    fn net(&mut self) -> u64 {
        self.last_net += 1;
        self.last_net
    }

    fn cell(&mut self, kind: &str, parameters: Value, connections: Value, output: &str) {
        let ports = connections.as_object().into_iter().flat_map(Map::keys);
        let directions: Map<_, _> =
            ports.map(|port| (port.clone(), json!(if port == output { "output" } else { "input" }))).collect();
        self.cells.insert(
            format!("{PREFIX}{}", self.cells.len()),
            json!({ "type": kind, "parameters": parameters, "port_directions": directions, "connections": connections }),
        );
    }

    fn register(&mut self, input: u64, output: u64) -> u64 {
        // A trailing space marks a string that would otherwise be read as bits.
        let parameters =
            json!({ "CEMUX": "1 ", "CLKMUX": "CLK", "GSR": "DISABLED", "LSRMUX": "LSR", "REGSET": "RESET" });
        self.cell(
            "TRELLIS_FF",
            parameters,
            json!({ "CLK": self.clock, "DI": [input], "LSR": ["0"], "Q": [output] }),
            "Q",
        );
        output
    }

    fn delayed(&mut self, input: u64) -> u64 {
        let output = self.net();
        self.register(input, output)
    }

    fn parity(&mut self, terms: &[u64]) -> u64 {
        let (output, term) = (self.net(), |index: usize| terms.get(index).map_or(json!(["0"]), |net| json!([net])));
        let connections = json!({ "A": term(0), "B": term(1), "C": term(2), "D": term(3), "Z": [output] });
        self.cell("LUT4", json!({ "INIT": "0110100110010110" }), connections, "Z");
        output
    }
}
