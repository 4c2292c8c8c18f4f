//! The bits of each operator, as synthesis builds it.

use super::gates::{Bit, Gates, Part};
use sluice_board::{Device, Family};
use sluice_ir::{Operator, Operator::*};

pub fn expand(gates: &mut Gates, device: &Device, operator: Operator, args: &[&[Bit]], width: usize) -> Vec<Bit> {
    let (a, b) = (args[0], args[args.len() - 1]);
    let inverse = |bits: &[Bit]| bits.iter().map(|&bit| !bit).collect::<Vec<_>>();
    let mut bitwise =
        |gate: fn(&mut Gates, Bit, Bit) -> Bit| a.iter().zip(b).map(|(&a, &b)| gate(gates, a, b)).collect::<Vec<_>>();
    match operator {
        And => bitwise(Gates::and),
        Or => bitwise(Gates::or),
        Xor => bitwise(Gates::xor),
        Not => inverse(a),
        Eq => {
            let same = inverse(&bitwise(Gates::xor));
            vec![gates.all(&same)]
        }
        Select => args[1].iter().zip(b).map(|(&if_set, &if_clear)| gates.mux(a[0], if_set, if_clear)).collect(),
        Slice(low) => a[low as usize..][..width].to_vec(),
        Concat => args.concat(),
        ZExt | SExt => {
            let mut bits = a.to_vec();
            bits.resize(width, if operator == SExt { a[a.len() - 1] } else { Bit::ZERO });
            bits
        }
        Add => add(gates, device, a, b, Bit::ZERO).0,
        Sub => add(gates, device, a, &inverse(b), Bit::ONE).0,
        ULt | SLt => {
            let (mut a, mut b) = (a.to_vec(), inverse(b));
            for signed in [&mut a, &mut b].into_iter().filter(|_| operator == SLt) {
                let sign = signed.len() - 1;
                signed[sign] = !signed[sign];
            }
            vec![!add(gates, device, &a, &b, Bit::ONE).1]
        }
        Shl | LShr | AShr => shift(gates, operator, a, b),
        Mul | SMul => multiply(gates, device, [a, b], operator == SMul, width),
        _ => unreachable!("{operator:?} is built as a unit"),
    }
}

/// The sum and the carry out.
fn add(gates: &mut Gates, device: &Device, a: &[Bit], b: &[Bit], mut carry: Bit) -> (Vec<Bit>, Bit) {
    let varies = |place: &usize| !a[*place].is_constant() || !b[*place].is_constant();
    let top = (0..a.len()).rfind(varies).map_or(0, |place| place + 1);
    // Yosys leaves the shortest chains to LUTs.
    let is_soft = top <= if device.family == Family::Ecp5 { 4 } else { 1 };
    let place = |(place, (&a, &b)): (usize, (&Bit, &Bit))| {
        let is_wiring = carry.is_constant() && (a == carry || b == carry || a.is_constant() && b.is_constant());
        if is_soft || is_wiring || place >= top {
            let differ = gates.xor(a, b);
            let sum = gates.xor(differ, carry);
            carry = gates.mux(differ, carry, a);
            return sum;
        }
        carry = gates.shared(Part::Carry, &[a.min(b), a.max(b), carry]);
        gates.shared(Part::Pin(0), &[carry])
    };
    (a.iter().zip(b).enumerate().map(place).collect(), carry)
}

fn shift(gates: &mut Gates, operator: Operator, value: &[Bit], count: &[Bit]) -> Vec<Bit> {
    let (mut bits, fill) = (value.to_vec(), if operator == AShr { value[value.len() - 1] } else { Bit::ZERO });
    for (step, &moves) in count.iter().enumerate().filter(|&(_, &moves)| moves != Bit::ZERO) {
        let distance = 1usize << step.min(31);
        let source = |place: usize| if operator == Shl { place.checked_sub(distance) } else { Some(place + distance) };
        let moved = |place: usize| source(place).and_then(|from| bits.get(from)).copied().unwrap_or(fill);
        bits = (0..bits.len()).map(|place| gates.mux(moves, moved(place), bits[place])).collect();
    }
    bits
}

fn multiply(gates: &mut Gates, device: &Device, factors: [&[Bit]; 2], is_signed: bool, width: usize) -> Vec<Bit> {
    let [a, b] = factors.map(|mut bits| {
        while let [rest @ .., top] = bits
            && (if is_signed { rest.last() == Some(top) } else { *top == Bit::ZERO })
        {
            bits = rest;
        }
        bits
    });
    let (narrow, wide) = if (a.len(), a) < (b.len(), b) { (a, b) } else { (b, a) };
    let is_power_of_two = |bits: &[Bit]| bits.iter().filter(|&&bit| bit != Bit::ZERO).eq([&Bit::ONE]);
    let least = if device.family == Family::Ecp5 { 2 } else { 4 };
    if narrow.len() < least || is_power_of_two(narrow) || is_power_of_two(wide) {
        let (rows, other) = if is_power_of_two(wide) { (wide, narrow) } else { (narrow, wide) };
        let fill = other.last().copied().filter(|_| is_signed).unwrap_or(Bit::ZERO);
        return rows.iter().enumerate().fold(vec![Bit::ZERO; width], |sum, (row, &bit)| {
            let term =
                |place: usize| place.checked_sub(row).map_or(Bit::ZERO, |at| other.get(at).copied().unwrap_or(fill));
            let term: Vec<_> = (0..width).map(|place| gates.and(bit, term(place))).collect();
            add(gates, device, &sum, &term, Bit::ZERO).0
        });
    }
    let mode = device.multipliers.iter().find(|mode| mode.bits as usize >= wide.len());
    let shape = gates.shared(Part::Pin(2 * narrow.len() as u32 + u32::from(is_signed)), &[narrow, wide].concat());
    let multiplier = gates.shared(Part::Multiplier { per_block: mode.map_or(1, |mode| mode.per_block) }, &[shape]);
    let product = a.len() + b.len();
    let bit = |place: usize| match place < product || is_signed {
        true => gates.shared(Part::Pin(place.min(product - 1) as u32), &[multiplier]),
        false => Bit::ZERO,
    };
    (0..width).map(bit).collect()
}
