//! Each of Sluice's own parsers gets damaged copies of a good input. It may accept or refuse one, but never panic.
//! `FUZZ_MUTANTS` multiplies their number.

use sluice_board::Board;
use sluice_compiler::{Binary, Log, Options, Source};
use sluice_runner::{Script, Value, npy};
use std::panic::{AssertUnwindSafe, catch_unwind};

const ODD_WORDS: [&str; 16] = [
    "",
    "0",
    "-1",
    "65536",
    "4294967295",
    "4294967296",
    "18446744073709551616",
    "1e999",
    "(",
    ")",
    ",",
    "\"",
    "=",
    "é",
    "\n",
    "%",
];

const DIALECT: &str = r#"
#pragma OPENCL EXTENSION cl_intel_channels : enable
typedef struct { int key; float tag[2] __attribute__((numbanks(2))); } Pair;
channel Pair links[2] __attribute__((depth(4)));
__attribute__((max_global_work_dim(0), autorun, num_compute_units(1))) kernel void relay(void) {
    write_channel_intel(links[get_compute_id(0) + 1], read_channel_intel(links[0]));
}
kernel void k(global int *restrict x, local int *scratch __attribute__((local_mem_size(64))), int n) {
    int table[8] __attribute__((memory("MLAB"), bank_bits(1), bankwidth(4)));
#pragma ivdep safelen(2) array(table)
#pragma unroll 2
    for (int i = 0; i < n; i++)
        table[i & 7] = scratch[i & 3] = x[i];
    write_channel_intel(links[0], (Pair){table[n & 7]});
    printf("%5.2v2hlf %-3d %s\n", (float2)(1), read_channel_intel(links[1]).key, "end");
}
"#;

/// Words, and each other byte by itself.
fn pieces(bytes: &[u8]) -> Vec<&[u8]> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    bytes.chunk_by(|a, b| is_word(a) && is_word(b)).collect()
}

fn mutant(good: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut parts = pieces(good);
    for _ in 0..random.u8(1..4) {
        let (at, other) = (random.usize(..parts.len()), random.usize(..parts.len()));
        let numbers: Vec<usize> =
            (0..parts.len()).filter(|&at| parts[at].first().is_some_and(u8::is_ascii_digit)).collect();
        let odd = ODD_WORDS[random.usize(..ODD_WORDS.len())].as_bytes();
        match random.u8(..10) {
            0 => parts.truncate(at + 1),
            1 => parts.swap(at, other),
            2 => parts.insert(at, parts[other]),
            3..=5 => parts[at] = odd,
            _ => parts[random.choice(numbers).unwrap_or(at)] = odd,
        }
    }
    parts.concat()
}

/// `parse` gives whether it accepts the input.
fn survives(good: &[u8], mutants: u64, parse: impl Fn(&[u8]) -> bool) {
    assert!(parse(good), "the good input is refused");
    let scale: u64 = std::env::var("FUZZ_MUTANTS").map_or(1, |scale| scale.parse().unwrap());
    let verdict = |seed| {
        let input = mutant(good, &mut fastrand::Rng::with_seed(seed));
        catch_unwind(AssertUnwindSafe(|| parse(&input)))
            .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&input)))
    };
    assert!((0..mutants * scale).filter(|&seed| !verdict(seed)).count() > 0, "every damaged input is accepted");
}

fn survives_text(good: &str, mutants: u64, parse: impl Fn(&str) -> bool) {
    survives(good.as_bytes(), mutants, |bytes| parse(&String::from_utf8_lossy(bytes)));
}

fn program(source: &str, board: &Board) -> Option<sluice_ir::Program> {
    let mut log = Log::default();
    Binary::from_source(Source::Text(source), &Options::default(), board, &mut log)?.program(&mut log)
}

fn default_board() -> Board {
    Board::find(sluice_board::DEFAULT_BOARD).unwrap()
}

#[test]
fn the_dialect() {
    survives_text(DIALECT, 25, |source| program(source, &default_board()).is_some());
}

#[test]
fn the_text_of_the_ir() {
    let kernel =
        program(include_str!("../../../examples/bench/histogram.cl"), &default_board()).unwrap().kernels.remove(0);
    survives_text(&kernel.to_string(), 1000, |text| text.parse::<sluice_ir::Kernel>().is_ok());
}

#[test]
fn board_files() {
    let copy = program("kernel void k(global int *x, int n) { while (n--) x[n] += 1; }", &default_board()).unwrap();
    survives_text(include_str!("../../board/boards/ecp5-ddr.toml"), 200, |text| {
        Board::parse(text)
            .is_ok_and(|board| sluice_compiler::hardware("k", &copy, &board, &mut Log::default()).is_some())
    });
}

#[test]
fn stored_programs() {
    survives(include_bytes!("../../../tests/formats/v1.aocx"), 300, |bytes| Binary::from_bytes(bytes).is_ok());
}

#[test]
fn build_options() {
    survives_text("-DN=4 -I 'a b' -U X -cl-std=CL1.2 -fp-relaxed", 1000, |line| Options::from_line(line).is_ok());
}

#[test]
fn launches() {
    let line = "k global=8,4 group=4,2 f32[4,2]=within:1 u32[9]=below:7 i32=1,2 local=64 and j same=0 i64[3]=steps:2 then k @out";
    survives_text(line, 1000, |line| Script::parse(&line.split(' ').collect::<Vec<_>>(), 0).is_ok());
}

#[test]
fn arrays() {
    let script = Script::parse(&["k", "f32[3,2]=ramp:1"], 0).unwrap();
    let Value::Buffer(array) = &script.stages[0][0].values[0] else { panic!("it is a buffer") };
    survives(&npy::encode(array), 2000, |bytes| npy::decode(bytes).is_ok());
}
