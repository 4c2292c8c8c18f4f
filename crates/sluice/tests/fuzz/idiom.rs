//! Shapes that the compiler treats in their own way, and that chance seldom writes.

use crate::kernel::{SHARE, Writer};

/// Functions that the idioms call.
pub const HELPERS: &str = "\nuint mix(uint x, __private uint *state) {\nif (x & 1) return *state += x;\n*state ^= 5;\nreturn x >> 1;\n}\n\
    uint scan(__global uint *p, uint step, uint most) {\nuint k = 0;\nwhile (k < most && (p[k * step] & 3)) k++;\nreturn k;\n}\n";

/// How often a loop over global memory may start, times its lanes. Each access may wait for the one before.
const MOST_LOOP_RUNS: u32 = 64;

impl Writer {
    /// `runs` is how often the code here can run.
    pub fn idiom(&mut self, runs: u32) -> String {
        let at = self.random.usize(..self.arrays.len());
        match self.random.u8(..4) {
            0 => self.anywhere(at),
            _ if self.arrays[at].is_global => self.in_buffers(runs),
            _ => self.on_chip(at),
        }
    }

    fn anywhere(&mut self, at: usize) -> String {
        match self.random.u8(..5) {
            0 => {
                self.note("helper functions");
                format!("{{\nuint given = {};\nv{} = mix(given, &v3);\n}}\n", self.integer(1), self.random.u8(..3))
            }
            1 => {
                self.note("swaps");
                let (to, from) = (self.element_of(at, 0), self.element_of(at, 0));
                format!("{{\nuint old = {to};\n{to} = {from};\n{from} = old;\n}}\n")
            }
            2 => {
                self.note("exits that read a store");
                let (to, from) = (self.element_of(at, 0), self.element_of(at, 0));
                format!("{{\nint tries = 0;\ndo {{\n{to} += 3u;\n}} while (++tries < 4 && ({from} & 4));\n}}\n")
            }
            _ => {
                self.note("read-modify-write");
                format!("{} += 1u;\n", self.element_of(at, 1))
            }
        }
    }

    fn in_buffers(&mut self, runs: u32) -> String {
        let step = if self.is_ndrange { "items" } else { "1" };
        let (start, buffer, value) =
            (self.random.u32(..SHARE - 16).to_string(), self.pick(&["a", "b"]), self.integer(1));
        let first = format!("&{buffer}{}", self.own_share(&start));
        let lanes = self.pick(&[2, 3, 4, 8]);
        match self.random.u8(..9) {
            0 | 2 | 3 if runs * 2 > MOST_LOOP_RUNS => format!("*{first} += {value};\n"),
            0 => {
                self.note("ivdep");
                let lag = self.random.u8(1..6);
                let (to, from) = (self.own_share(&format!("k + {lag}")), self.own_share("k"));
                format!("#pragma ivdep safelen({lag})\nfor (int k = 0; k < 7; k++) a{to} = a{from} + v0;\n")
            }
            1 => {
                self.note("pointer selects");
                let place = self.own_share("v1 & 7");
                format!("({} ? a : b){place} += {value};\n", self.condition(0))
            }
            2 => {
                self.note("helper functions");
                format!("{} += scan({first}, {step}, m);\n", self.variable())
            }
            3 => {
                self.note("walking pointers");
                let keeps = self.pick(&["1", "(v0 >> k) & 1"]);
                format!(
                    "{{\n__global uint *p = {first};\nfor (uint k = 0; k < n; k++) if ({keeps}) {{\n*p = v1 + k;\np += {step};\n}}\n}}\n"
                )
            }
            4 => {
                self.note("type punning");
                let (element, count) = self.pick(&[("uchar", 3), ("ushort", 1)]);
                format!("((__global {element} *){first})[v2 & {count}] = {value};\n")
            }
            5 => {
                self.note("atomics");
                let operation = self.pick(&["add", "xor", "max", "xchg"]);
                format!("{{\nuint old = atomic_{operation}({first}, {value});\n{} += old;\n}}\n", self.variable())
            }
            6 if self.is_ndrange => {
                self.note("atomics");
                format!("atomic_add(&out[6 + ({} & 1)], {value});\n", self.integer(0))
            }
            6 | 7 if !self.is_ndrange => {
                self.note("vectors");
                let from = self.pick(&["a", "b"]);
                format!(
                    "vstore{lanes}(vload{lanes}(v0 & 3, {from} + {}) + {value}, 0, {first});\n",
                    self.random.u8(..9)
                )
            }
            _ if runs * lanes > MOST_LOOP_RUNS => format!("*{first} ^= {value};\n"),
            _ => {
                self.note("unrolled streams");
                let shift = self.random.u8(..9);
                let [to, from] = [0, shift].map(|shift| self.own_share(&format!("k * {lanes} + j + {shift}")));
                let guard = self.pick(&["", "", "if (j < m) "]);
                format!(
                    "for (int k = 0; k < n; k++) {{\n#pragma unroll\nfor (int j = 0; j < {lanes}; j++) {guard}{buffer}{to} = a{from} + v1;\n}}\n"
                )
            }
        }
    }

