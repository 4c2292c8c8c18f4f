//! The text form, and the verifier on kernels written in it.

use sluice_ir::*;

const SQUARES: &str = "\
kernel squares {
  param out global
  param n value 4
  mem0 out restrict 0
  mem1 powers of two constant 4 0x8040201
  v0:1 = const 0x1 @1
  v1:32 = const 0x0 @1
  v2:32 = const 0x1 @1
  v3:32 = input param 1 @1 ; n
  v4:8 = load mem1 align 1 v0 v2 @2
  loop0 source {
    v5:32 = carried v1 v6 @3 ; i
    v6:32 = add v5 v2 @3
    v7:32 = mul v6 v6 @4
    v8:1 = ult v6 v3 @3
  } v0 v8 @3
  v10:32 = result loop0 v7 @4
  v11:32 = mul v10 v4 @5
  store mem0 align 4 v0 v1 v11 @5
}
";

#[test]
fn a_kernel_prints_as_it_was_written_and_runs() {
    let kernel: Kernel = SQUARES.parse().unwrap();
    assert_eq!(kernel.to_string(), SQUARES);
    assert_eq!(verify(&kernel), Ok(()));
    let arguments = vec![Argument::Buffer { address: 0, bytes: 4 }, Argument::Value(vec![7, 0, 0, 0])];
    let mut memory = [0; 4];
    interpret::run(&kernel, &Launch { arguments, range: NdRange::TASK }, &mut memory).unwrap();
    assert_eq!(memory, [98, 0, 0, 0]);
}

#[test]
fn the_verifier_names_each_broken_rule() {
    for (right, wrong, fault) in [
        ("add v5 v2", "add v5 v7", "v6 in `squares`: an operand does not reach it"),
        ("mul v10 v4", "mul v7 v4", "v11 in `squares`: an operand does not reach it"),
        ("carried v1 v6", "carried v6 v6", "v5 in `squares`: an operand does not reach it"),
        ("carried v1 v6", "carried v1 v11", "v5 in `squares`: its next value does not reach it"),
        ("result loop0 v7", "result loop0 v3", "v10 in `squares`: an operand does not reach it"),
        ("} v0 v8", "} v8 v8", "v9 in `squares`: an operand does not reach it"),
        ("mul v10 v4", "add v10 v4", "v11 in `squares`: its widths do not suit its operation"),
        ("v0:1 = const 0x1", "v0:1 = const 0x2", "v0 in `squares`: its widths do not suit its operation"),
        ("store mem0", "store mem1", "v12 in `squares`: its widths do not suit its operation"),
    ] {
        assert_eq!(verify(&SQUARES.replace(right, wrong).parse().unwrap()), Err(fault.into()), "{wrong}");
    }
}

#[test]
fn bad_text_is_refused() {
    for (right, wrong, error) in [
        ("add v5", "plus v5", "line 13 is not understood"),
        ("store mem0", "store mem2", "line 19 is not understood"),
        ("v7:32", "v6:32", "line 14 is not understood"),
        ("v10 v4", "v10 v44", "`v44` is not defined"),
        ("@5\n}", "@5", "a `}` is missing"),
    ] {
        let found = SQUARES.replace(right, wrong).parse::<Kernel>().unwrap_err();
        assert!(found.starts_with(error), "{wrong}: {found}");
    }
}
