//! The options of the three C++ commands. What is not the vendor's or Sluice's goes to clang.

use crate::commands::BoardArguments;
use std::path::PathBuf;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Sluice,
    Icpx,
    Hls,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Goal {
    #[default]
    Executable,
    Object,
    /// The reports and Verilog, with no executable.
    Report,
    /// One object made of several, for a later link.
    Image,
    /// A question for clang alone, such as `--version`.
    Clang,
}

/// The start of a family's name or of a part number, and the board that stands for it.
const FAMILIES: &[(&str, &str)] = &[
    ("agilex", "agilex7"),
    ("agf", "agilex7"),
    ("agi", "agilex7"),
    ("arria10", "a10gx"),
    ("10a", "a10gx"),
    ("stratix10", "s10gx"),
    ("1s", "s10gx"),
    ("cyclonev", "de10nano"),
    ("5c", "de10nano"),
];

const WITHOUT_EFFECT: &[&str] = &["-fintelfpga", "-fsycl", "-qactypes", "-no-fma", "-ghdl", "-Xsghdl", "-Xsv"];
/// Clang's options whose value is the next word, and may be joined to them.
const JOINED: &[&str] = &["-D", "-U", "-I", "-L", "-l", "-MF", "-MT", "-MQ", "-isystem", "-iquote", "-include"];

#[derive(Default)]
pub struct Invocation {
    pub goal: Goal,
    pub output: Option<PathBuf>,
    /// Files and libraries, in order.
    pub words: Vec<String>,
    /// Clang's other options.
    pub flags: Vec<String>,
    pub board: BoardArguments,
    pub makes_hardware: bool,
    /// The functions that `--component` names.
    pub components: Vec<String>,
    reassociates: bool,
    kept: Vec<String>,
}

fn board_for(target: &str) -> String {
    let name = target.to_lowercase().replace(' ', "");
    let family = FAMILIES.iter().find(|(start, _)| name.starts_with(start));
    family.map_or(target.rsplit(':').next().unwrap_or(target), |(_, board)| board).to_owned()
}

fn megahertz(text: &str) -> Result<f64, String> {
    text.to_lowercase().trim_end_matches("mhz").parse().map_err(|_| format!("`{text}` is not a clock, such as 300MHz"))
}

impl Invocation {
    pub fn parse(dialect: Dialect, words: Vec<String>) -> Result<Self, String> {
        let (mut it, mut words) = (Self::default(), words.into_iter());
        let (mut is_precise, mut is_for_fpga) = (dialect != Dialect::Icpx, false);
        while let Some(word) = words.next() {
            let (name, joined) = word.split_once('=').map_or((&word[..], None), |(name, value)| (name, Some(value)));
            let mut value =
                || joined.map(String::from).or_else(|| words.next()).ok_or(format!("`{name}` needs a value"));
            is_for_fpga |= name == "-fintelfpga";
            match name {
                "-o" => it.output = Some(value()?.into()),
                "-c" => it.goal = Goal::Object,
                "-E" | "-M" | "-MM" | "--version" | "--help" | "-dumpversion" | "-dumpmachine" => {
                    it.goal = Goal::Clang;
                    it.flags.push(word);
                }
                "-fsycl-link" if joined != Some("image") => (it.goal, it.makes_hardware) = (Goal::Report, true),
                "-fsycl-link" => it.goal = Goal::Image,
                "--component" => {
                    it.components.extend(value()?.split(',').map(String::from));
                    it.flags.push("-includeHLS/hls.h".into());
                }
                "-Xshardware" | "-Xssimulation" => it.makes_hardware = true,
                "--board" => it.board.board = Some(value()?),
                "-Xstarget" | "-Xsboard" => it.board.board = Some(board_for(&value()?)),
                "--clock" | "-Xsclock" => it.board.clock = Some(megahertz(&value()?)?),
                "-march" if dialect == Dialect::Hls => {
                    it.makes_hardware = joined != Some("x86-64");
                    it.board.board = it.makes_hardware.then(|| value().map(|target| board_for(&target))).transpose()?;
                }
                "-fp-model" | "-ffp-model" => is_precise = !value()?.starts_with("fast"),
                "-ffp-reassociate" => it.reassociates = true,
                "-Xsno-interleaving" | "-Xsprofile" => it.kept.push(name.replace("-Xs", "-")),
                "--simulator" | "-reuse-exe" => _ = value()?,
                "-Xlinker" => it.words.push(format!("-Wl,{}", value()?)),
                _ if WITHOUT_EFFECT.contains(&name) => {}
                _ if name.starts_with("-Xs") => eprintln!("note: `{name}` has no effect in Sluice"),
                _ => {
                    let word = if JOINED.contains(&&word[..]) { format!("{word}{}", value()?) } else { word };
                    let is_ordered = !word.starts_with('-') || word.starts_with("-l") || word.starts_with("-Wl,");
                    if is_ordered { it.words.push(word) } else { it.flags.push(word) }
                }
            }
        }
        if it.words.is_empty() && it.goal != Goal::Clang {
            return Err("name a C++ source or an object".into());
        }
        if !is_precise && is_for_fpga && ![Goal::Object, Goal::Image].contains(&it.goal) {
            eprintln!("note: as with icpx, kernels may reorder floating-point sums; `-fp-model=precise` stops that");
        }
        it.reassociates |= !is_precise;
        // These sources were tuned to another scheduler, which also lowers the clock to meet an II.
        it.kept.extend((dialect != Dialect::Sluice).then(|| sluice_compiler::cxx::SOFT_II.into()));
        if dialect == Dialect::Hls && !it.makes_hardware {
            it.flags.push("-DHLS_X86=1".into());
        }
        Ok(it)
    }

    /// Those that an `.aocx` keeps.
    pub fn options(&self) -> Vec<String> {
        self.kept.iter().cloned().chain(self.reassociates.then(|| "-ffp-reassociate".into())).collect()
    }

    pub fn output_words(&self) -> Vec<PathBuf> {
        self.output.iter().flat_map(|path| ["-o".into(), path.clone()]).collect()
    }
}
