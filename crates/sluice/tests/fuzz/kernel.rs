//! Writes a random test file. Its kernel is valid by construction: indices stay in bounds, loops have a bound, no
//! operation is undefined, floats stay normal, and each work-item has its own share of every buffer that it writes.

use crate::draft::{Draft, Sort, mark};
use std::collections::BTreeSet;

/// The elements of each buffer that one work-item may use.
pub const SHARE: u32 = 128;
/// No argument that bounds a loop is greater.
pub const MOST_TRIPS: u32 = 9;

pub struct Array {
    pub name: String,
    pub element: &'static str,
    /// The size of each dimension.
    pub sizes: Vec<u32>,
    /// What follows the index, for an array of structs or vectors.
    pub field: &'static str,
    pub is_global: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Scope {
    pub depth: u32,
    /// How often the code here can run.
    pub runs: u32,
    /// How many copies of it unrolling can make.
    pub copies: u32,
    /// The nearest loop may be left early.
    pub may_jump: bool,
    /// Every work-item gets here, so a barrier may.
    pub is_uniform: bool,
}

pub struct Writer {
    pub random: fastrand::Rng,
    pub features: BTreeSet<&'static str>,
    pub arrays: Vec<Array>,
    /// The counters in scope, each with its greatest value.
    pub counters: Vec<(String, u32)>,
    pub statements_left: u32,
    pub names: u32,
    pub has_floats: bool,
    pub is_ndrange: bool,
    pub has_barriers: bool,
    pub has_channels: bool,
}

pub struct Generated {
    pub draft: Draft,
    pub features: BTreeSet<&'static str>,
}

pub fn generate(seed: u64) -> Generated {
    let mut random = fastrand::Rng::with_seed(seed);
    let is_ndrange = random.u8(..4) == 0;
    let mut writer = Writer {
        statements_left: random.u32(4..18),
        has_floats: random.u8(..4) == 0,
        has_barriers: is_ndrange && random.bool(),
        has_channels: !is_ndrange && random.u8(..4) == 0,
        is_ndrange,
        random,
        features: BTreeSet::new(),
        arrays: Vec::new(),
        counters: Vec::new(),
        names: 0,
    };
    Generated { draft: Draft(writer.file()), features: writer.features }
}

impl Writer {
    pub fn one_in(&mut self, odds: u32) -> bool {
        self.random.u32(..odds) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    pub fn note(&mut self, feature: &'static str) {
        self.features.insert(feature);
    }

    pub fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn file(&mut self) -> String {
        let (group, groups) = (self.pick(&[1, 2, 3, 4]), self.pick(&[1, 2, 3]));
        let rows = self.pick(&[1, 1, 2]);
        let items = if self.is_ndrange { group * groups * rows } else { 1 };
        let (parameters, buffers) = self.buffers(items * SHARE);
        let (mut range, mut head, mut body) = (String::new(), String::new(), String::new());
        if self.is_ndrange {
            self.note("NDRange");
            range = format!(" global={},{rows} group={group},{}", group * groups, self.pick(&[1, rows]));
            if range.ends_with(",1") && self.one_in(2) {
                self.note("attributes");
                let lanes = if group % 2 == 0 && self.one_in(2) { ", num_simd_work_items(2)" } else { "" };
                head = mark(Sort::Statement, format!("__attribute__((reqd_work_group_size({group}, 1, 1){lanes}))\n"));
            }
            if self.one_in(4) {
                self.note("compute units");
                head += &mark(Sort::Statement, format!("__attribute__((num_compute_units({})))\n", self.pick(&[2, 3])));
            }
            body += "const uint id = get_global_id(1) * get_global_size(0) + get_global_id(0);\n";
            body += "const uint items = get_global_size(0) * get_global_size(1);\n";
        }
        if self.has_barriers {
            body += "const uint peer = get_local_id(1) * get_local_size(0) + get_local_id(0);\n";
            body += "const uint peers = get_local_size(0) * get_local_size(1);\n__local uint tile[8];\n";
        }
        body += &format!("uint v0 = n, v1 = {}, v2 = 7, v3 = m;\n", if self.is_ndrange { "id" } else { "1" });
        if self.has_channels {
            // A channel whose calls are all in dead code lacks an end.
            body += "uint held = 0;\nASK(n);\nv2 = ANSWER();\n";
            self.note("channels");
        }
        if self.has_floats {
            self.note("floats");
            body += "float f0 = 0.5f, f1 = n;\n";
        }
        for _ in 0..self.random.u8(..3) {
            body += &self.declare_array(true);
        }
        while self.statements_left > 0 {
            body += &self.statement(Scope { runs: items.div_ceil(3), copies: 1, is_uniform: true, ..Scope::default() });
        }
        body += &self.results();

        let boards: Vec<_> = sluice_board::Board::built_in().collect();
        let board = &boards[self.random.usize(..boards.len())];
        let clock = (board.clock_mhz * self.pick(&[0.25, 0.5, 1.0, 1.0, 1.3])).round();
        let mut file = format!("//! boards: {}\n//! clock: {clock}\n", board.name);
        file += &format!("//! stalls: {}\n", self.random.u16(..));
        for least in [4, 0] {
            let (n, m) = (self.random.u32(least..=MOST_TRIPS), self.random.u32(least..=MOST_TRIPS));
            file += &mark(Sort::Statement, format!("//! run: fuzzed {buffers} u32={n} u32={m}{range}\n"));
        }
        if self.features.contains("structs") {
            file += "\ntypedef struct { uint key; ushort low; uchar tag[2]; } Record;\n";
        }
        if self.features.contains("helper functions") {
            file += crate::idiom::HELPERS;
        }
        if self.features.contains("channels") {
            file += &self.server();
        }
        format!("{file}\n{head}__kernel void fuzzed({parameters}, uint n, uint m)\n{{\n{body}}}\n")
    }

    /// An autorun kernel that answers requests. PoCL, which has no channels, computes the answer in place.
    fn server(&mut self) -> String {
        let [requests, replies] = [(); 2].map(|()| self.pick(&[0, 1, 2, 5, 40]));
        let answer = self.pick(&[
            "read_channel_intel(replies)",
            "({ bool got; do held = read_channel_nb_intel(replies, &got); while (!got); held; })",
        ]);
        format!(
            "\n#ifdef INTELFPGA_CL\n#pragma OPENCL EXTENSION cl_intel_channels : enable\n\
             channel uint requests __attribute__((depth({requests})));\n\
             channel uint replies __attribute__((depth({replies})));\n\
             __attribute__((max_global_work_dim(0), autorun)) __kernel void serve(void) {{\n\
             while (true) write_channel_intel(replies, read_channel_intel(requests) * 3 + 1);\n}}\n\
             #define ASK(x) write_channel_intel(requests, x)\n#define ANSWER() {answer}\n\
             #else\n#define ASK(x) held = (x) * 3 + 1\n#define ANSWER() held\n#endif\n"
        )
    }

    /// The buffer parameters, and their arguments in a `run` directive.
    fn buffers(&mut self, count: u32) -> (String, String) {
        let may_alias = self.one_in(3);
        let mut buffers = vec![("out", "uint", "", format!("u32[{count}]=zero"))];
        buffers.push(("a", "uint", "", format!("u32[{count}]={}", self.pick(&["bits", "runs:6", "below:20"]))));
        if may_alias && !self.one_in(3) {
            self.note("aliasing");
            buffers.push(("b", "uint", "", "same=1".into()));
        } else {
            buffers.push(("b", "uint", "", format!("u32[{count}]=bits")));
        }
        match self.random.u8(..7) {
            0 => buffers.push(("c", "uchar", "", format!("u8[{count}]=bits"))),
            1 => buffers.push(("c", "short", "", format!("i16[{count}]=bits"))),
            2 => buffers.push(("c", "ulong", "", format!("u64[{count}]=bits"))),
            3 => buffers.push(("c", "Record", ".low", format!("u64[{count}]=bits"))),
            4 => buffers.push(("c", "uint4", ".z", format!("u32[{}]=bits", 4 * count))),
            _ => {}
        }
        let restrict = if may_alias { "" } else { "restrict " };
        let parameters: Vec<_> =
            buffers.iter().map(|(name, element, ..)| format!("__global {element} *{restrict}{name}")).collect();
        for &(name, element, field, _) in &buffers[1..] {
            self.add_array(Array { name: name.into(), element, sizes: vec![SHARE], field, is_global: true });
        }
        (parameters.join(", "), buffers.into_iter().map(|(.., argument)| argument).collect::<Vec<_>>().join(" "))
    }

    fn add_array(&mut self, array: Array) {
        match array.element {
            "Record" => self.note("structs"),
            "uint4" => self.note("vectors"),
            _ => {}
        }
        self.arrays.push(array);
    }

    /// Declares and fills an array. It is one part, since a use without it does not compile.
    pub fn declare_array(&mut self, is_outermost: bool) -> String {
        let name = self.fresh("t");
        let (element, field) =
            self.pick(&[("uint", ""), ("uint", ""), ("uint", ""), ("uchar", ""), ("Record", ".key"), ("uint4", ".y")]);
        let sizes: Vec<u32> =
            self.pick(&[&[4][..], &[5], &[8], &[16], &[24], &[64], &[4, 4], &[3, 8], &[8, 2]]).to_vec();
        let is_local = !self.is_ndrange && is_outermost && self.one_in(3);
        self.note(if is_local { "local arrays" } else { "private arrays" });
        let mut attribute = String::new();
        if sizes.iter().all(|size| size.is_power_of_two()) && self.one_in(3) {
            self.note("attributes");
            let choices = [
                "register",
                "memory",
                "numbanks(2)",
                "numbanks(4)",
                "numbanks(3)",
                "bankwidth(8)",
                "max_replicates(1)",
                "private_copies(2)",
                "memory(\"MLAB\")",
                "memory(\"BLOCK_RAM\")",
                "doublepump",
            ];
            attribute = mark(Sort::Statement, format!(" __attribute__(({}))", self.pick(&choices)));
        }
        let count: u32 = sizes.iter().product();
        let place = match sizes[..] {
            [_, columns] => format!("{name}[k / {columns}][k % {columns}]"),
            _ => format!("{name}[k]"),
        };
        let value =
            if element == "Record" { "(Record){k * 5, k, {1, 2}}".into() } else { format!("({element})(k * 5)") };
        let text = format!(
            "{}{element} {name}{}{attribute};\n{}for (int k = 0; k < {count}; k++) {place} = {value};\n",
            if is_local { "__local " } else { "" },
            sizes.iter().map(|size| format!("[{size}]")).collect::<String>(),
            if count <= 16 && self.one_in(2) { "#pragma unroll\n" } else { "" },
        );
        self.add_array(Array { name, element, sizes, field, is_global: false });
        mark(Sort::Statement, text)
    }

    /// Stores the variables and a hash of each array, so that no work is dead.
    fn results(&mut self) -> String {
        let mut text = String::new();
        for Array { name, sizes, field, .. } in self.arrays.iter().filter(|array| !array.is_global) {
            let index = sizes.get(1).map_or("[k]".into(), |columns| format!("[k / {columns}][k % {columns}]"));
            let count: u32 = sizes.iter().product();
            let unroll = if count <= 8 { "#pragma unroll\n" } else { "" };
            let hash = format!("{unroll}for (int k = 0; k < {count}; k++) v3 = v3 * 3 + {name}{index}{field};\n");
            text += &mark(Sort::Statement, hash);
        }
        let floats = if self.has_floats { &["as_uint(f0)", "as_uint(f1)"][..] } else { &[] };
        for (at, value) in ["v0", "v1", "v2", "v3"].iter().chain(floats).enumerate() {
            let base = if self.is_ndrange { "id * 8 + " } else { "" };
            text += &mark(Sort::Statement, format!("out[{base}{at}] = {value};\n"));
        }
        text
    }
}
