//! The text of one RAM: an array for each tile, and the logic that chooses among them.

use super::QUARTUS_MACRO;
use super::block_ram::{self, Block};
use super::module::range;
use crate::tiling::Strip;
use crate::{Implementation, Ram};
use sluice_board::Family;
use sluice_ir::{bits_for, mask};

/// The Verilog expressions on a RAM's ports.
#[derive(Default)]
pub struct Ports {
    /// Its enable, address and data.
    pub write: Option<[String; 3]>,
    pub reads: Vec<ReadPort>,
}

pub struct ReadPort {
    pub data: String,
    pub address: String,
    /// `None` if the read is not clocked.
    pub enable: Option<String>,
}

/// Each line that drives something ends with `place`.
pub fn write(ram: &Ram, name: &str, ports: &Ports, place: &str) -> Vec<String> {
    // A ROM is inferred, because the primitive would need its contents in a file.
    let is_block = ram.implementation == Implementation::BlockRam
        && ports.write.is_some()
        && ports.reads.iter().all(|port| port.enable.is_some());
    let primitive = block_ram::primitive(ram.tiling.family).filter(|_| is_block);
    let mut writer = RamWriter { ram, place, primitive, style: style(ram, ports.write.is_some()), lines: Vec::new() };
    let write = ports.write.as_ref().map(|[enable, address, data]| {
        let address = writer.sliceable(format!("{name}_write_address"), writer.address_bits(), address);
        [enable.clone(), address, writer.sliceable(format!("{name}_write_data"), ram.width, data)]
    });
    let addresses: Vec<_> = ports
        .reads
        .iter()
        .enumerate()
        .map(|(index, port)| {
            writer.sliceable(format!("{name}_read_address{index}"), writer.address_bits(), &port.address)
        })
        .collect();
    // A block has one read port. Left to itself, synthesis might find a way to share one.
    let has_copies = ram.implementation == Implementation::BlockRam && ports.reads.len() > 1;
    for &strip in &ram.tiling.strips {
        let mut arrays = Vec::new();
        for (index, (port, address)) in ports.reads.iter().zip(&addresses).enumerate() {
            let bits = if strip.width == ram.width { String::new() } else { format!("_bit{}", strip.low) };
            if has_copies || index == 0 {
                let copy = if has_copies { format!("_copy{index}") } else { String::new() };
                arrays = (0..strip.arrays)
                    .map(|row| writer.array(&format!("{name}{copy}{bits}"), strip, row, write.as_ref()))
                    .collect();
            }
            writer.read(&format!("{name}{bits}_port{index}"), strip, &arrays, port, address);
        }
    }
    writer.lines
}

