//! Source positions and the files that they point into.

/// A place in the user's source. Line 0 means that it is unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Pos {
    pub file: u32,
    pub line: u32,
}

impl Pos {
    pub fn is_known(self) -> bool {
        self.line != 0
    }
}

#[derive(Clone, Debug)]
pub struct SourceFile {
    pub name: String,
    /// Empty where the file is no longer at hand, as for a program loaded from an `.aocx`.
    pub text: String,
}

#[derive(Clone, Debug, Default)]
pub struct Sources {
    pub files: Vec<SourceFile>,
}

impl Sources {
    pub fn pos(&mut self, name: &str, line: u32) -> Pos {
        let file = self.files.iter().position(|file| file.name == name).unwrap_or_else(|| {
            self.files.push(SourceFile { name: name.to_owned(), text: String::new() });
            self.files.len() - 1
        });
        Pos { file: file as u32, line }
    }

    pub fn name(&self, pos: Pos) -> &str {
        self.files.get(pos.file as usize).map_or("", |file| &file.name)
    }

    /// The position as `file:line`.
    pub fn locate(&self, pos: Pos) -> String {
        format!("{}:{}", self.name(pos), pos.line)
    }

    pub fn line_text(&self, pos: Pos) -> Option<&str> {
        self.files.get(pos.file as usize)?.text.lines().nth(pos.line.checked_sub(1)? as usize)
    }
}
