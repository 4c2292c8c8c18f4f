//! Declarations that standard OpenCL C 1.2 has no place for.
//!
//! A channel or pipe becomes a `__constant` array of one element, so that its name is a pointer which carries its type.

use super::tokens::{Kind, Token, closing};
use super::{AS_LOCAL, CHANNEL_SECTION, Editor};
use rustc_hash::FxHashSet;
use std::ops::Range;

/// One name of a declaration.
struct Declarator {
    name: usize,
    /// The tokens inside each pair of square brackets.
    dimensions: Vec<Range<usize>>,
    /// The last token of the name and its dimensions.
    last: usize,
    /// The comma, semicolon or bracket that ends it.
    end: usize,
    is_pointer: bool,
}

impl<'a> Editor<'a> {
    /// Returns the names of the functions that the source declares.
    pub(super) fn declarations(&mut self) -> FxHashSet<&'a str> {
        let (mut functions, mut type_names) = (FxHashSet::default(), FxHashSet::default());
        let (mut blocks, mut brackets, mut is_kernel) = (Vec::new(), 0, false);
        for (at, token) in self.tokens.iter().enumerate() {
            let starts_declaration = || {
                let names_a_type = self.tokens.get(at + 1).is_some_and(|next| next.kind == Kind::Word);
                let before = self.tokens[..at].last().map_or(";", |before| before.text);
                names_a_type && !type_names.contains(token.text) && !matches!(before, "struct" | "union" | "enum")
            };
            match token.text {
                "(" => brackets += 1,
                ")" => brackets -= 1,
                "{" => blocks.push(at),
                "}" => {
                    blocks.pop();
                    is_kernel &= !blocks.is_empty();
                }
                ";" => is_kernel &= !blocks.is_empty(),
                "kernel" | "__kernel" => is_kernel = true,
                "typedef" => type_names.extend(self.declarators(at).iter().map(|each| self.word(each.name))),
                "channel" if blocks.is_empty() && starts_declaration() => self.channel(at, brackets > 0),
                "pipe" if blocks.is_empty() && brackets > 0 && starts_declaration() => self.pipe(at),
                "local" | "__local" if brackets == 0 && blocks.len() > usize::from(is_kernel) => {
                    self.inner_local(at, blocks[blocks.len() - 1])
                }
                name if blocks.is_empty() && brackets == 0 && self.word(at + 1) == "(" => {
                    functions.insert(name);
                }
                _ => {}
            }
        }
        functions
    }

    /// The declarators from a keyword to the end of its declaration or parameter list.
    fn declarators(&self, keyword: usize) -> Vec<Declarator> {
        let fresh = || Declarator { name: keyword, dimensions: Vec::new(), last: keyword, end: 0, is_pointer: false };
        let (mut found, mut current, mut at, mut is_initialiser) = (Vec::new(), fresh(), keyword + 1, false);
        while let Some(token) = self.tokens.get(at) {
            let is_group = matches!(token.text, "(" | "[" | "{");
            let Some(end) = (if is_group { closing(self.tokens, at) } else { Some(at) }) else { break };
            match token.text {
                "," | ";" | ")" | "}" => {
                    found.push(Declarator { end, ..std::mem::replace(&mut current, fresh()) });
                    is_initialiser = false;
                    if token.text != "," {
                        break;
                    }
                }
                _ if is_initialiser => {}
                "=" => is_initialiser = true,
                "*" => current.is_pointer = true,
                "(" if self.word(at + 1) == "*" => current.is_pointer = true,
                "[" => {
                    current.dimensions.push(at + 1..end);
                    current.last = end;
                }
                _ if token.kind == Kind::Word && !token.is_attribute() => (current.name, current.last) = (at, at),
                _ => {}
            }
            at = end + 1;
        }
        found
    }

    /// Whether a word is the name that is declared, as in `int channel __attribute__(...)`, rather than a keyword.
    fn is_plain_name(declarators: &[Declarator], keyword: usize) -> bool {
        declarators.first().is_none_or(|first| first.name == keyword)
    }

    /// `ap_int<N>` or `ap_uint<N>`. Like the vendor's, C23's integers of any width are not promoted to `int`.
    pub(super) fn sized_integer(&mut self, at: usize) {
        let length = self.tokens[at..].iter().take_while(|token| token.text != ";").position(|token| token.text == ">");
        if let Some(length) = length.filter(|_| self.word(at + 1) == "<") {
            self.replace(self.tokens[at], if self.word(at) == "ap_int" { "_BitInt" } else { "unsigned _BitInt" });
            self.replace(self.tokens[at + 1], "(");
            self.replace(self.tokens[at + length], ")");
        }
    }

    /// The attribute `__ap_int(N)`, which gives its width to the `int` or `unsigned` before it in the declaration.
    pub(super) fn width_attribute(&mut self, name: usize, end: usize) {
        let before = self.tokens[..name].iter().rev().take_while(|token| !matches!(token.text, ";" | "{" | "}" | ","));
        if let Some(&base) = before.into_iter().find(|token| matches!(token.text, "int" | "unsigned" | "uint")) {
            let sign = if base.text == "int" { "" } else { "unsigned " };
            self.replace(base, format!("{sign}_BitInt{}", self.span(&self.tokens[name + 1..=end])));
            self.tokens[name..=end].iter().for_each(|&token| self.replace(token, ""));
        }
    }

    fn channel(&mut self, keyword: usize, is_parameter: bool) {
        let declarators = self.declarators(keyword);
        if Self::is_plain_name(&declarators, keyword) {
            return;
        }
        self.replace(self.tokens[keyword], "constant");
        if keyword > 0 && self.word(keyword - 1) == "extern" {
            self.replace(self.tokens[keyword - 1], "");
        }
        for declarator in &declarators[..if is_parameter { 1 } else { declarators.len() }] {
            self.insert(self.tokens[declarator.last].end(), "[1]");
            if !is_parameter {
                let sizes = declarator.dimensions.iter().map(|size| self.span(&self.tokens[size.clone()]));
                let sizes: String = sizes.map(|size| format!(", {size}")).collect();
                let definition = format!(
                    " __attribute__((used, section(\"{CHANNEL_SECTION}\"), annotate(\"channel\", \"\"{sizes}))) = {{}}"
                );
                self.insert(self.tokens[declarator.end - 1].end(), definition);
            }
        }
    }

    fn pipe(&mut self, keyword: usize) {
        let declarators = self.declarators(keyword);
        if Self::is_plain_name(&declarators, keyword) {
            return;
        }
        let mut access = "read_only";
        let is_access = |token: &&Token| matches!(token.text.trim_start_matches('_'), "read_only" | "write_only");
        let mut depth = 0;
        let parameter = self.tokens[..declarators[0].end].iter().rev().take_while(|token| {
            depth += i32::from(token.text == ")") - i32::from(token.text == "(");
            depth > 0 || depth == 0 && token.text != ","
        });
        for qualifier in parameter.filter(is_access) {
            access = qualifier.text.trim_start_matches('_');
            self.replace(*qualifier, "");
        }
        self.replace(self.tokens[keyword], format!("constant __attribute__((annotate(\"pipe\", \"{access}\")))"));
        self.insert(self.tokens[declarators[0].last].end(), "[1]");
    }

    /// Clang takes a `__local` variable only in a kernel's outermost block. Any other is declared private, and each
    /// use of it goes through a call that makes it `__local`.
    fn inner_local(&mut self, keyword: usize, block: usize) {
        let declarators = self.declarators(keyword);
        let statement = self.tokens[..keyword].iter().rev().take_while(|token| !matches!(token.text, ";" | "{" | "}"));
        let start = keyword - statement.count();
        if self.tokens[start..keyword].iter().any(|token| matches!(token.text, "typedef" | "*"))
            || Self::is_plain_name(&declarators, keyword)
            || declarators.iter().any(|declarator| declarator.is_pointer)
        {
            return;
        }
        self.replace(self.tokens[keyword], "");
        let end = closing(self.tokens, block).unwrap_or(self.tokens.len());
        let qualifier = self.tokens[start..declarators[0].name].iter().find(|token| token.text == "volatile");
        let qualifier = qualifier.map_or("", |token| token.text);
        for declarator in declarators {
            let name = self.word(declarator.name);
            for at in declarator.end..end {
                let is_member = self.word(at - 1) == "."
                    || self.word(at - 1) == ">" && self.word(at - 2) == "-" && self.word(at - 3) != "-";
                if self.word(at) == name && !is_member {
                    let pointer = format!("({qualifier} local __typeof_unqual__({name}) *){AS_LOCAL}(&{name})");
                    self.replace(self.tokens[at], format!("(*{pointer})"));
                }
            }
        }
    }
}
