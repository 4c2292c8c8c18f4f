//! Reads the IR's text form. That form has no attributes, array shapes or file names, so neither has the result.

use crate::*;
use cranelift_entity::EntityRef;
use num_traits::Num;
use rustc_hash::FxHashMap;
use std::str::FromStr;

/// Far above any real kernel, and small enough to refuse a slip of the finger at once.
const MAX_TABLE_BYTES: u32 = 1 << 28;

impl FromStr for Kernel {
    type Err = String;

    /// Values are numbered afresh, in the order in which they stand. Only [`verify`] checks that they are used rightly.
    fn from_str(text: &str) -> Result<Self, String> {
        let mut parser = Parser::default();
        for (line, number) in text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
            parser.line(line).ok_or_else(|| format!("line {number} is not understood: {}", line.trim()))?;
        }
        let Parser { mut kernel, names, operands, open, is_closed, .. } = parser;
        if !is_closed || !open.is_empty() {
            return Err("a `}` is missing".into());
        }
        for (inst, operands) in kernel.insts.values_mut().zip(operands) {
            let find = |name: &str| names.get(name).copied().ok_or_else(|| format!("`{name}` is not defined"));
            inst.args = operands.into_iter().map(find).collect::<Result<_, _>>()?;
        }
        Ok(kernel)
    }
}

#[derive(Default)]
struct Parser<'t> {
    kernel: Kernel,
    names: FxHashMap<&'t str, Value>,
    loops: FxHashMap<&'t str, LoopId>,
    /// Of each instruction. A carried value names one that comes later.
    operands: Vec<Vec<&'t str>>,
    open: Vec<LoopId>,
    is_closed: bool,
}

impl<'t> Parser<'t> {
    fn line(&mut self, line: &'t str) -> Option<()> {
        let (code, name) = line.split_once(" ; ").map_or((line, None), |(code, name)| (code, Some(name)));
        match code.split_whitespace().collect::<Vec<_>>()[..] {
            _ if self.is_closed => return None,
            ["kernel", name, "{"] => self.kernel.signature.name = name.into(),
            ["}"] if self.open.is_empty() => self.is_closed = true,
            ["param", name, ref kind @ ..] => {
                let kind = match kind {
                    ["value", bytes] => ParamKind::Value { bytes: bytes.parse().ok()? },
                    ["local", bytes] => ParamKind::Local { bytes: bytes.parse().ok()? },
                    ["global"] => ParamKind::Global,
                    ["constant"] => ParamKind::Constant,
                    _ => return None,
                };
                let (type_name, qualifiers) = Default::default();
                self.kernel.signature.params.push(Param { name: name.into(), kind, type_name, qualifiers });
            }
            [id, ref rest @ ..] if id == self.kernel.memories.next_key().to_string() => self.memory(rest)?,
            [id, kind, "{"] => {
                let kinds = [LoopKind::Source, LoopKind::Copy, LoopKind::Groups, LoopKind::Items];
                let (kind, parent) = (spelt(kinds, kind)?, self.open.last().copied());
                self.open.push(self.kernel.loops.push(Loop { kind, parent, ..Loop::default() }));
                self.loops.insert(id, *self.open.last()?).is_none().then_some(())?;
            }
            [result, "=", ref rest @ ..] => {
                let (result, width) = result.split_once(':')?;
                let value = self.instruction(rest, width.parse().ok()?, name)?;
                self.names.insert(result, value).is_none().then_some(())?;
            }
            ref words => _ = self.instruction(words, 0, name)?,
        }
        Some(())
    }

    /// A memory's name may have spaces.
    fn memory(&mut self, words: &[&str]) -> Option<()> {
        let (name, space, bytes) = match *words {
            [ref name @ .., kind @ ("global" | "restrict"), param] => {
                let param =
                    param.parse().ok().filter(|&param| (param as usize) < self.kernel.signature.params.len())?;
                (name, Space::Global { param, restrict: kind == "restrict" }, 0)
            }
            [ref name @ .., "local", bytes] => (name, Space::Local, bytes.parse().ok()?),
            [ref name @ .., "private", bytes] => (name, Space::Private, bytes.parse().ok()?),
            [ref name @ .., kind @ ("constant" | "lasting"), bytes, table] => {
                let bytes = bytes.parse().ok().filter(|&bytes| bytes <= MAX_TABLE_BYTES)?;
                let mut table = hexadecimal(table)?.to_bytes_le();
                table.resize(bytes as usize, 0);
                (name, if kind == "lasting" { Space::Lasting } else { Space::Constant }(table.into()), bytes)
            }
            _ => return None,
        };
        let (pos, strides, attributes) = Default::default();
        self.kernel.memories.push(Memory { name: name.join(" "), pos, space, bytes, strides, attributes });
        Some(())
    }

