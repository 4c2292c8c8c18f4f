//! Random expressions. Integers are `uint`, which wraps.

use crate::draft::{Sort, mark};
use crate::kernel::Writer;

impl Writer {
    pub fn variable(&mut self) -> String {
        format!("v{}", self.random.u8(..4))
    }

    pub fn integer(&mut self, depth: u32) -> String {
        let text = if depth == 0 || self.one_in(5) { self.leaf(depth) } else { self.operation(depth - 1) };
        mark(Sort::Integer, text)
    }

    fn leaf(&mut self, depth: u32) -> String {
        match self.random.u8(..10) {
            0 => format!("{}u", self.pick(&[0, 1, 2, 3, 8, 13, 255, 65536, 0x8000_0000, u32::MAX])),
            1 | 2 if !self.counters.is_empty() => format!("(uint){}", self.pick(&self.counters.clone()).0),
            3..=5 => format!("(uint){}", self.element(depth)),
            _ => self.variable(),
        }
    }

    fn operation(&mut self, depth: u32) -> String {
        let (a, b) = (self.integer(depth), self.integer(depth));
        match self.random.u8(..28) {
            0 => format!("({a} {} ({b} & 31))", self.pick(&["<<", ">>"])),
            1 => format!("(uint)((int){a} >> {})", self.random.u8(..32)),
            2 => format!("({a} {} {}u)", self.pick(&["/", "%"]), self.pick(&[2, 3, 7, 10, 16])),
            3 => format!("(uint)((int){a} {} {})", self.pick(&["/", "%"]), self.pick(&[2, 5, -3, 8])),
            4 if self.one_in(2) => format!("({a} {} (({b} & 255) + 1))", self.pick(&["/", "%"])),
            5 | 6 => format!("({} ? {a} : {b})", self.condition(depth)),
            7 => format!("{}({a}, {b})", self.pick(&["min", "max"])),
            8 => format!("(uint){}((int){a}, (int){b})", self.pick(&["min", "max"])),
            9 => format!("(uint)({}){a}", self.pick(&["char", "uchar", "short", "ushort"])),
            10 => format!("{}({a})", self.pick(&["clz", "popcount", "~", "-"])),
            11 => format!("(uint)(((ulong){a} {} {b}) >> {})", self.pick(&["*", "+", "-"]), self.random.u8(..40)),
            12 | 13 if self.has_floats => format!("(uint)(int)clamp({}, -1e6f, 1e6f)", self.float(depth.min(1))),
            14 => format!("({a} {} {})", self.pick(&["<<", ">>"]), self.random.u8(..32)),
            15 => format!("({a} * {}u)", self.pick(&[3, 4, 7, 31, 1000])),
            _ => format!("({a} {} {b})", self.pick(&["+", "+", "+", "-", "-", "^", "^", "&", "|", "*"])),
        }
    }

    /// At a depth of 2 or less it neither overflows nor underflows.
    pub fn float(&mut self, depth: u32) -> String {
        let text = if depth == 0 {
            match self.random.u8(..5) {
                0 => self.pick(&["0.1f", "2.0f", "-3.25f", "1000.0f"]).into(),
                1 => format!("(float)(short){}", self.integer(0)),
                _ => format!("f{}", self.random.u8(..2)),
            }
        } else {
            let (a, b) = (self.float(depth - 1), self.float(depth - 1));
            match self.random.u8(..12) {
                0 => format!("({a} / (fabs({b}) + 1.0f))"),
                1 => format!("{}({a}, {b})", self.pick(&["fmin", "fmax"])),
                2 => format!("({} ? {a} : {b})", self.condition(0)),
                _ => format!("({a} {} {b})", self.pick(&["+", "+", "-", "*"])),
            }
        };
        mark(Sort::Float, text)
    }

    pub fn condition(&mut self, depth: u32) -> String {
        let relation = self.pick(&["<", "<=", ">", ">=", "==", "!="]);
        let text = match self.random.u8(..9) {
            0 if depth > 0 => {
                format!("({} {} {})", self.condition(depth - 1), self.pick(&["&&", "||"]), self.condition(depth - 1))
            }
            1 if self.has_floats => format!("({} {relation} {})", self.float(0), self.float(0)),
            2 => format!("((int){} {relation} (int){})", self.integer(depth), self.integer(0)),
            3 => format!("({} {relation} {})", self.integer(depth), self.integer(0)),
            _ => format!("(({} & {}) {relation} 1)", self.integer(depth), self.pick(&[1, 3, 3, 7])),
        };
        mark(Sort::Condition, text)
    }

    /// An element of an array, to read or to write.
    pub fn element(&mut self, depth: u32) -> String {
        let at = self.random.usize(..self.arrays.len());
        self.element_of(at, depth)
    }

    pub fn element_of(&mut self, at: usize, depth: u32) -> String {
        let mut text = self.arrays[at].name.clone();
        for size in self.arrays[at].sizes.clone() {
            let index = self.index(size, depth);
            text += &if self.arrays[at].is_global { self.own_share(&index) } else { format!("[{index}]") };
        }
        let field = match self.arrays[at].element {
            "Record" => self.pick(&[".key", ".low", ".tag[0]", ".tag[v0 & 1]"]),
            "uint4" => self.pick(&[".x", ".y", ".z", ".w"]),
            _ => "",
        };
        text + field
    }

    pub fn own_share(&self, index: &str) -> String {
        if self.is_ndrange { format!("[({index}) * items + id]") } else { format!("[{index}]") }
    }

    /// Mostly affine in the counters, since that is what the analyses reason about.
    fn index(&mut self, size: u32, depth: u32) -> String {
        if self.one_in(4) {
            self.note("data-dependent indices");
            let bound = self.pick(&[size, size.min(4)]);
            return format!("{} % {bound}", self.integer(depth.saturating_sub(1)));
        }
        let mut most = self.random.u32(..size.min(5));
        let mut text = most.to_string();
        for (counter, greatest) in self.counters.clone().into_iter().rev() {
            let step = self.pick(&[0, 1, 1, 1, 1, 2, 3, 4, 8]);
            if step > 0 {
                text += &if step == 1 { format!(" + {counter}") } else { format!(" + {step} * {counter}") };
                most += step * greatest;
            }
        }
        match (most < size, self.one_in(6)) {
            (true, true) => format!("{most} - ({text})"),
            (true, false) => text,
            (false, _) => format!("({text}) % {size}"),
        }
    }
}