/// `ram_style`, `rom_style`, `no_rw_check` and `mem2reg` are for Yosys; the others are for Quartus.
fn style(ram: &Ram, is_written: bool) -> String {
    let block = ram.tiling.family.block_ram();
    match (ram.implementation, is_written) {
        (Implementation::BlockRam, true) => {
            format!(r#"ram_style = "block", ramstyle = "{block}, no_rw_check", no_rw_check"#)
        }
        (Implementation::BlockRam, false) => format!(r#"rom_style = "block", romstyle = "{block}""#),
        (Implementation::LutRam, true) => {
            r#"ram_style = "distributed", ramstyle = "MLAB, no_rw_check", no_rw_check"#.into()
        }
        (_, true) if ram.tiling.family == Family::Cyclone5 => r#"mem2reg, ramstyle = "logic""#.into(),
        (_, true) => r#"ram_style = "logic", ramstyle = "logic""#.into(),
        (_, false) => r#"rom_style = "logic", romstyle = "logic""#.into(),
    }
}

fn slice(signal: &str, total: u32, low: u32, width: u32) -> String {
    if width == total { signal.into() } else { format!("{signal}[{}:{low}]", low + width - 1) }
}

fn when(conditions: &[String]) -> String {
    let needed: Vec<&str> = conditions.iter().map(String::as_str).filter(|&condition| condition != "1'd1").collect();
    if needed.is_empty() { String::new() } else { format!("if ({}) ", needed.join(" && ")) }
}

/// The choice that the bits of `index` number, as a balanced tree.
fn pick(index: &str, choices: &[String]) -> String {
    if let [only] = choices {
        return only.clone();
    }
    let bit = bits_for(choices.len() as u64 - 1) - 1;
    let (low, high) = choices.split_at(1 << bit);
    // Verilator limits the tokens on a line.
    let gap = if bit >= 5 { "\n    " } else { " " };
    format!("({index}[{bit}] ? {}{gap}: {})", pick(index, high), pick(index, low))
}

struct RamWriter<'a> {
    ram: &'a Ram,
    place: &'a str,
    style: String,
    /// What Quartus gets in place of each array.
    primitive: Option<&'static str>,
    lines: Vec<String>,
}

struct Array {
    name: String,
    /// Its enable, index and data.
    write: Option<[String; 3]>,
}

impl RamWriter<'_> {
    fn statement(&mut self, text: String) {
        self.lines.push(text + self.place);
    }

    fn address_bits(&self) -> u32 {
        bits_for(u64::from(self.ram.depth.max(1)) - 1)
    }

    /// A name for the expression, if the RAM has several tiles that each take part of it.
    fn sliceable(&mut self, name: String, width: u32, expression: &str) -> String {
        if matches!(self.ram.tiling.strips[..], [Strip { arrays: 1, .. }]) {
            return expression.into();
        }
        self.lines.push(format!("wire {}{name} = {expression};", range(width)));
        name
    }

    /// The part of an address that indexes an array, and the part above that chooses one.
    fn split(&self, address: &str, strip: Strip) -> (String, String) {
        let (total, low) = (self.address_bits(), bits_for(u64::from(strip.rows) - 1));
        if low >= total {
            return (
                if low == total { address.into() } else { format!("{{{}'d0, {address}}}", low - total) },
                String::new(),
            );
        }
        (slice(address, total, 0, low), slice(address, total, low, total - low))
    }

    fn array(&mut self, stem: &str, strip: Strip, row: u32, write: Option<&[String; 3]>) -> Array {
        self.lines.extend(self.primitive.map(|_| format!("`ifndef {QUARTUS_MACRO}")));
        let first = row * strip.rows;
        let name = if strip.arrays == 1 { stem.into() } else { format!("{stem}_word{first}") };
        self.lines.push(format!("(* {} *) reg {}{name} [0:{}];", self.style, range(strip.width), strip.rows - 1));
        for (index, word) in self.ram.contents.iter().skip(first as usize).take(strip.rows as usize).enumerate() {
            self.lines.push(format!(
                "initial {name}[{index}] = {}'h{:x};",
                strip.width,
                (word >> strip.low) & mask(strip.width)
            ));
        }
        let write = write.map(|[enable, address, data]| {
            let ((index, upper), mut conditions) = (self.split(address, strip), vec![enable.clone()]);
            conditions.extend((strip.arrays > 1).then(|| format!("{upper} == {row}")));
            let data = slice(data, self.ram.width, strip.low, strip.width);
            self.statement(format!("always @(posedge clock) {}{name}[{index}] <= {data};", when(&conditions)));
            [conditions.join(" && "), index, data]
        });
        self.lines.extend(self.primitive.map(|_| "`endif".into()));
        Array { name, write }
    }

    fn read(&mut self, stem: &str, strip: Strip, arrays: &[Array], port: &ReadPort, address: &str) {
        let (index, upper) = self.split(address, strip);
        let mut words: Vec<_> = arrays.iter().map(|array| format!("{}[{index}]", array.name)).collect();
        // A block has a register of its own, so the choice among blocks comes a cycle later.
        let is_block = self.ram.implementation == Implementation::BlockRam;
        let (early, late) = if is_block { (port.enable.as_ref(), None) } else { (None, port.enable.as_ref()) };
        if let Some(enable) = early {
            for (row, (word, Array { name, write })) in words.iter_mut().zip(arrays).enumerate() {
                let data = format!("{stem}_data{row}");
                if let Some((module, write)) = self.primitive.zip(write.as_ref()) {
                    let (write, read) = (write.each_ref().map(String::as_str), [enable.as_str(), &index, &data]);
                    let block = Block { name, width: strip.width, depth: strip.rows, write, read };
                    self.lines.extend([
                        format!("`ifdef {QUARTUS_MACRO}"),
                        format!("wire {}{data};", range(strip.width)),
                        block_ram::instance(module, self.ram.tiling.family, &block),
                        "`else".into(),
                    ]);
                }
                *word = self.signal(data, &range(strip.width), word, early);
                self.lines.extend(self.primitive.map(|_| "`endif".into()));
            }
        }
        let mut word = words[0].clone();
        if strip.arrays > 1 {
            let bits = format!("[{}:0] ", self.address_bits() - strip.rows.ilog2() - 1);
            word = pick(&self.signal(format!("{stem}_choice"), &bits, &upper, early), &words);
        }
        if late.is_some() {
            word = self.signal(format!("{stem}_data"), &range(strip.width), &word, late);
        }
        self.statement(format!("assign {} = {word};", slice(&port.data, self.ram.width, strip.low, strip.width)));
    }

    /// A register if it has an enable, or else a wire.
    fn signal(&mut self, name: String, range: &str, source: &str, enable: Option<&String>) -> String {
        match enable {
            Some(enable) => {
                self.lines.push(format!("reg {range}{name};"));
                self.statement(format!(
                    "always @(posedge clock) {}{name} <= {source};",
                    when(std::slice::from_ref(enable))
                ));
            }
            None => self.lines.push(format!("wire {range}{name} = {source};")),
        }
        name
    }
}