    fn instruction(&mut self, words: &[&'t str], width: u32, name: Option<&str>) -> Option<Value> {
        let (words, line) = match words {
            [words @ .., last] if last.starts_with('@') => (words, last[1..].parse().ok()?),
            _ => (words, 0),
        };
        let (op, operands) = words.split_at(words.iter().position(|word| word.starts_with('v')).unwrap_or(words.len()));
        let (op, pos, value) = (self.op(op)?, Pos { file: 0, line }, self.kernel.insts.next_key());
        if let Op::Loop(id) = op {
            (self.kernel.loops[id].inst, self.kernel.loops[id].pos) = (Some(value), pos);
        }
        let (scope, name) = (self.open.last().copied(), name.map(Into::into));
        self.kernel.insts.push(Inst {
            op,
            args: Args::new(),
            width,
            scope,
            pos,
            name,
            origin: None,
            is_relaxed: false,
        });
        scope.map_or(&mut self.kernel.body, |id| &mut self.kernel.loops[id].body).push(value);
        self.operands.push(operands.into());
        Some(value)
    }

    fn op(&mut self, words: &[&str]) -> Option<Op> {
        let memory = |name: &str| self.kernel.memories.keys().find(|id| id.to_string() == name);
        Some(match *words {
            ["const", bits] => Op::Const(hexadecimal(bits)?),
            ["input", "param", index] => Op::Input(Input::Param(
                index.parse().ok().filter(|&at| (at as usize) < self.kernel.signature.params.len())?,
            )),
            ["input", name, digit] => {
                let inputs = [Input::GlobalSize, Input::LocalSize, Input::GroupCount, Input::GlobalOffset];
                let axis = axis(digit)?;
                Op::Input(spelt(inputs.map(|input| input(axis)), &format!("{name}({axis})"))?)
            }
            ["input", name] => Op::Input(spelt(
                [Input::Dimensions, Input::TotalItems, Input::TotalGroups, Input::ItemsPerGroup, Input::Distinct],
                name,
            )?),
            ["id", kind, digit] => {
                Op::WorkId(spelt([WorkId::Global, WorkId::Local, WorkId::Group], kind)?, axis(digit)?)
            }
            [verb @ ("load" | "store"), id, "align", align, ref order @ ..] if matches!(order, [] | ["ordered"]) => {
                let access = Access { memory: memory(id)?, align: align.parse().ok()?, ordered: !order.is_empty() };
                if verb == "load" { Op::Load(access) } else { Op::Store(access) }
            }
            ["declare", id] => Op::Declare(memory(id)?),
            ["barrier"] => Op::Barrier,
            [verb @ ("fence" | "handover")] => Op::Fence { hands_over: verb == "handover" },
            ["computeid", digit] => Op::ComputeId(axis(digit)?),
            [verb @ ("receive" | "tryreceive" | "send" | "trysend"), id] => {
                let channel = ChannelId::new(id.strip_prefix("channel")?.parse::<u16>().ok()?.into());
                let call = ChannelCall { channel, blocks: !verb.starts_with("try") };
                if verb.ends_with("send") { Op::Send(call) } else { Op::Receive(call) }
            }
            ["carried"] => Op::Carried,
            ["result", id] => Op::Result(*self.loops.get(id)?),
            ["}"] => Op::Loop(self.open.pop()?),
            [name] => Op::Pure(operator(name)?),
            _ => return None,
        })
    }
}

/// The choice whose name in lower case this is.
fn spelt<T: std::fmt::Debug>(choices: impl IntoIterator<Item = T>, name: &str) -> Option<T> {
    choices.into_iter().find(|choice| format!("{choice:?}").to_lowercase() == name)
}

fn operator(name: &str) -> Option<Operator> {
    use Operator::*;
    let integer = [Add, Sub, Mul, SMul, UDiv, URem, SDiv, SRem, And, Or, Xor, Not, Shl, LShr, AShr, Eq, ULt, SLt];
    let bits = [Select, Concat, ZExt, SExt, LeadingZeros, CountOnes];
    let float = [FAdd, FMul, FDiv, FSqrt, Fma, FEq, FLt, FLe, FConvert, SToF, UToF, FToS, FToU];
    match name.strip_prefix("slice") {
        Some(low) => low.parse().ok().map(Slice),
        None if name.starts_with("rtl") => crate::rtl::FunctionId::parse(&name[3..]).map(Rtl),
        None => spelt([&integer[..], &bits, &float, &[FAddFlush, FMulFlush, FMulAddFlush]].concat(), name),
    }
}

fn axis(digit: &str) -> Option<u8> {
    digit.parse().ok().filter(|&axis| axis < 3)
}

fn hexadecimal(text: &str) -> Option<BigUint> {
    BigUint::from_str_radix(text.strip_prefix("0x")?, 16).ok()
}