    fn on_chip(&mut self, at: usize) -> String {
        let (name, sizes, field) = (self.arrays[at].name.clone(), self.arrays[at].sizes.clone(), self.arrays[at].field);
        let (value, unroll) = (self.integer(1), self.pick(&["#pragma unroll\n", "#pragma unroll\n", ""]));
        match (&sizes[..], self.random.u8(..5)) {
            (&[size], 0 | 1) => {
                self.note("shift registers");
                let shift = format!("for (int k = {size} - 1; k > 0; k--) {name}[k] = {name}[k - 1];");
                format!("{unroll}{shift}\n{name}[0]{field} = {value};\n")
            }
            (&[size], 2) => {
                self.note("shift registers");
                let by = self.random.u32(1..3);
                let shift = format!("for (int k = 0; k < {size} - {by}; k++) {name}[k] = {name}[k + {by}];");
                format!("{unroll}{shift}\n{name}[{size} - 1]{field} = {value};\n")
            }
            (&[size], _) => {
                self.note("rotated indices");
                let (base, lanes) = (self.integer(0), self.random.u32(2..=4));
                let place = format!("{name}[((base + k) % {size})]{field}");
                let work = self.pick(&[
                    format!("{place} += k"),
                    format!("v2 = v2 * 3 + {place}"),
                    format!("{place} = v0 + k"),
                ]);
                format!("{{\nuint base = {base} & 63;\n#pragma unroll\nfor (int k = 0; k < {lanes}; k++) {work};\n}}\n")
            }
            (&[rows, columns], 0) => {
                self.note("shift registers");
                let shift = format!("for (int k = {columns} - 1; k > 0; k--) {name}[j][k] = {name}[j][k - 1];");
                format!(
                    "#pragma unroll\nfor (int j = 0; j < {rows}; j++) {{\n{unroll}{shift}\n{name}[j][0]{field} = v1 + j;\n}}\n"
                )
            }
            (&[_, columns], 1 | 2) => {
                self.note("double buffers");
                let (side, lag) = (self.counter_or_variable(), self.random.u8(..3));
                let (to, from) =
                    (format!("{name}[{side} & 1][k]"), format!("{name}[~{side} & 1][(k + {lag}) % {columns}]"));
                format!("{unroll}for (int k = 0; k < {columns}; k++) {to}{field} = {from}{field} + k;\n")
            }
            (_, _) => {
                self.note("whole columns");
                let (rows, column) = (sizes[0], format!("{} % {}u", self.counter_or_variable(), sizes[1]));
                format!("#pragma unroll\nfor (int k = 0; k < {rows}; k++) {name}[k][{column}]{field} += k;\n")
            }
        }
    }

    fn counter_or_variable(&mut self) -> String {
        self.counters.last().map(|(counter, _)| counter.clone()).unwrap_or_else(|| self.variable())
    }
}
