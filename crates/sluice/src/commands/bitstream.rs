//! `sluice bitstream`.

use super::export::Opened;
use crate::{Outcome, progress};
use sluice_compiler::output;
use sluice_export::Platform;
use sluice_flow::ulx3s;
use std::path::PathBuf;

/// The seeds to try before giving up on the clock.
const TRIES: u64 = 3;

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder that `sluice build --board ulx3s` wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Build profile counters too
    #[arg(long)]
    counters: bool,
    /// The first seed for place and route
    #[arg(long, default_value_t = 1)]
    seed: u32,
    /// Load it onto the board with openFPGALoader
    #[arg(long)]
    load: bool,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let (opened, folder) = (Opened::new(&arguments.folder)?, arguments.folder.join("bitstream"));
    if Platform::of(&opened.board) != Ok(Platform::Ulx3s) {
        let fix = "build with `--board ulx3s`, or use `sluice export`";
        return Err(format!("open tools make no bitstream for `{}`\n  fix: {fix}", opened.board.name).into());
    }
    if arguments.load {
        ulx3s::LOADER.command()?;
    }
    // This also removes the last bitstream, which the new .aocx may not match.
    let files = opened.system(arguments.counters)?;
    output::write_files(&folder, files.clone())?;
    let verilog: Vec<_> =
        files.iter().filter_map(|(name, text)| Some((name.strip_prefix("rtl/")?.to_owned(), text.clone()))).collect();
    let (_, pins) = files.iter().find(|(name, _)| name.ends_with(".lpf")).expect("the board has pins");
    let seeds = u64::from(arguments.seed)..u64::from(arguments.seed) + TRIES;
    let route = || ulx3s::bitstream(&verilog, pins, &opened.board, seeds, &folder.join("work"));
    let (bits, ulx3s::Routed { area, fmax_mhz, seed }) = progress::during("Synthesising and routing", route)?;
    let name = format!("{}.bit", opened.binary.name);
    let path = folder.join(&name);
    output::add_file(&folder, name, bits)?;
    println!(
        "The whole system: {} LUTs, {} registers, {} RAM blocks, {} LUT RAMs, {} DSPs\n\
         It reaches {fmax_mhz:.1} MHz with seed {seed}, and runs at {} MHz\nWrote {}",
        area.luts,
        area.registers,
        area.ram_blocks,
        area.lut_rams,
        area.dsps,
        opened.board.clock_mhz,
        path.display()
    );
    if arguments.load {
        progress::during("Loading", || ulx3s::load(&path))?;
        println!("Loaded. Run a host on it with `sluice exec --on board`");
    }
    Ok(())
}
