//! Holds each math function to the error that OpenCL 1.2 allows it, and to its special values.
//!
//! `ACCURACY_COUNT` is the number of seeded inputs for each. The ignored tests try every `float`.

mod mpfr;

use libtest_mimic::{Arguments, Failed, Trial};
use sluice_compiler::{Binary, Log, Options, Source};
use sluice_ir::{Argument, FloatFormat, Launch, NdRange, Operator};
use sluice_runtime::{Ended, Executable, Settings};

/// The call, MPFR's name if that differs, and the bound in units in the last place. Exact results are within a half.
#[rustfmt::skip]
const FUNCTIONS: &[(&str, &str, f64)] = &[
    ("acos(x)", "", 4.0), ("acosh(x)", "", 4.0), ("acospi(x)", "", 5.0), ("asin(x)", "", 4.0), ("asinh(x)", "", 4.0),
    ("asinpi(x)", "", 5.0), ("atan(x)", "", 5.0), ("atan2(x, y)", "", 6.0), ("atan2pi(x, y)", "", 6.0),
    ("atanh(x)", "", 5.0), ("atanpi(x)", "", 5.0), ("cbrt(x)", "", 2.0), ("ceil(x)", "rint_ceil", 0.0),
    ("cos(x)", "", 4.0), ("cosh(x)", "", 4.0), ("cospi(x)", "", 4.0), ("erf(x)", "", 16.0), ("erfc(x)", "", 16.0),
    ("exp(x)", "", 3.0), ("exp10(x)", "", 3.0), ("exp2(x)", "", 3.0), ("expm1(x)", "", 3.0), ("fdim(x, y)", "dim", 0.5),
    ("floor(x)", "rint_floor", 0.0), ("fmod(x, y)", "", 0.0), ("hypot(x, y)", "", 4.0), ("ldexp(x, n)", "mul_2si", 0.5),
    ("lgamma(x)", "", 16.0), ("log(x)", "", 3.0), ("log10(x)", "", 3.0), ("log1p(x)", "", 2.0), ("log2(x)", "", 3.0),
    ("pow(x, y)", "", 16.0), ("pown(x, n)", "pow_si", 16.0), ("powr(x, y)", "", 16.0), ("remainder(x, y)", "", 0.0),
    ("rint(x)", "rint_roundeven", 0.0), ("rootn(x, n)", "rootn_si", 16.0), ("round(x)", "rint_round", 0.0),
    ("rsqrt(x)", "rec_sqrt", 2.0), ("sin(x)", "", 4.0), ("sinh(x)", "", 4.0), ("sinpi(x)", "", 4.0),
    ("sqrt(x)", "", 0.5), ("tan(x)", "", 5.0), ("tanh(x)", "", 5.0), ("tanpi(x)", "", 6.0),
    ("tgamma(x)", "gamma", 16.0), ("trunc(x)", "rint_trunc", 0.0),
];

type Libm = fn(f64) -> f64;
const EXHAUSTIVE: &[(&str, Libm)] = &[
    ("sqrt(x)", f64::sqrt),
    ("exp(x)", f64::exp),
    ("log(x)", f64::ln),
    ("sin(x)", f64::sin),
    ("cos(x)", f64::cos),
    ("rsqrt(x)", |x| 1.0 / x.sqrt()),
];

/// The bound of every function in `half` that is not exact.
const HALF_BOUND: f64 = 1.0;

fn number(name: &str, default: u32) -> u32 {
    std::env::var(name).map_or(default, |text| text.parse().expect("a whole number"))
}

