//! Each unit's hardware gives what its operator is defined to give, after exactly its latency.

use sluice_board::Board;
use sluice_ir::{BigUint, FloatFormat, Operator, Operator::*, Value, mask};
use sluice_netlist::{Kind, Unit, UnitKey, Units};
use std::collections::{HashMap, VecDeque};

/// Random bits, biased towards the corners of integers and floats and towards `near`.
fn sample(random: &mut fastrand::Rng, width: u32, near: u64) -> u64 {
    let mut bits = match random.u8(..8) {
        0 => random.u64(..) >> random.u32(..64),
        1 => random.u64(..) << random.u32(..64),
        2 => [0, 1, u64::MAX, 1 << (width - 1)][random.usize(..4)],
        3 => near ^ random.u64(..) >> random.u32(40..64) ^ u64::from(random.bool()) << (width - 1),
        _ => random.u64(..),
    };
    if matches!(width, 16 | 32 | 64) && random.bool() {
        let format = FloatFormat::of_width(width);
        let (top, own) = (format.infinity() >> format.fraction, (near & format.infinity()) >> format.fraction);
        let exponent = [
            0,
            0,
            1,
            2,
            top,
            top - 1,
            format.bias() + random.u64(..15),
            own,
            own + 1,
            own + 2,
            own + random.u64(..60),
            format.bias().wrapping_sub(own),
        ];
        bits = bits & !format.infinity() | (exponent[random.usize(..exponent.len())] & top) << format.fraction;
    }
    bits & u64::MAX >> (64 - width)
}

/// Clocks the unit once for each set of operands, and gives each result.
fn run(unit: &Unit, operands: &[Vec<BigUint>]) -> Vec<BigUint> {
    let (body, order) = (&unit.body, unit.body.live_cells(false));
    let mut values: HashMap<Value, BigUint> = order.iter().map(|&value| (value, BigUint::ZERO)).collect();
    let (mut results, mut in_blocks) = (Vec::new(), HashMap::<Value, VecDeque<BigUint>>::new());
    let apply = |operator: Operator, value: Value, values: &HashMap<Value, BigUint>| {
        let args: Vec<_> = body.cells[value].args.iter().map(|arg| (&values[arg], body.cells[*arg].width)).collect();
        operator.evaluate(&args, body.cells[value].width)
    };
    for inputs in operands.iter().chain(operands.iter().cycle().take(unit.latency as usize)) {
        values.extend(body.inputs().map(|(_, value)| value).zip(inputs.iter().cloned()));
        for &value in &order {
            let bits = match &body.cells[value].kind {
                Kind::Const(bits) => bits.clone(),
                Kind::Logic(operator) => apply(*operator, value, &values),
                _ => continue,
            };
            values.insert(value, bits);
        }
        results.push(values[&body.outputs[0].1].clone());
        let next = order.iter().filter_map(|&value| match &body.cells[value].kind {
            Kind::Register { .. } => Some((value, values[&body.cells[value].args[0]].clone())),
            Kind::Unit(block) => {
                let stages = in_blocks.entry(value).or_default();
                stages.push_front(apply(block.key.operator, value, &values));
                Some((value, stages.get(block.latency as usize - 1)?.clone()))
            }
            _ => None,
        });
        let next: Vec<_> = next.collect();
        values.extend(next);
    }
    results.split_off(unit.latency as usize)
}

fn check(board: &str, operator: Operator, is_urgent: bool, widths: &[u32], width: u32, samples: usize) {
    check_unit(board, UnitKey { is_urgent, ..UnitKey::new(operator, widths, width) }, samples);
}

