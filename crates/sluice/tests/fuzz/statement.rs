//! Random statements and loops.

use crate::draft::{Sort, mark};
use crate::kernel::{MOST_TRIPS, Scope, Writer};

/// Keeps a run short even when each access waits for the one before.
const MOST_RUNS: u32 = 300;
/// Keeps a design to about the size of a device.
const MOST_COPIES: u32 = 9;
/// Enough to fill the queues of a loop.
const LONG_TRIPS: u32 = 11 * MOST_TRIPS;

impl Writer {
    fn block(&mut self, scope: Scope) -> String {
        let (arrays, scope) = (self.arrays.len(), Scope { depth: scope.depth + 1, ..scope });
        let mut text = if scope.runs < 10 && self.one_in(10) { self.declare_array(false) } else { String::new() };
        for _ in 0..self.random.u32(1..=4).min(self.statements_left.max(1)) {
            text += &self.statement(scope);
        }
        self.arrays.truncate(arrays);
        text
    }

    pub fn statement(&mut self, scope: Scope) -> String {
        self.statements_left = self.statements_left.saturating_sub(1);
        let may_nest = scope.depth < 4 && self.statements_left > 0;
        let may_loop = may_nest && scope.runs * MOST_TRIPS <= MOST_RUNS;
        let text = match self.random.u8(..24) {
            0..=13 if may_loop && scope.depth == 0 => self.repeat(scope),
            0..=4 if may_loop => self.repeat(scope),
            5..=7 if may_nest => self.branch(Scope { is_uniform: false, ..scope }),
            8 | 9 if scope.may_jump => {
                self.note("break and continue");
                format!("if {} {};\n", self.guard(), self.pick(&["break", "continue"]))
            }
            10 if !self.has_barriers && scope.depth > 0 && self.one_in(3) => {
                self.note("early return");
                format!("if ({} % 23 == 22) return;\n", self.integer(1))
            }
            11 | 14..=16 if self.has_barriers && scope.is_uniform => self.exchange(),
            11 | 16 | 20 if self.has_channels => {
                self.note("channels");
                let meanwhile = mark(Sort::Statement, format!("{} = {};\n", self.element(1), self.integer(1)));
                format!("ASK({});\n{meanwhile}{} += ANSWER();\n", self.integer(1), self.variable())
            }
            12 | 13 | 17 if self.has_floats => {
                format!("f{} = clamp({}, -1e6f, 1e6f) + 0.75f;\n", self.random.u8(..2), self.float(2))
            }
            14 | 21 | 22 => self.idiom(scope.runs),
            15..=19 => format!("{} {} {};\n", self.element(1), self.pick(&["=", "=", "^=", "|="]), self.integer(2)),
            _ => format!("{} {} {};\n", self.variable(), self.pick(&["=", "+=", "+=", "^="]), self.integer(2)),
        };
        mark(Sort::Statement, text)
    }

    fn guard(&mut self) -> String {
        format!("({})", self.condition(1))
    }

    fn branch(&mut self, scope: Scope) -> String {
        self.note("branches");
        match self.random.u8(..8) {
            0 => {
                self.note("switch");
                let (key, [first, second, rest]) = (self.integer(1), [(); 3].map(|()| self.block(scope)));
                format!(
                    "switch ({key} & 3) {{\ncase 0: {{\n{first}}}\ncase 2: {{\n{second}}}\nbreak;\ndefault: {{\n{rest}}}\n}}\n"
                )
            }
            1 => {
                self.note("goto");
                let (label, guard) = (self.fresh("past"), self.guard());
                let (first, second) = (self.block(scope), self.block(scope));
                format!("if {} {{\n{first}if {guard} goto {label};\n}}\n{{\n{second}}}\n{label}:;\n", self.guard())
            }
            2..=4 => format!("if {} {{\n{}}} else {{\n{}}}\n", self.guard(), self.block(scope), self.block(scope)),
            _ => format!("if {} {{\n{}}}\n", self.guard(), self.block(scope)),
        }
    }

