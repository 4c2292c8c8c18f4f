//! Circuits that are many gates in hardware and few instructions on a processor.

use super::procedure::Draft;
use sluice_ir::{Expr, Graph, Operator, Operator::*, Value};
use std::collections::BTreeMap;

/// Of the count of a shift within a word.
const COUNT_BITS: u32 = 6;
/// Of the index of a table.
const CHUNK_BITS: u32 = 8;
/// A look-up takes as long as this many gates.
const GATES_PER_TABLE: usize = 4;

pub fn rewrite<'d>(draft: &'d Draft, operator: Operator, args: &[Expr<'d>], width: u32) -> Option<Expr<'d>> {
    match (operator, args) {
        (Add | Sub, &[a, b]) if width == 1 => Some(a ^ b),
        (ULt, &[a, b]) if a.width() == 1 => Some(!a & b),
        (Select, &[condition, if_set, if_clear]) => {
            shifter(condition, if_set, if_clear).or_else(|| moved_limit(condition, if_set, if_clear))
        }
        (And, &[a, b]) => absorbed(a, b).or_else(|| absorbed(b, a)).or_else(|| inverted_last(And, a, b)),
        (Or | Xor, &[a, b]) => inverted_last(operator, a, b),
        (Concat, _) if args.len() >= 4 && width <= 64 => {
            decoder(args).or_else(|| gated(args)).or_else(|| parity_network(draft, args))
        }
        _ => None,
    }
}

/// The next value, in every cycle, of a register that counts up or down unless it is told to do both.
pub fn counter<'d>(enable: Expr<'d>, next: Expr<'d>, is_old: impl Fn(Expr) -> bool) -> Option<Expr<'d>> {
    let count = next.operands::<2>(Add)?.into_iter().find(|&term| is_old(term))?;
    let [down, minus, plus] = other_operand(next, Add, count)?.operands(Select)?;
    let up = other_operand(enable, Xor, down)?;
    (count.width() < 32 && minus == count.ones() && plus == count.like(1))
        .then(|| (count.resize(64) + up.resize(64) - down.resize(64)).resize(count.width()))
}

fn other_operand<'d>(result: Expr<'d>, operator: Operator, known: Expr<'d>) -> Option<Expr<'d>> {
    match result.operands(operator)? {
        [same, other] | [other, same] if same == known => Some(other),
        _ => None,
    }
}

/// A choice between two parts of one word, either of which may be such a choice.
fn shifter<'d>(condition: Expr<'d>, if_set: Expr<'d>, if_clear: Expr<'d>) -> Option<Expr<'d>> {
    let part = |bits: Expr<'d>| match bits.as_operation()? {
        (Slice(low), source) if source[0].width() <= 64 => Some((source[0], low)),
        _ => None,
    };
    let ((source, high), (other, low)) = (part(if_set)?, part(if_clear)?);
    let bit = high.checked_sub(low).filter(|distance| source == other && distance.is_power_of_two())?.ilog2();
    let is_free = |[_, count]: &[Expr; 2]| count.width() == COUNT_BITS && count.bit(bit).as_u64() == Some(0);
    let [word, count] = source.operands(LShr).filter(is_free).unwrap_or([source, source.number(0u8, COUNT_BITS)]);
    let count: Vec<_> = (0..COUNT_BITS).map(|at| if at == bit { condition } else { count.bit(at) }).collect();
    Some((word >> Expr::concat(&count)).slice(low, if_set.width()))
}

/// A test against a limit that is one lower if the condition is set, as for the room in a queue.
fn moved_limit<'d>(condition: Expr<'d>, if_set: Expr<'d>, if_clear: Expr<'d>) -> Option<Expr<'d>> {
    let ([count, lower], [same, limit]) = (if_set.operands(ULt)?, if_clear.operands(ULt)?);
    (count == same && count.width() < 32 && lower.as_u64()? + 1 == limit.as_u64()?)
        .then(|| (count.resize(64) + condition.resize(64)).below(limit.resize(64)))
}

/// `a & !(a & b)`, which every latch that clears itself has.
fn absorbed<'d>(a: Expr<'d>, other: Expr<'d>) -> Option<Expr<'d>> {
    Some(a & !other_operand(other.operands::<1>(Not)?[0], And, a)?)
}

/// Moves inversions towards the users, where an `And`, a choice or a branch takes them for nothing.
fn inverted_last<'d>(operator: Operator, a: Expr<'d>, b: Expr<'d>) -> Option<Expr<'d>> {
    let inverse = |bits: Expr<'d>| bits.operands(Not).map(|[inverse]| inverse);
    Some(!match (operator, inverse(a), inverse(b)) {
        (And, Some(a), Some(b)) => a | b,
        (Or, Some(a), _) => a & !b,
        (Or, _, Some(b)) => b & !a,
        (Xor, Some(a), _) => a ^ b,
        (Xor, _, Some(b)) => a ^ b,
        _ => return None,
    })
}

/// A bit for each value of a number.
fn decoder<'d>(bits: &[Expr<'d>]) -> Option<Expr<'d>> {
    let [number, _] = bits[0].operands(Eq)?;
    let tests = |(bit, value): (&Expr<'d>, u64)| {
        bit.operands(Eq).is_some_and(|[tested, constant]| tested == number && constant.as_u64() == Some(value))
    };
    bits.iter().zip(0..).all(tests).then(|| number.number(1u8, bits.len() as u32) << number)
}

