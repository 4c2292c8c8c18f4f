//! The kernels after `sluice tune`, beside Bambu's best setting.

use crate::shapes::{BOARD, Shape, source};
use crate::timing::{run, sluice};
use sluice_flow::files;

/// One small budget for all, about a fifteenth of the device's logic, so that each route takes minutes and not hours.
const BUDGET: &str = "luts=5500,lut_rams=500,ram_blocks=48,dsps=100";

pub fn print(peers: &[&(&str, f64, f64)], routes: bool) {
    crate::print_heading(&[
        "Kernel",
        "Choice",
        "Cycles",
        "LUTs",
        "RAM blocks",
        "DSPs",
        "Scheduled MHz",
        "Routed MHz",
        "µs",
        "Times Bambu's best",
    ]);
    let mut gains = Vec::new();
    for &&(kernel, _, best) in peers {
        let folder = files::scratch().unwrap();
        let printed = run(sluice(folder.path())
            .arg("tune")
            .arg(source(kernel))
            .args(Shape::of_peer(kernel).words(folder.path()))
            .args([
                "--board",
                BOARD,
                "--budget",
                BUDGET,
                "-o",
                "tuned",
                "--finalists",
                if routes { "1" } else { "0" },
            ]));
        let choice = printed.lines().skip_while(|line| !line.starts_with("Chosen:")).nth(1).unwrap().trim();
        let chosen = &files::read_json(&folder.path().join("tuned/front.json")).unwrap()["chosen"];
        let ([cycles, scheduled, mhz], area) =
            (["cycles", "clock_mhz", "mhz"].map(|key| chosen[key].as_f64().unwrap()), &chosen["area"]);
        let ([luts, rams, dsps], time) = (["luts", "ram_blocks", "dsps"].map(|key| &area[key]), cycles / mhz);
        println!(
            "| `{kernel}` | {choice} | {cycles} | {luts} | {rams} | {dsps} | {scheduled} | {mhz:.0} | {time:.1} | {:.2} |",
            best / time
        );
        gains.push(best / time);
    }
    println!("| Geometric mean | | | | | | | | | {:.2} |", crate::geometric_mean(&gains));
}
