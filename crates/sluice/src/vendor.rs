//! The vendor's command lines, mapped onto Sluice's.

use crate::commands::{BoardArguments, boards, build};
use crate::{Failure, Outcome};
use sluice_compiler::Options;
use std::path::PathBuf;

/// The names under which the executable is one of the vendor's commands.
pub const TOOLS: [&str; 2] = ["aoc", "aocl"];

#[derive(clap::Args)]
pub struct Words {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<String>,
}

pub fn aoc(Words { words }: Words) -> Outcome {
    let (mut options, mut board, mut words) = (Options::default(), BoardArguments::default(), words.into_iter());
    let (mut source, mut output, mut prints_report) = (None::<PathBuf>, None::<PathBuf>, false);
    while let Some(word) = words.next() {
        if options
            .take(word.strip_prefix('-').filter(|rest| rest.starts_with('-')).unwrap_or(&word), &mut words)
            .map_err(Failure::Usage)?
        {
            continue;
        }
        let (name, joined) =
            word.split_once('=').map_or((&*word, None), |(name, value)| (name, Some(value.to_owned())));
        let mut value =
            || joined.clone().or_else(|| words.next()).ok_or_else(|| Failure::Usage(format!("`{name}` needs a value")));
        match name.trim_start_matches('-') {
            _ if !word.starts_with('-') => source = Some(word.into()),
            "o" => output = Some(value()?.into()),
            "board" => board.board = Some(value()?),
            "march" => drop(value()?),
            "report" => prints_report = true,
            "v" | "q" => {}
            "list-boards" => return boards::run(),
            _ => return Err(Failure::Usage(format!("aoc: unknown option `{word}`"))),
        }
    }
    let source = source.ok_or_else(|| Failure::Usage("aoc: name a .cl file".into()))?;
    let mut aocx = output.unwrap_or_else(|| source.with_extension("aocx").file_name().unwrap_or_default().into());
    if aocx.extension().is_none_or(|extension| extension != "aocx") {
        aocx.as_mut_os_string().push(".aocx");
    }
    let (binary, _, report) = build::build(&source, &aocx.with_extension(""), &board, &options)?;
    if prints_report {
        print!("{report}");
    }
    Ok(sluice_flow::files::write(&aocx, binary.to_bytes())?)
}

pub fn aocl(Words { words }: &Words) -> Outcome {
    match words.first().map(String::as_str) {
        Some("compile-config") => println!("-DCL_TARGET_OPENCL_VERSION=300 -DCL_USE_DEPRECATED_OPENCL_1_2_APIS"),
        Some("link-config") => println!("-lOpenCL"),
        Some("version") => println!("aocl (Sluice {})", env!("CARGO_PKG_VERSION")),
        _ => return Err(Failure::Usage("aocl: the commands are compile-config, link-config and version".into())),
    }
    Ok(())
}