    fn repeat(&mut self, scope: Scope) -> String {
        self.note(if self.counters.is_empty() { "loops" } else { "loop nests" });
        let i = self.fresh("i");
        let (bound, trips, is_uniform) = match self.random.u8(..8) {
            0 | 1 => (format!("(int)({} & 7)", self.integer(1)), 7, false),
            2 if !self.counters.is_empty() => {
                let (outer, most) = self.pick(&self.counters.clone());
                (outer, most, true)
            }
            5 if scope.runs * LONG_TRIPS <= MOST_RUNS => {
                self.note("long loops");
                (self.pick(&["(int)n * 11", "99", "64"]).into(), LONG_TRIPS, true)
            }
            2..=4 => (self.pick(&["(int)n", "(int)m"]).into(), MOST_TRIPS, true),
            _ => {
                let trips = self.random.u32(1..=8);
                (trips.to_string(), trips, true)
            }
        };
        let (form, may_jump) = (self.random.u8(..12), self.one_in(2));
        let (head, tail) = match form {
            0 => (format!("for (int {i} = {bound}; {i} > 0; {i}--)"), String::new()),
            1 => (format!("for (uchar {i} = 1; {i} <= {bound}; {i} += 2)"), String::new()),
            2 | 3 => (format!("for (int {i} = 0; {i} < {bound} && {}; {i}++)", self.condition(1)), String::new()),
            4 => (format!("int {i} = 0;\ndo"), format!(" while (++{i} < {bound})")),
            _ => (format!("for (int {i} = 0; {i} < {bound}; {i}++)"), String::new()),
        };
        let is_counted = !matches!(form, 2 | 3) && is_uniform;
        if !is_counted {
            self.note("data-dependent exits");
        }
        let known_trips = Some(trips).filter(|&trips| bound.parse::<u32>().is_ok() && trips < LONG_TRIPS && is_counted);
        let (pragma, copies) =
            if form == 4 { (String::new(), scope.copies) } else { self.pragma(known_trips, scope.copies) };
        let is_uniform = scope.is_uniform && is_counted && !may_jump;
        self.counters.push((i, trips));
        let body = self.block(Scope { runs: scope.runs * trips.max(1), copies, may_jump, is_uniform, ..scope });
        self.counters.pop();
        match form {
            4 => format!("{{\n{head} {{\n{body}}}{tail};\n}}\n"),
            _ => format!("{pragma}{head} {{\n{body}}}\n"),
        }
    }

    /// Also gives the copies that there then are of the body.
    fn pragma(&mut self, known_trips: Option<u32>, copies: u32) -> (String, u32) {
        let others = [
            "unroll 2",
            "unroll 3",
            "unroll 4",
            "loop_coalesce",
            "max_concurrency 1",
            "max_concurrency 2",
            "max_interleaving 1",
            "speculated_iterations 0",
            "speculated_iterations 3",
            "disable_loop_pipelining",
            "pipeline_storage registers",
            "pipeline_storage block_ram",
        ];
        let (pragma, factor) = match (self.random.u8(..6), known_trips) {
            (0 | 1, Some(trips)) if !self.features.contains("full unrolling") => ("unroll", trips),
            (2 | 3, _) => {
                let pragma = self.pick(&others);
                (pragma, pragma.strip_prefix("unroll ").map_or(1, |factor| factor.parse().unwrap()))
            }
            _ => return (String::new(), copies),
        };
        if copies * factor > MOST_COPIES {
            return (String::new(), copies);
        }
        self.note("pragmas");
        if pragma == "unroll" {
            self.note("full unrolling");
        }
        (mark(Sort::Statement, format!("#pragma {pragma}\n")), copies * factor)
    }

    /// Work-items swap values through local memory.
    fn exchange(&mut self) -> String {
        self.note("barriers");
        let (sent, into, step) = (self.integer(1), self.variable(), self.random.u8(1..4));
        let barrier = "barrier(CLK_LOCAL_MEM_FENCE);\n";
        format!("tile[peer] = {sent};\n{barrier}{into} += tile[(peer + {step}) % peers];\n{barrier}")
    }
}
