//! Attributes that are refused. Those that are obeyed are in `tests/kernels/arrays/attributes.cl`.

use sluice_ir::Severity;
use sluice_opt::Purpose;

/// Holds the one diagnostic for some declarations, on line 2, of `a` and perhaps others.
#[track_caller]
fn assert_diagnostic(declarations: &str, severity: Severity, code: &str, part: &str) {
    let source = format!("__kernel void k(__global int *x) {{\n{declarations}\na[x[0]] = 1; x[1] = a[x[2]]; }}");
    let (program, log) = super::compile(&source, Purpose::Hardware);
    let found: Vec<_> = log.diagnostics.iter().map(|found| (found.severity, found.code, found.pos.line)).collect();
    assert!(found == [(severity, code, 2)] && log.render().contains(part), "{}", log.render());
    assert_eq!(program.is_some(), severity == Severity::Warning);
}

fn with(attributes: &str) -> String {
    format!("int a[64] __attribute__(({attributes}));")
}

#[test]
fn wrong_arguments_are_errors() {
    for (attributes, part) in [
        ("numbanks(0)", "from 1 to 4096"),
        ("numbanks(1 << 20)", "from 1 to 4096"),
        ("bankwidth(12)", "a power of two"),
        ("bank_bits(6)", "from 0 to 5"),
        ("memory(\"DRAM\")", "MLAB"),
        ("private_copies(-1)", "from 0 to"),
        ("merge(\"m\", \"height\")", "\"width\""),
    ] {
        assert_diagnostic(&with(attributes), Severity::Error, "memory-attribute", part);
    }
}

#[test]
fn conflicts_name_both_sides() {
    for (attributes, part) in [
        ("register, numbanks(2)", "registers are not a RAM"),
        ("numbanks(2), numbanks(3)", "only one value"),
        ("bank_bits(1, 0), numbanks(2)", "among 4 banks"),
    ] {
        assert_diagnostic(&with(attributes), Severity::Error, "memory-conflict", part);
    }
    let merged = with("merge(\"m\", \"depth\"), numbanks(2)")
        + "int b[8] __attribute__((merge(\"m\", \"depth\"), numbanks(4)));";
    assert_diagnostic(&merged, Severity::Error, "memory-conflict", "on `a` and `b`");
}

#[test]
fn a_ram_that_nothing_needs_is_not_dropped_in_silence() {
    let declarations = "int a[64], copy __attribute__((memory)) = x[3]; x[4] = copy;";
    assert_diagnostic(declarations, Severity::Warning, "memory-conflict", "no load of it needs a RAM");
}

#[test]
fn what_cannot_be_built_is_refused_aloud() {
    for (attributes, part) in [
        ("doublepump", "kernel's clock"),
        ("numwriteports(2)", "one write port"),
        ("private_copies(2)", "no loop fills it"),
    ] {
        assert_diagnostic(&with(attributes), Severity::Warning, "memory-conflict", part);
    }
}
