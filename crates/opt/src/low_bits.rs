//! Folds what the low bits of a sum decide. Unrolling and counters with even steps leave much of it, such as
//! `32 * i + 5 == 0` and `(2 * i + 1) & 1`.

use crate::affine::{Affine, Polynomial};
use sluice_ir::{Operator::*, *};

pub fn run(kernel: &Kernel) -> Option<Kernel> {
    let affine = Affine::new(kernel);
    let known = kernel.insts.keys().filter_map(|value| Some((value, decided(&affine, value)?)));
    crate::known::replace(kernel, known.collect())
}

fn decided(affine: &Affine, value: Value) -> Option<u32> {
    let (kernel, inst) = (affine.kernel, &affine.kernel[value]);
    // How many of a sum's low bits never change, and what they hold.
    let steady = |sum: Polynomial| {
        let count = sum.granularity().trailing_zeros().min(kernel[inst.args[0]].width);
        (count, (u64::from(sum.constant_term() as u32) % (1 << count)) as u32)
    };
    match (&inst.op, &inst.args[..]) {
        (Op::Pure(Eq), &[a, b]) => (steady(affine.of(a).plus(&affine.of(b), -1)).1 != 0).then_some(0),
        (Op::Pure(And), &[sum, mask]) => {
            let (mask, (count, bits)) = (kernel.constant_u64(mask)?, steady(affine.of(sum)));
            (mask >> count == 0).then_some(bits & mask as u32)
        }
        (&Op::Pure(Slice(low)), &[sum]) => {
            let (count, bits) = steady(affine.of(sum));
            (low + inst.width <= count).then(|| bits >> low & u32::MAX >> (32 - inst.width))
        }
        _ => None,
    }
}