fn main() {
    let mut trials = Vec::new();
    for &(call, reference, bound) in FUNCTIONS {
        let name = call.split('(').next().unwrap();
        let reference = if reference.is_empty() { name } else { reference };
        for ty in [Type("half", 16), Type("float", 32), Type("double", 64)] {
            let bound = if ty.1 == 16 { bound.min(HALF_BOUND) } else { bound };
            trials.push(Trial::test(format!("{}::{name}", ty.0), move || sample(call, reference, ty, bound)));
        }
        if let Some(&(_, libm)) = EXHAUSTIVE.iter().find(|(known, _)| *known == call) {
            let trial = Trial::test(format!("every_float::{name}"), move || exhaust(call, libm, bound));
            trials.push(trial.with_ignored_flag(true));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

/// Its name and bits.
#[derive(Clone, Copy)]
struct Type(&'static str, u32);

impl Type {
    fn decode(self, bits: u64) -> f64 {
        f64::from_bits(Operator::FConvert.evaluate_float([bits, 0, 0], self.1, 64))
    }

    fn encode(self, real: f64) -> u64 {
        Operator::FConvert.evaluate_float([real.to_bits(), 0, 0], 64, self.1)
    }

    /// The power of two that is a unit in the last place.
    fn ulp(self, real: f64) -> i32 {
        let format = FloatFormat::of_width(self.1);
        ((real.abs().to_bits() >> 52) as i32 - 1023).max(1 - format.bias() as i32) - format.fraction as i32
    }

    /// A NaN, an infinity or an exact zero must be met exactly. `distance` measures the rest.
    fn error(self, found: f64, truth: f64, distance: impl FnOnce(f64) -> f64) -> f64 {
        let largest = self.decode(FloatFormat::of_width(self.1).infinity() - 1);
        let holds = |condition: bool| if condition { 0.0 } else { f64::INFINITY };
        match () {
            _ if truth.is_nan() || found.is_nan() => holds(truth.is_nan() && found.is_nan()),
            _ if truth.is_sign_negative() != found.is_sign_negative() => f64::INFINITY,
            _ if truth.abs() > largest => holds(found.abs() >= largest && (truth.is_finite() || found == truth)),
            _ if found.is_infinite() => distance(largest.copysign(found)) + 1.0,
            _ => distance(found),
        }
    }
}

/// A function as a kernel over pairs of 64-bit words.
struct Runner(Executable);

impl Runner {
    fn new(call: &str, Type(name, width): Type) -> Result<Self, Failed> {
        let bits = ["ushort", "uint", "ulong"][width as usize / 32];
        let source = format!(
            "kernel void f(global ulong2 *io) {{
                ulong2 in = io[get_global_id(0)];
                {name} x = as_{name}(({bits})in.x), y = as_{name}(({bits})in.y);
                int n = in.y;
                io[get_global_id(0)].x = as_{bits}({call});
            }}"
        );
        // This board keeps subnormals, as the reference does.
        let settings = Settings { target: "emu".parse()?, board: Some("de5net".into()), ..Settings::default() };
        let mut log = Log::default();
        let binary = Binary::from_source(Source::Text(&source), &Options::default(), &settings.board(None)?, &mut log);
        Ok(Self(binary.and_then(|binary| Executable::new(&binary, &settings, &mut log)).ok_or_else(|| log.render())?))
    }

    fn run(&self, inputs: &[[u64; 2]]) -> Vec<u64> {
        let mut memory: Vec<u8> = inputs.iter().flatten().flat_map(|word| word.to_le_bytes()).collect();
        let launch = Launch {
            arguments: vec![Argument::Buffer { address: 0, bytes: memory.len() as u64 }],
            range: NdRange { global: [inputs.len() as u32, 1, 1], ..NdRange::TASK },
        };
        let mut engine = self.0.engine.lock().unwrap();
        engine.start(0, &launch, &mut memory);
        let ended = std::iter::repeat_with(|| engine.run(1 << 40, &mut memory)).flatten().next();
        assert!(matches!(ended, Some(Ended::Finished { .. })));
        memory.as_chunks().0.iter().step_by(2).map(|&word| u64::from_le_bytes(word)).collect()
    }
}

/// Every pair of special values, then seeded ones: any bits, moderate sizes, and neighbours of the special values.
fn inputs(call: &str, ty: Type) -> Vec<[u64; 2]> {
    let infinity = FloatFormat::of_width(ty.1).infinity();
    let quarter_turn = std::f64::consts::FRAC_PI_2;
    // The last two are the float and the double that lie nearest a whole number of quarter turns.
    let reals =
        [0.5, 1.0, 1.5, 2.0, 3.0, quarter_turn, 16367173.0 * 2f64.powi(72), 6381956970095103.0 * 2f64.powi(797)];
    let magnitudes = [0, 1, infinity - 1, infinity, infinity + 1].into_iter().chain(reals.map(|real| ty.encode(real)));
    let special: Vec<u64> = magnitudes.flat_map(|bits| [bits, bits | 1 << (ty.1 - 1)]).collect();
    let seconds = match call {
        _ if call.ends_with("n)") => [0, 1, -1, 2, -2, 3, -3, i32::MAX, i32::MIN].map(|n| n as u64).into(),
        _ if call.ends_with("y)") => special.clone(),
        _ => vec![0],
    };
    let mut pairs: Vec<_> = special.iter().flat_map(|&x| seconds.iter().map(move |&y| [x, y])).collect();
    let mut random = fastrand::Rng::with_seed(1);
    let real = |random: &mut fastrand::Rng| {
        let any = random.u64(..) >> (64 - ty.1);
        match random.u8(..4) {
            0 => any,
            1 => special[random.usize(..special.len())].abs_diff(any >> random.u32(8..ty.1)),
            _ => ty.encode((random.f64() * 2.0 - 1.0) * 2f64.powi(random.i32(-2..11))),
        }
    };
    for _ in 0..number("ACCURACY_COUNT", 200) {
        let (x, y, n) = (real(&mut random), real(&mut random), random.i32(..) >> random.u32(18..32));
        pairs.push([x, if call.ends_with("n)") { n as u64 } else { y }]);
    }
    pairs
}

fn verdict(call: &str, (error, at): (f64, String), bound: f64) -> Result<(), Failed> {
    println!("{call}: {error:.3} ulp at {at}");
    if error <= bound { Ok(()) } else { Err(format!("{call} is {error} ulp out at {at}; the bound is {bound}").into()) }
}

fn sample(call: &str, reference: &str, ty: Type, bound: f64) -> Result<(), Failed> {
    let (inputs, mut worst) = (inputs(call, ty), (0.0, String::new()));
    for (&[x, y], found) in inputs.iter().zip(Runner::new(call, ty)?.run(&inputs)) {
        let (x, found) = (ty.decode(x), ty.decode(found));
        let y = if call.ends_with("n)") { (y as i32).into() } else { ty.decode(y & u64::MAX >> (64 - ty.1)) };
        let exact = mpfr::evaluate(reference, x, y);
        let truth = match reference {
            // In these two cases MPFR departs from OpenCL.
            "rec_sqrt" if x == 0.0 => 1.0 / x,
            "powr" if y.is_nan() => y,
            _ => exact.nearest(),
        };
        // The specification does not bound `lgamma`. Near its roots, it is held to an absolute error.
        let scale = if reference == "lgamma" { truth.abs().max(1.0 / 64.0) } else { truth };
        let error = ty.error(found, truth, |found| exact.distance(found, ty.ulp(scale)));
        if error > worst.0 {
            worst = (error, format!("{x:e}, {y:e}: {found:e} for {truth:e}"));
        }
    }
    verdict(call, worst, bound)
}

/// `ACCURACY_STRIDE` skips inputs, for a shorter run.
fn exhaust(call: &str, libm: Libm, bound: f64) -> Result<(), Failed> {
    let (ty, mut worst) = (Type("float", 32), (0.0, String::new()));
    let (runner, mut all) = (Runner::new(call, ty)?, (0..1 << 32).step_by(number("ACCURACY_STRIDE", 1) as usize));
    let real = |bits: u64| f64::from(f32::from_bits(bits as u32));
    loop {
        let inputs: Vec<_> = all.by_ref().take(1 << 18).map(|x| [x, 0]).collect();
        if inputs.is_empty() {
            return verdict(call, worst, bound);
        }
        for (&[x, _], found) in inputs.iter().zip(runner.run(&inputs)) {
            let (x, found, truth) = (real(x), real(found), libm(real(x)));
            let error = ty.error(found, truth, |found| (found - truth).abs() * 2f64.powi(-ty.ulp(truth)));
            if error > worst.0 {
                worst = (error, format!("{x:e}: {found:e} for {truth:e}"));
            }
        }
    }
}
