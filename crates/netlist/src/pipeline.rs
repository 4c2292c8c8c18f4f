//! Units: operators too slow for one cycle, expanded into logic and cut into stages for the clock.

use crate::timing::{Time, Timing, delay};
use crate::*;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use sluice_board::{Board, Family};
use sluice_ir::{BigUint, Expr, Graph, Operator, Value};
use std::sync::{Arc, Mutex};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct UnitKey {
    pub operator: Operator,
    /// It is on a recurrence, and so is built for the least delay rather than the least area.
    pub is_urgent: bool,
    /// The width of each, and its value if it is constant.
    pub operands: Vec<(u32, Option<BigUint>)>,
    pub width: u32,
}

impl UnitKey {
    /// Whether the operator must be a unit rather than a logic cell.
    pub fn needs_unit(&self) -> bool {
        use Operator::*;
        let operator = self.operator;
        operator.is_float()
            || operator.is_division()
            || operator.is_shift() && self.operands[1].1.is_none()
            || matches!(operator, Mul | SMul | LeadingZeros | CountOnes | Rtl(_))
    }
}

/// The simulator evaluates `key` directly; hardware is `body`, with inputs `a`, `b`, `c` and the output `result`.
#[derive(Debug)]
pub struct Unit {
    pub key: UnitKey,
    pub latency: u32,
    pub timing: Timing,
    pub body: Netlist,
    /// For a unit that is one DSP block, its instance in Verilog, on the same ports. `body` then only simulates it.
    pub primitive: Option<String>,
}

/// Builds each distinct unit once.
pub struct Units<'b> {
    board: &'b Board,
    built: Mutex<FxHashMap<UnitKey, Arc<Unit>>>,
}

impl<'b> Units<'b> {
    pub fn new(board: &'b Board) -> Self {
        Self { board, built: Mutex::default() }
    }

    pub fn get(&self, key: &UnitKey) -> Arc<Unit> {
        let mut built = self.built.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        built.entry(key.clone()).or_insert_with(|| Arc::new(build(key, self.board))).clone()
    }

    pub fn timing(&self, key: &UnitKey) -> Timing {
        let operands: Vec<_> = key.operands.iter().map(|(width, bits)| (*width, bits.is_some())).collect();
        if key.needs_unit() {
            self.get(key).timing
        } else {
            Timing::logic(delay(&self.board.device, key.operator, &operands, key.width))
        }
    }
}

/// The ECP5's multipliers lie in a few rows, so where there are many, the parts of an integer product come a long way to
/// their adders. On a recurrence, a stage more would cost more than the slower clock.
fn product_route(key: &UnitKey, board: &Board) -> u32 {
    let is_far = board.device.family == Family::Ecp5 && !key.is_urgent && !key.operator.is_float();
    if is_far { board.device.delays.multiplier / 2 } else { 0 }
}

fn build(key: &UnitKey, board: &Board) -> Unit {
    if let Operator::Rtl(id) = key.operator {
        return rtl::unit(key, id.get(), board);
    }
    let name = format!("{}{}", key.operator.name(), key.width);
    let flat = Net::new(&name, "", &board.device);
    let operand = |((width, bits), name): (&(u32, Option<BigUint>), &str)| {
        let input = flat.input(name, *width);
        bits.clone().map_or(input, |bits| flat.constant(bits, *width))
    };
    let operands: Vec<_> = key.operands.iter().zip(["a", "b", "c"]).map(operand).collect();
    let result = arithmetic::expand(key, &operands, &board.device);
    if let Some((latency, primitive)) = arithmetic::hard_block(key.operator, key.width, &board.device) {
        flat.output("result", (0..latency).fold(result, |result, _| flat.delayed(result)));
        let timing = Timing { latency, head: board.device.delays.lut, tail: board.device.delays.lut };
        return Unit { key: key.clone(), latency, timing, primitive: Some(primitive), body: flat.finish() };
    }
    flat.output("result", result);
    let flat = flat.finish();

    let mut cutter = Cutter {
        flat: &flat,
        net: &Net::new(&name, "a pipelined operator", &board.device),
        copies: SecondaryMap::new(),
        finish: SecondaryMap::new(),
    };
    let (mut head, mut is_product) = (0, SecondaryMap::<Value, bool>::new());
    for (name, value) in flat.inputs() {
        cutter.copies[value].push(cutter.net.input(name, flat.cells[value].width).value);
    }
    for value in flat.live_cells(false) {
        let cell = &flat.cells[value];
        let Kind::Logic(operator) = cell.kind else { continue };
        let operands: Vec<_> =
            cell.args.iter().map(|&arg| (flat.cells[arg].width, flat.constant(arg).is_some())).collect();
        let timing = Timing::logic(delay(&board.device, operator, &operands, cell.width));
        let takes_product = |&arg: &Value| is_product[arg];
        let arrival = |arg: &Value| {
            let route = if takes_product(arg) && timing.head > 0 { product_route(key, board) } else { 0 };
            Timing::logic(route).finish(cutter.finish[*arg])
        };
        let start = timing.start(cell.args.iter().map(arrival).max().unwrap_or_default(), board.logic_budget());
        is_product[value] = matches!(operator, Operator::Mul | Operator::SMul)
            || timing.head == 0 && cell.args.iter().any(takes_product);
        cutter.finish[value] = timing.finish(start);
        head = head.max(if start.stage == 0 { cutter.finish[value].picoseconds } else { 0 });
        let args: Vec<_> = cell.args.iter().map(|&arg| cutter.at(arg, start.stage)).collect();
        cutter.copies[value].push(Expr::apply(operator, &args, cell.width).value);
    }
    let end = cutter.finish[flat.outputs[0].1];
    cutter.net.output("result", cutter.at(flat.outputs[0].1, end.stage));
    let timing = Timing { latency: end.stage, head, tail: end.picoseconds };
    Unit { key: key.clone(), latency: end.stage, timing, primitive: None, body: cutter.net.netlist.take() }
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
