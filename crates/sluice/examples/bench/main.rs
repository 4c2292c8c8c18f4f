//! `make bench`: the speed of the hardware for each loop shape on `ecp5-ddr`, untouched and tuned, then that of the
//! compiler and the simulator. Arguments pick parts and kernels by name; `--no-route` leaves out place and route. Every
//! run's results are checked.

// The kernel tests' own harness; the benchmark uses only part of it.
#[allow(dead_code)]
#[path = "../../tests/kernels/case.rs"]
mod case;
#[path = "../../tests/kernels/execute.rs"]
mod execute;

mod breadth;
mod scaling;
mod shapes;
mod timing;
mod tools;
mod tuned;

const PARTS: [&str; 7] = ["untouched", "tuned", "compiler", "scaling", "simulator", "cold", "breadth"];

fn main() {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let named = words.iter().map(String::as_str).filter(|word| !word.starts_with('-'));
    let (parts, kernels): (Vec<_>, Vec<_>) = named.partition(|word| PARTS.contains(word));
    let routes = !words.iter().any(|word| word == "--no-route");
    let peers: Vec<_> = shapes::PEERS.iter().filter(|peer| kernels.is_empty() || kernels.contains(&peer.0)).collect();
    let names: Vec<_> = peers.iter().map(|peer| peer.0).collect();
    for part in PARTS.into_iter().filter(|part| parts.is_empty() || parts.contains(part)) {
        match part {
            "untouched" => shapes::print(&kernels, routes),
            "tuned" => tuned::print(&peers, routes),
            "compiler" => tools::compiler(&names),
            "simulator" => tools::simulator(&names),
            "cold" => tools::cold(&names),
            "scaling" => scaling::print(),
            _ => breadth::print(),
        }
        println!();
    }
}

fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}

fn print_heading(columns: &[&str]) {
    println!("| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}
