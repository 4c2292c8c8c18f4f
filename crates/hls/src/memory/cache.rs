//! A load unit's own cache, direct-mapped. Tags are looked up when a request arrives and data when it is answered.
//! Both happen in order, so a hit on a word that is still on its way needs no care, and a miss stalls nothing.

use super::UnitSpec;
use sluice_ir::{Expr, Graph};
use sluice_netlist::{Implementation, Net, StorageSpec};

/// The valid bits are rows of this many in a LUT RAM, with a register for each row, so all clear in a cycle.
const VALID_ROW: u32 = 16;

pub fn lines(device: &sluice_board::Device) -> u32 {
    VALID_ROW * device.lut_ram_shape.0.next_power_of_two().clamp(16, 32)
}

/// A request, with its word counted from the buffer's start.
pub struct Lookup<'n> {
    pub reads: Expr<'n>,
    /// Empties the cache first.
    pub clears: Expr<'n>,
    pub word: Expr<'n>,
}

/// Gives, two cycles later, the request's line and whether the word is there. From then on it is.
pub fn look_up<'n>(net: &'n Net, spec: &UnitSpec<'_, 'n>, request: &Lookup<'n>) -> (Expr<'n>, Expr<'n>) {
    let (lines, purpose) = (lines(&net.device), format!("cache tags of {}", spec.subject));
    let (line_bits, column_bits) = (lines.ilog2(), VALID_ROW.ilog2());
    let word = request.word.resize(request.word.width().max(line_bits + 1));
    let tag = word.above(line_bits);
    // Mixing in the tag spreads the rows of a matrix whose width is a power of two.
    let line = word.slice(0, line_bits) ^ tag.resize(line_bits);
    let tags = net.ram(&StorageSpec::new("tags", &purpose, tag.width(), lines), Vec::new());
    let stored = net.read(tags, line, net.flag(true));
    let (reads, clears) = (net.delayed_flag("looks_up", request.reads), net.delayed_flag("clears", request.clears));
    // The request just ahead writes its tag as this one reads.
    let is_behind = net.delayed(reads & line.equals(net.delayed(line)));
    let is_same = net.delayed(tag.equals(net.delayed(tag)));
    let (line, tag) = (net.delayed(line), net.delayed(tag));
    net.write(tags, reads, line, tag);

    let (row, column) = (line.above(column_bits), line.slice(0, column_bits));
    let rows = StorageSpec::new("valid", &purpose, VALID_ROW, lines / VALID_ROW);
    let valid = net.ram(&StorageSpec { implementation: Some(Implementation::LutRam), ..rows }, Vec::new());
    let in_use = net.state("rows_in_use", lines / VALID_ROW, 0);
    let one_hot =
        |number: Expr<'n>| Expr::concat(&(0..1 << number.width()).map(|at| number.is(at)).collect::<Vec<_>>());
    let pick = |bits: Expr<'n>, number: Expr<'n>| number.pick(&bits.split(vec![1; bits.width() as usize]));
    let (bits, is_in_use) = (net.peek(valid, row), pick(in_use.q, row));
    net.write(valid, reads, row, bits.when(is_in_use) | one_hot(column));
    in_use.set_if(reads | clears, (in_use.q | one_hot(row)).when(!clears));

    let is_valid = net.delayed(is_in_use & !clears) & net.delayed(pick(bits, column));
    let matches = net.delayed(is_behind).select(net.delayed(is_same), net.delayed(stored).equals(net.delayed(tag)));
    (net.delayed(line), is_valid & matches)
}

/// Gives a request's word two cycles after it is answered: `fetched` if it `fills` its line, else what the line holds.
pub fn word<'n>(net: &'n Net, spec: &UnitSpec<'_, 'n>, line: Expr<'n>, fills: Expr<'n>, fetched: Expr<'n>) -> Expr<'n> {
    let storage = StorageSpec::new("cache", format!("cache of {}", spec.subject), fetched.width(), lines(&net.device));
    let words = net.ram(&storage, Vec::new());
    net.write(words, fills, line, fetched);
    net.delayed(net.delayed(fills).select(net.delayed(fetched), net.read(words, line, net.flag(true))))
}
