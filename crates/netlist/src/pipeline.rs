//! Units: operators too slow for one cycle, expanded into logic and cut into stages for the clock.

use crate::timing::{Time, Timing, delay};
use crate::verilog::Primitive;
use crate::*;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use sluice_board::Board;
use sluice_ir::{BigUint, Expr, Graph, Operator, Value};
use std::sync::{Arc, Mutex};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct UnitKey {
    pub operator: Operator,
    /// It is on a recurrence, and so is built for the least delay rather than the least area.
    pub is_urgent: bool,
    /// Its two factors are one value, so some partial products are equal.
    pub is_square: bool,
    /// The width of each, and its value if it is constant.
    pub operands: Vec<(u32, Option<BigUint>)>,
    pub width: u32,
}

impl UnitKey {
    /// The usual form, for operands of these widths that may hold anything.
    pub fn new(operator: Operator, operand_widths: &[u32], width: u32) -> Self {
        let operands = operand_widths.iter().map(|&width| (width, None)).collect();
        Self { operator, is_urgent: false, is_square: false, operands, width }
    }

    /// Whether the operator must be a unit rather than a logic cell.
    pub fn needs_unit(&self) -> bool {
        use Operator::*;
        let operator = self.operator;
        operator.is_float()
            || operator.is_division()
            || operator.is_shift() && self.operands[1].1.is_none()
            || matches!(operator, Mul | SMul | LeadingZeros | CountOnes | Rtl(_))
    }

    fn logic_timing(&self, board: &Board) -> Timing {
        let operands: Vec<_> = self.operands.iter().map(|(width, bits)| (*width, bits.is_some())).collect();
        Timing::logic(delay(&board.device, self.operator, &operands, self.width))
    }
}

/// The simulator evaluates `key` directly; hardware is `body`, with inputs `a`, `b`, `c` and the output `result`.
#[derive(Debug)]
pub struct Unit {
    pub key: UnitKey,
    pub latency: u32,
    pub timing: Timing,
    pub body: Netlist,
    /// For a unit that is one DSP block, its instance on the same ports. `body` then only simulates it.
    pub primitive: Option<Primitive>,
}

type Built = FxHashMap<UnitKey, Arc<Unit>>;

/// Builds each distinct unit once.
pub struct Units<'b> {
    board: &'b Board,
    built: Mutex<Built>,
}

impl<'b> Units<'b> {
    pub fn new(board: &'b Board) -> Self {
        Self { board, built: Mutex::default() }
    }

    pub fn get(&self, key: &UnitKey) -> Arc<Unit> {
        get(key, self.board, &mut self.built.lock().unwrap_or_else(std::sync::PoisonError::into_inner))
    }

    pub fn timing(&self, key: &UnitKey) -> Timing {
        if key.needs_unit() { self.get(key).timing } else { key.logic_timing(self.board) }
    }

    /// Whether its result would come sooner if it were urgent.
    pub fn can_hurry(&self, key: &UnitKey) -> bool {
        let end = |key: &UnitKey| self.timing(key).finish(Time::default());
        end(&UnitKey { is_urgent: true, ..key.clone() }) < end(key)
    }
}

fn get(key: &UnitKey, board: &Board, built: &mut Built) -> Arc<Unit> {
    if !built.contains_key(key) {
        // A floating-point block is the same whichever of its operands are constant.
        let general =
            UnitKey { operands: key.operands.iter().map(|&(width, _)| (width, None)).collect(), ..key.clone() };
        let is_block = key.operator.is_float() && arithmetic::hard_block(key, &board.device).is_some();
        let unit =
            if is_block && general != *key { get(&general, board, built) } else { Arc::new(build(key, board, built)) };
        built.insert(key.clone(), unit);
    }
    built[key].clone()
}

