//! Fits a device's delay table to routed circuits.
//!
//! Each circuit sits between registers on a clock of its own, so one run of nextpnr times them all.

use crate::{nextpnr, yosys};
use sluice_board::{Delays, Device};
use std::fmt::{self, Display, Formatter, Write};
use std::path::Path;

/// A full design routes more slowly than a lone circuit, whose wires have no competition.
pub const DEFAULT_MARGIN_PERCENT: u32 = 10;
/// Faster than any circuit, so the router works on every one.
const TARGET_MHZ: f64 = 500.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Circuit {
    /// Levels of LUTs, each of which mixes distant bits of a word.
    Luts(u32),
    /// Bits.
    Adder(u32),
    Multiplier,
    BlockRam,
    LutRam,
}

/// The ECP5 has 16 global clocks.
const CIRCUITS: [Circuit; 12] = {
    use Circuit::*;
    [
        Luts(1),
        Luts(2),
        Luts(4),
        Luts(6),
        Luts(8),
        Adder(8),
        Adder(16),
        Adder(32),
        Adder(64),
        Multiplier,
        BlockRam,
        LutRam,
    ]
};

impl Circuit {
    /// The widths of its input `x` and its output `y`, and the Verilog between them.
    fn body(self) -> (u32, u32, String) {
        match self {
            Self::Luts(levels) => {
                let mut text = "wire [31:0] level0 = x;\n".to_owned();
                for level in 1..=levels {
                    let _ = writeln!(text, "wire [31:0] level{level};");
                    for bit in 0..32 {
                        let [a, b, c, d] =
                            [0, 1, 2 * level + 1, 16].map(|step| format!("level{}[{}]", level - 1, (bit + step) % 32));
                        let _ = writeln!(
                            text,
                            "(* keep *) LUT4 #(.INIT(16'h6996)) lut{level}_{bit} (.A({a}), .B({b}), .C({c}), .D({d}), .Z(level{level}[{bit}]));"
                        );
                    }
                }
                (32, 32, text + &format!("assign y = level{levels};"))
            }
            Self::Adder(bits) => (2 * bits, bits, format!("assign y = x[0 +: {bits}] + x[{bits} +: {bits}];")),
            Self::Multiplier => (36, 36, "assign y = x[17:0] * x[35:18];".into()),
            Self::BlockRam => (
                55,
                36,
                "(* ram_style = \"block\", no_rw_check *) reg [35:0] ram [0:511];
                 reg [35:0] data;
                 always @(posedge clock) if (x[54]) ram[x[44:36]] <= x[35:0];
                 always @(posedge clock) data <= ram[x[53:45]];
                 assign y = data;"
                    .into(),
            ),
            Self::LutRam => (
                41,
                32,
                "(* ram_style = \"distributed\", no_rw_check *) reg [31:0] ram [0:15];
                 always @(posedge clock) if (x[40]) ram[x[35:32]] <= x[31:0];
                 assign y = ram[x[39:36]];"
                    .into(),
            ),
        }
    }
}

fn verilog() -> String {
    let (mut text, mut ports, mut instances) = (String::new(), Vec::new(), String::new());
    for (index, circuit) in CIRCUITS.iter().enumerate() {
        let (inputs, outputs, body) = circuit.body();
        // Spare registers on both sides leave the placer free to put the timed ones where they are fastest.
        let _ = writeln!(
            text,
            "module circuit{index} (input wire clock, input wire serial_in, output wire serial_out);
             reg [{inputs}:0] shifted;
             reg [{inputs}-1:0] x;
             wire [{outputs}-1:0] y;
             reg [{outputs}-1:0] result, folded;
             {body}
             always @(posedge clock) begin
               shifted <= {{shifted, serial_in}};
               x <= shifted ^ (shifted >> 1);
               result <= y;
               folded <= (folded << 1) ^ result;
             end
             assign serial_out = folded[{outputs}-1];
             endmodule"
        );
        ports.push(format!("input wire clock{index}, input wire in{index}, output wire out{index}"));
        let _ = writeln!(instances, "circuit{index} c{index} (clock{index}, in{index}, out{index});");
    }
    format!("{text}module sweep ({});\n{instances}endmodule\n", ports.join(", "))
}

