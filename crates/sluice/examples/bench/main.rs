//! `make bench`: the speed of the hardware for each loop shape on `ecp5-ddr`, then that of the compiler and the simulator.
//! Arguments pick shapes by name; `--no-route` leaves out place and route. Every run's results are checked.

// The kernel tests' own harness; the benchmark uses only part of it.
#[allow(dead_code)]
#[path = "../../tests/kernels/case.rs"]
mod case;
#[allow(dead_code)]
#[path = "../../tests/kernels/check.rs"]
mod check;
#[allow(dead_code)]
#[path = "../../tests/kernels/pocl.rs"]
mod pocl;

mod shapes;
mod tools;

fn main() {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let names: Vec<&str> = words.iter().map(String::as_str).filter(|word| !word.starts_with('-')).collect();
    shapes::print(&names, !words.iter().any(|word| word == "--no-route"));
    if names.is_empty() || names.contains(&"tools") {
        tools::print();
    }
}

fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}