fn build(key: &UnitKey, board: &Board, built: &mut Built) -> Unit {
    if let Operator::Rtl(id) = key.operator {
        return rtl::unit(key, id.get(), board);
    }
    let name = format!("{}{}", key.operator.name(), key.width);
    let flat = Net::new(&name, "", &board.device);
    let operand = |((width, bits), name): (&(u32, Option<BigUint>), &str)| {
        let input = flat.input(name, *width);
        bits.clone().map_or(input, |bits| flat.constant(bits, *width))
    };
    let mut operands: Vec<_> = key.operands.iter().zip(["a", "b", "c"]).map(operand).collect();
    if key.is_square {
        operands[1] = operands[0];
    }
    let result = arithmetic::expand(key, &operands, &board.device);
    if let Some((timing, primitive)) = arithmetic::hard_block(key, &board.device) {
        let latency = timing.latency;
        flat.output("result", (0..latency).fold(result, |result, _| flat.delayed(result)));
        return Unit { key: key.clone(), latency, timing, primitive: Some(primitive), body: flat.finish() };
    }
    flat.output("result", result);
    let flat = flat.finish();

    let net = Net::new(&name, "a pipelined operator", &board.device);
    let mut cutter = Cutter { flat: &flat, net: &net, copies: SecondaryMap::new(), finish: SecondaryMap::new() };
    let mut head = 0;
    for (name, value) in flat.inputs() {
        cutter.copies[value].push(cutter.net.input(name, flat.cells[value].width).value);
    }
    for value in flat.live_cells(false) {
        let cell = &flat.cells[value];
        let Kind::Logic(operator) = cell.kind else { continue };
        let operands = cell.args.iter().map(|&arg| (flat.cells[arg].width, flat.constant(arg).cloned())).collect();
        let part = UnitKey { operator, is_urgent: key.is_urgent, is_square: false, operands, width: cell.width };
        let block = arithmetic::hard_block(&part, &board.device).map(|_| get(&part, board, built));
        let timing = block.as_ref().map_or_else(|| part.logic_timing(board), |block| block.timing);
        let ready = cell.args.iter().map(|&arg| cutter.finish[arg]).max().unwrap_or_default();
        let start = timing.start(ready, board.logic_budget());
        cutter.finish[value] = timing.finish(start);
        head = head.max(if start.stage == 0 { start.picoseconds + timing.head } else { 0 });
        let args: Vec<_> = cell.args.iter().map(|&arg| cutter.at(arg, start.stage)).collect();
        let copy = match block {
            Some(block) => cutter.net.cell(Kind::Unit(block), &args, cell.width),
            None => Expr::apply(operator, &args, cell.width),
        };
        cutter.copies[value].push(copy.value);
    }
    let end = cutter.finish[flat.outputs[0].1];
    cutter.net.output("result", cutter.at(flat.outputs[0].1, end.stage));
    let timing = Timing { latency: end.stage, head, tail: end.picoseconds };
    Unit { key: key.clone(), latency: end.stage, timing, primitive: None, body: net.finish() }
}

struct Cutter<'a> {
    flat: &'a Netlist,
    net: &'a Net,
    /// Each value in the stage that makes it and in those after.
    copies: SecondaryMap<Value, Vec<Value>>,
    finish: SecondaryMap<Value, Time>,
}

impl<'a> Cutter<'a> {
    fn at(&mut self, value: Value, stage: u32) -> Expr<'a> {
        let cell = &self.flat.cells[value];
        match cell.kind {
            Kind::Const(ref bits) => return self.net.constant(bits.clone(), cell.width),
            // Widening costs nothing, so only the narrow form goes through registers.
            Kind::Logic(operator @ (Operator::ZExt | Operator::SExt | Operator::Concat | Operator::Not)) => {
                let args: Vec<_> = cell.args.iter().map(|&arg| self.at(arg, stage)).collect();
                return Expr::apply(operator, &args, cell.width);
            }
            _ => {}
        }
        let (age, copies) = ((stage - self.finish[value].stage) as usize, &mut self.copies[value]);
        while copies.len() <= age {
            copies.push(self.net.delayed(self.net.expr(copies[copies.len() - 1])).value);
        }
        self.net.expr(copies[age])
    }
}