/// Its text is a delay file.
pub struct Calibration {
    device: String,
    seeds: u64,
    margin_percent: u32,
    /// The mean picoseconds of each circuit's clock period.
    periods: Vec<(Circuit, f64)>,
}

/// Routes the sweep once with each seed. Works in `folder`.
pub fn calibrate(device: &Device, seeds: u64, margin_percent: u32, folder: &Path) -> Result<Calibration, String> {
    nextpnr::check(device)?;
    let mapped = yosys::map(&[("sweep.v".into(), verilog())], "sweep", device, folder)?;
    let mut periods = CIRCUITS.map(|circuit| (circuit, 0.0)).to_vec();
    for seed in 1..=seeds {
        let routed = nextpnr::route(&mapped.json, device, TARGET_MHZ, seed, folder)?;
        for (index, (circuit, period)) in periods.iter_mut().enumerate() {
            let mhz = routed.clocks().get(&*format!("clock{index}")).copied();
            *period += 1e6 / mhz.ok_or(format!("nextpnr gave no clock for {circuit:?}"))? / seeds as f64;
        }
    }
    Ok(Calibration { device: device.name.clone(), seeds, margin_percent, periods })
}

/// The intercept and slope of the least-squares line.
fn fit_line(points: &[(f64, f64)]) -> (f64, f64) {
    let mean =
        |value: &dyn Fn(f64, f64) -> f64| points.iter().map(|&(x, y)| value(x, y)).sum::<f64>() / points.len() as f64;
    let (mean_x, mean_y) = (mean(&|x, _| x), mean(&|_, y| y));
    let slope = mean(&|x, y| (x - mean_x) * (y - mean_y)) / mean(&|x, _| (x - mean_x).powi(2));
    (mean_y - slope * mean_x, slope)
}

impl Calibration {
    pub fn delays(&self) -> Delays {
        let series = |size: fn(Circuit) -> Option<u32>| {
            let points = self.periods.iter().filter_map(|&(circuit, period)| Some((f64::from(size(circuit)?), period)));
            fit_line(&points.collect::<Vec<_>>())
        };
        let (register, lut) = series(|circuit| if let Circuit::Luts(levels) = circuit { Some(levels) } else { None });
        let (adder, per_bit) = series(|circuit| if let Circuit::Adder(bits) = circuit { Some(bits) } else { None });
        let padded = |delay: f64| (delay * f64::from(100 + self.margin_percent) / 100.0).round().max(1.0) as u32;
        let single = |wanted| {
            let period = self.periods.iter().find(|(circuit, _)| *circuit == wanted).map_or(0.0, |&(_, period)| period);
            padded(period - register)
        };
        Delays {
            register: padded(register),
            lut: padded(lut),
            carry: padded(adder - register),
            carry_per_bit: padded(per_bit),
            multiplier: single(Circuit::Multiplier),
            block_ram: single(Circuit::BlockRam),
            lut_ram: single(Circuit::LutRam),
        }
    }
}

impl Display for Calibration {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(
            out,
            "# {}, by `sluice calibrate --seeds {} --margin {}`.",
            self.device, self.seeds, self.margin_percent
        )?;
        writeln!(out, "# The mean routed period of each circuit, in picoseconds:")?;
        self.periods
            .iter()
            .try_for_each(|(circuit, period)| writeln!(out, "#   {:<11}{period:>6.0}", format!("{circuit:?}")))?;
        write!(out, "[delays]\n{}", toml::to_string(&self.delays()).map_err(|_| fmt::Error)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fit_recovers_a_table_and_adds_the_margin() {
        let period = |circuit| match circuit {
            Circuit::Luts(levels) => 1000 + 700 * levels,
            Circuit::Adder(bits) => 1000 + 900 + 30 * bits,
            _ => 5000,
        };
        let periods = CIRCUITS.map(|circuit| (circuit, f64::from(period(circuit)))).to_vec();
        let delays = Calibration { device: String::new(), seeds: 1, margin_percent: 10, periods }.delays();
        assert_eq!(
            [delays.register, delays.lut, delays.carry, delays.carry_per_bit, delays.block_ram],
            [1100, 770, 990, 33, 4400]
        );
    }
}
