//! OpenCL build options.

/// Options that allow less exact results. Sluice may always give the exact one, so they change nothing.
const PERMISSIONS: &[&str] = &[
    "-cl-denorms-are-zero",
    "-cl-finite-math-only",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-kernel-arg-info",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-opt-disable",
    "-cl-strict-aliasing",
    "-ffp-contract=fast",
    "-fpc",
];

/// Options that allow floating-point operations to be reordered. An `.aocx` keeps the first spelling.
const REASSOCIATION: &[&str] =
    &["-ffp-reassociate", "-ffp-reassoc", "-fp-relaxed", "-cl-unsafe-math-optimizations", "-cl-fast-relaxed-math"];

const LANGUAGE: &[&str] = &[
    "-cl-single-precision-constant",
    "-cl-std=CL1.0",
    "-cl-std=CL1.1",
    "-cl-std=CL1.2",
    "-cl-std=CL2.0",
    "-w",
    "-Werror",
];

pub const NO_INTERLEAVING: &str = "-no-interleaving";
pub const PROFILE: &str = "-profile";
/// An `.aocx` keeps these for the steps after the front end.
const LATER: &[&str] = &["-g", NO_INTERLEAVING, PROFILE];

pub(crate) fn for_front_end(options: &[String]) -> Vec<String> {
    options.iter().filter(|option| !LATER.contains(&option.as_str())).cloned().collect()
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `-D`, `-U` and `-I`, each joined to its value.
    pub preprocessor: Vec<String>,
    /// Those that still matter after preprocessing.
    pub language: Vec<String>,
    /// The values of `-l` and of `-L`.
    pub libraries: Vec<String>,
    pub library_folders: Vec<std::path::PathBuf>,
}

impl Options {
    /// Parses the string that a host passes to `clBuildProgram`.
    pub fn from_line(line: &str) -> Result<Self, String> {
        Self::from_words(shlex::split(line).ok_or("the build options have an unclosed quote")?)
    }

    pub fn from_words(words: impl IntoIterator<Item = String>) -> Result<Self, String> {
        let (mut options, mut words) = (Self::default(), words.into_iter());
        while let Some(word) = words.next() {
            if !options.take(&word, &mut words)? {
                return Err(format!("unknown build option `{word}`"));
            }
        }
        Ok(options)
    }

    /// Takes `word`, and its value from `rest`, if it is a build option.
    pub fn take(&mut self, word: &str, rest: &mut impl Iterator<Item = String>) -> Result<bool, String> {
        let mut value = || rest.next().ok_or(format!("`{word}` needs a value"));
        match word {
            "-D" | "-U" | "-I" => self.preprocessor.push(format!("{word}{}", value()?)),
            "-l" => self.libraries.push(value()?),
            "-L" => self.library_folders.push(value()?.into()),
            _ if ["-D", "-U", "-I"].iter().any(|flag| word.starts_with(flag)) => self.preprocessor.push(word.into()),
            _ if REASSOCIATION.contains(&word) => {
                self.language.push(REASSOCIATION[0].into());
                self.preprocessor.extend((word == "-cl-fast-relaxed-math").then(|| "-D__FAST_RELAXED_MATH__=1".into()));
            }
            _ if LANGUAGE.contains(&word) || LATER.contains(&word) => self.language.push(word.into()),
            _ => return Ok(PERMISSIONS.contains(&word)),
        }
        Ok(true)
    }
}
