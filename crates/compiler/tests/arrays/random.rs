//! Seeded kernels, run on the interpreter as they are written and as they are built.

use fastrand::Rng;
use sluice_ir::*;
use sluice_opt::{Fabric, Purpose, RamCost, layout};

const KERNELS: u64 = 60;
const BUFFER_BYTES: u64 = 2048;

fn pick<T: Clone>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())].clone()
}

fn outcome(kernel: &Kernel) -> Vec<u8> {
    let mut random = Rng::with_seed(1);
    let mut memory: Vec<u8> = (0..3 * BUFFER_BYTES).map(|_| random.u8(..)).collect();
    let arguments = [1, 2].map(|number| Argument::Buffer { address: number * BUFFER_BYTES, bytes: BUFFER_BYTES });
    interpret::run(kernel, &Launch { arguments: arguments.into(), range: NdRange::TASK }, &mut memory).unwrap();
    memory
}

/// The kernels as built, once each is seen to give what its source does.
fn build(body: impl Fn(&mut Rng) -> String) -> Vec<Kernel> {
    let kernel = |seed| {
        let body = body(&mut Rng::with_seed(seed));
        format!("__kernel void k{seed}(__global const int *restrict x, __global int *restrict y) {{\n{body}}}\n")
    };
    let sources: Vec<String> = (0..KERNELS).map(kernel).collect();
    let [written, optimized] =
        [Purpose::Checking, Purpose::Hardware].map(|purpose| super::program(&sources.concat(), purpose));
    // RAM this dear makes banks pay wherever they are possible.
    let ram = |_: &Memory, width: u32, depth: u32| RamCost { blocks: 0, luts: 100 * u64::from((width + 1) * depth) };
    let built = sluice_opt::arrange_memories(&optimized.kernels, &Fabric { ram: &ram, ram_blocks: 0 });
    for ((written, built), source) in written.kernels.iter().zip(&built).zip(&sources) {
        assert!(outcome(written) == outcome(built), "{source}");
    }
    built
}

/// An index below `size`, that differs for each `k` below `count`. `p` is any number, and `q` any from 0 up.
fn index(random: &mut Rng, size: u32, count: u32) -> String {
    let (room, mask) = (size - count + 1, (1 << size.ilog2()) - 1);
    let forms = [
        "k".to_owned(),
        format!("q % {room} + k"),
        format!("(i + k) % {size}"),
        format!("(q + k) % {size}"),
        format!("((uint)p + k) % {size}"),
        format!("(p + k) & {mask}"),
        format!("(p ^ k) & {mask}"),
        format!("{} - k - i % {room}", size - 1),
        format!("q / 16 % {size}"),
        format!("(i + 2 * k) % {size}"),
    ];
    pick(random, &forms)
}

fn banked_body(random: &mut Rng) -> String {
    let (rows, columns) = (pick(random, &[4, 5, 8, 12]), pick(random, &[4, 6, 7, 8]));
    let attribute = match random.u32(..8) {
        0 => format!("__attribute__((numbanks({})))", random.u32(2..12)),
        1 => format!("__attribute__((numbanks({}), bankwidth({})))", random.u32(1..5), 1 << random.u32(..5)),
        2 => format!("__attribute__((bank_bits({}, 3)))", random.u32(..3)),
        _ => String::new(),
    };
    let mut body = format!(
        "{} a[{rows}][{columns}] {attribute};
         for (int i = 0; i < {rows} * {columns}; i++) a[i / {columns}][i % {columns}] = x[i];
         for (int i = 0; i < 16; i++) {{ int p = x[i] >> 1, q = x[i + 99] & 0x7fffffff >> 1; uint sum = 0;\n",
        pick(random, &["uint", "uint", "ushort", "uchar"])
    );
    for _ in 0..random.u32(1..4) {
        let count = random.u32(2..5);
        let element = match random.u32(..4) {
            0 => format!("a[{}][{}]", index(random, rows, count), index(random, columns, count)),
            1 => format!("a[{}][q % {columns}]", index(random, rows, count)),
            2 => format!("a[i % {rows}][{}]", index(random, columns, count)),
            _ => format!("(&a[0][0])[{}]", index(random, rows * columns, count)),
        };
        let statements = [
            format!("sum = 3 * sum + {element};"),
            format!("{element} = p + k;"),
            format!("{element} += p >> k;"),
            format!("if (p >> k & 1) {element} = sum; else a[0][k] = k;"),
            "{ int at = q % 9 - 3 + k; if (at >= 0) sum = 5 * sum + (&a[0][0])[at]; }".to_owned(),
        ];
        body += &format!("#pragma unroll\nfor (int k = 0; k < {count}; k++) {}\n", pick(random, &statements));
    }
    body + &format!("y[i] = sum; }}\nfor (int i = 0; i < {rows} * {columns}; i++) y[16 + i] = (&a[0][0])[i];\n")
}

#[test]
fn banks_hold_what_the_array_would() {
    let is_banked = |kernel: &&Kernel| kernel.memories.values().filter(|memory| memory.name == "a").count() > 2;
    assert!(build(banked_body).iter().filter(is_banked).count() as u64 > KERNELS / 2);
}

fn shifting_body(random: &mut Rng) -> String {
    let (by, words) = (pick(random, &[1, 1, 1, 2, 3]), random.u32(70..100));
    let (low, high) = (random.u32(..4), words - by - random.u32(..4));
    let shifts = [
        format!("for (int k = {low}; k < {high}; k++) a[k] = a[k + {by}];"),
        format!("for (int k = {high}; k > {low}; k--) a[k + {by} - 1] = a[k - 1];"),
        format!("for (int k = {low}; k < {high} - 1; k += 2) {{ a[k] = a[k + {by}]; a[k + 1] = a[k + 1 + {by}]; }}"),
        format!("for (int k = {low}; k < {high}; k++) a[k + {by}] = a[k];"),
        format!("for (int k = 0; k < {words}; k++) a[k] = k >= {high} ? p + k : k == {low} ? 5 : a[k + {by}];"),
        format!("for (int k = {words} - 1; k >= 0; k -= 1) if (2 * k - 1 > 2 * {by} + {low}) a[k] = a[k - {by}];"),
    ];
    let shift = format!("\n#pragma unroll\n{}\n", pick(random, &shifts));
    let mut body = format!(
        "{} a[{words}] = {{0}};\n#pragma unroll {}\nfor (int i = 0; i < 91; i++) {{ int p = x[i]; uint sum = 0;\n",
        pick(random, &["int", "char", "long"]),
        pick(random, &[1, 1, 3])
    );
    body += &shift;
    for _ in 0..random.u32(..4) {
        let at = random.u32(..words);
        let statements = [
            format!("if (p & 16) {{ {shift} }}"),
            format!("if (p % 40 == 0) {{\n#pragma unroll\nfor (int k = {}; k < {words}; k++) a[k] = p; }}", at / 2),
            format!("a[{at}] ^= p;"),
            format!("sum += a[{at}];"),
            format!("sum += a[(uint)p % {words}];"),
        ];
        body += &pick(random, &statements);
    }
    body + &format!("a[{low}] += p; a[{high}] = p >> 9; y[i] = sum + a[{low} + {by}] + 3 * a[{high} - 1]; }}\n")
}

#[test]
fn shift_registers_hold_what_the_array_would() {
    let has_ring = |kernel: &&Kernel| kernel.memories.values().any(|memory| layout::delay_line(memory).is_some());
    assert!(build(shifting_body).iter().filter(has_ring).count() as u64 > KERNELS / 3);
}
