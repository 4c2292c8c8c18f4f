//! `cargo install` copies only executables, so the `sluice` binary carries the OpenCL driver inside it.

use proc_macro::TokenStream;
use std::path::Path;

/// The bytes of the shared library that Cargo built beside the `sluice_icd` dependency of the crate being compiled.
///
/// Stable Cargo does not say where that is, but it passes the compiler the dependency's path, and this runs inside the
/// compiler. A check, which links nothing, gets no bytes.
#[proc_macro]
pub fn driver_bytes(_: TokenStream) -> TokenStream {
    let dependency = std::env::args().find_map(|argument| Some(argument.strip_prefix("sluice_icd=")?.to_owned()));
    let code = match dependency.filter(|path| path.ends_with(".rlib")) {
        Some(path) => format!("include_bytes!({:?})", Path::new(&path).with_extension("so")),
        None => "b\"\"".to_owned(),
    };
    code.parse().expect("it is an expression")
}