/// Bits that one condition lets through.
fn gated<'d>(bits: &[Expr<'d>]) -> Option<Expr<'d>> {
    bits[0].operands::<2>(And)?.into_iter().filter(|gate| gate.width() == 1).find_map(|gate| {
        let other = |&bit: &Expr<'d>| other_operand(bit, And, gate);
        Some(Expr::concat(&bits.iter().map(other).collect::<Option<Vec<_>>>()?).when(gate))
    })
}

/// Bits that are each the parity of some others, as in a CRC. Each byte of those has a table of what it flips.
fn parity_network<'d>(draft: &'d Draft, parts: &[Expr<'d>]) -> Option<Expr<'d>> {
    // What each signal flips, passed on from the results towards their inputs, which have lower numbers.
    let (mut flips, mut width) = (BTreeMap::<Value, u64>::new(), 0);
    for part in parts {
        *flips.entry(part.value).or_default() ^= 1 << width;
        width += part.width();
    }
    let (mut columns, mut gates) = (BTreeMap::<(Value, u32), [u64; CHUNK_BITS as usize]>::new(), parts.len());
    while let Some((signal, flipped)) = flips.pop_last() {
        let signal = draft.expr(signal);
        let (source, low) = match signal.as_operation() {
            Some((Xor, args)) => {
                args.iter().for_each(|arg| *flips.entry(arg.value).or_default() ^= flipped);
                gates += 1;
                continue;
            }
            Some((Slice(low), source)) => (source[0], low),
            _ => (signal, 0),
        };
        for (bit, shift) in (low..low + signal.width()).zip(0..) {
            let chunk = columns.entry((source.value, bit - bit % CHUNK_BITS)).or_default();
            chunk[(bit % CHUNK_BITS) as usize] ^= flipped << shift;
        }
    }
    if gates < 2 * parts.len() || gates < GATES_PER_TABLE * columns.len() {
        return None;
    }
    let look_up = |((source, low), columns): ((Value, u32), [u64; CHUNK_BITS as usize])| {
        let index = draft.expr(source).slice(low, CHUNK_BITS.min(draft.width(source) - low));
        let entry = |index: u64| (0..).zip(columns).fold(0, |all, (bit, flips)| all ^ (flips * (index >> bit & 1)));
        draft.look_up((0..1 << index.width()).map(entry).collect(), index, width)
    };
    Some(Expr::reduce(Xor, &columns.into_iter().map(look_up).collect::<Vec<_>>()))
}

#[cfg(test)]
mod tests {
    use super::super::events::Schedule;
    use super::super::order::cost;
    use super::super::procedure::{Buffer, Draft, Place};
    use sluice_ir::{Expr, Graph};

    /// Holds a circuit on one input of 32 bits to what it should compute, and to a number of nodes.
    fn check(most_nodes: f64, circuit: impl for<'d> Fn(Expr<'d>) -> Expr<'d>, right: impl Fn(u64) -> u64) {
        let draft = Draft::default();
        let result = circuit(draft.load(Place::word(Buffer::Pins, 0, 32), None));
        draft.store(Place::word(Buffer::Pins, 1, result.width()), draft.flag(true), None, result);
        let (result, mut random) = (result.value, fastrand::Rng::with_seed(1));
        let procedure = draft.finish();
        assert!(cost(&procedure) <= most_nodes, "it takes {} nodes", cost(&procedure));
        for input in (0..500).map(|_| random.u64(..1 << 32)) {
            let schedule = Schedule::new(&procedure);
            assert_eq!(schedule.evaluate_all(&procedure, &[&mut [], &mut [input, 0]], 0)(result), right(input));
        }
    }

    #[test]
    fn a_tree_of_multiplexers_is_a_shift() {
        check(8.0, |x| x.slice(20, 4).pick(&x.slice(3, 16).split([1; 16])), |x| x >> (3 + (x >> 20 & 15)) & 1);
        check(8.0, |x| x.slice(30, 2).pick(&x.split([8; 4])), |x| x >> (8 * (x >> 30)) & 255);
    }

    #[test]
    fn a_decoder_is_a_shift() {
        check(
            4.0,
            |x| Expr::concat(&(0..12).map(|at| x.slice(0, 4).is(at)).collect::<Vec<_>>()),
            |x| 1 << (x & 15) & 0xfff,
        );
    }

    #[test]
    fn one_gate_serves_all_bits() {
        check(
            5.0,
            |x| Expr::concat(&(0..16).map(|at| x.sign() & x.bit(at)).collect::<Vec<_>>()),
            |x| (x >> 31) * (x & 0xffff),
        );
    }

    #[test]
    fn the_room_in_a_queue_is_one_comparison() {
        fn room(x: Expr) -> Expr {
            let fill = x.slice(0, 4);
            x.sign().select(fill.below(fill.like(14)), fill.below(fill.like(15)))
        }
        check(8.0, room, |x| u64::from((x & 15) + (x >> 31) < 15));
    }

    #[test]
    fn a_crc_is_a_table_for_each_byte() {
        const POLYNOMIAL: u64 = 0xedb8_8320;
        fn crc(x: Expr) -> Expr {
            let step = |bits: Vec<_>, _| {
                let bit = |at: usize| bits.get(at + 1).copied().unwrap_or(x.number(0u8, 1));
                (0..32).map(|at| if POLYNOMIAL >> at & 1 == 1 { bit(at) ^ bits[0] } else { bit(at) }).collect()
            };
            Expr::concat(&(0..8).fold(x.split([1; 32]), step))
        }
        check(14.0, crc, |x| (0..8).fold(x, |crc, _| crc >> 1 ^ (POLYNOMIAL * (crc & 1))));
    }
}