fn check_unit(board: &str, key: UnitKey, samples: usize) {
    let (operator, width, widths) = (key.operator, key.width, Vec::from_iter(key.operands.iter().map(|it| it.0)));
    let samples = samples * std::env::var("SLUICE_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap());
    let (board, mut random) = (Board::find(board).unwrap(), fastrand::Rng::with_seed(u64::from(width)));
    let mut near = 0;
    let mut operand = |&width: &u32| {
        near = sample(&mut random, width, near);
        BigUint::from(near) & mask(width)
    };
    let mut operands: Vec<Vec<BigUint>> = (0..samples).map(|_| widths.iter().map(&mut operand).collect()).collect();
    operands.iter_mut().filter(|_| key.is_square).for_each(|factors| factors[1] = factors[0].clone());
    for (operands, found) in operands.iter().zip(run(&Units::new(&board).get(&key), &operands)) {
        let expected = operator.evaluate(&operands.iter().zip(widths.iter().copied()).collect::<Vec<_>>(), width);
        assert_eq!(
            format!("{found:x}"),
            format!("{expected:x}"),
            "{operator:?} to {width} bits of {:x?}",
            operands.iter().map(BigUint::to_u64_digits).collect::<Vec<_>>()
        );
    }
}

#[test]
fn adders() {
    for (width, is_urgent) in [16, 32, 64].into_iter().flat_map(|width| [(width, false), (width, true)]) {
        check("ecp5-ddr", FAdd, is_urgent, &[width; 2], width, 600);
    }
}

#[test]
fn other_float_arithmetic() {
    for width in [16, 32, 64] {
        for (operator, operands) in [(FMul, 2), (FDiv, 2), (FSqrt, 1), (Fma, 3)] {
            check("ecp5-ddr", operator, false, &vec![width; operands], width, 150);
        }
        [FEq, FLt, FLe].into_iter().for_each(|operator| check("ecp5-ddr", operator, false, &[width; 2], 1, 150));
    }
}

#[test]
fn flushing_arithmetic_with_and_without_hard_blocks() {
    for (operator, operands) in [(FAddFlush, 2), (FMulFlush, 2), (FMulAddFlush, 3)] {
        ["a10gx", "ecp5-ddr"].into_iter().for_each(|board| check(board, operator, false, &vec![32; operands], 32, 100));
    }
}

#[test]
fn conversions() {
    for float in [16, 32, 64] {
        [16, 32, 64]
            .into_iter()
            .filter(|&to| to != float)
            .for_each(|to| check("ecp5-ddr", FConvert, false, &[float], to, 150));
        for integer in [1, 8, 32, 64] {
            [SToF, UToF].into_iter().for_each(|operator| check("ecp5-ddr", operator, false, &[integer], float, 60));
            [FToS, FToU].into_iter().for_each(|operator| check("ecp5-ddr", operator, false, &[float], integer, 60));
        }
    }
}

#[test]
fn integers() {
    for width in [1, 2, 7, 32, 64] {
        [UDiv, URem, SDiv, SRem, Shl, LShr, AShr]
            .into_iter()
            .for_each(|operator| check("ecp5-ddr", operator, false, &[width; 2], width, 40));
        [LeadingZeros, CountOnes]
            .into_iter()
            .for_each(|operator| check("ecp5-ddr", operator, false, &[width], width, 40));
    }
    for (a, b, width) in [
        (1, 1, 1),
        (3, 20, 23),
        (2, 2, 8),
        (18, 18, 36),
        (19, 5, 19),
        (32, 32, 32),
        (32, 33, 66),
        (64, 64, 64),
        (64, 40, 128),
    ] {
        for (board, operator) in [("ecp5-ddr", Mul), ("ecp5-ddr", SMul), ("a10gx", Mul), ("a10gx", SMul)] {
            check(board, operator, false, &[a, b], width, 60);
        }
    }
}

#[test]
fn squares_and_urgent_products() {
    for (operator, bits, width) in
        [(Mul, 32, 32), (Mul, 40, 80), (SMul, 32, 64), (SMul, 9, 18), (FMul, 32, 32), (FMul, 64, 64)]
    {
        for (is_square, is_urgent) in [(true, false), (true, true), (false, true)] {
            check_unit("ecp5-ddr", UnitKey { is_square, is_urgent, ..UnitKey::new(operator, &[bits; 2], width) }, 40);
        }
    }
}
