use crate::{compile, run};
use sluice_ir::printf::{Output, decode, header};

fn print(body: &str, buffer_bytes: usize) -> Output {
    let program = compile(&format!("kernel void k(global int *n) {{ {body} }}"));
    assert_eq!(program.kernels[0].signature.host_params().len(), 1);
    let mut buffer = header(buffer_bytes).to_vec();
    buffer.resize(buffer_bytes, 0xa5);
    decode(&program.kernels[0].signature.prints, &run(&program, &[&(-42i32).to_le_bytes(), &buffer])[1])
}

#[test]
fn formats_as_c_does() {
    let cases = [
        (r#""%d|%5d|%-5d|%05d|%+.3d|%u", *n, *n, *n, *n, -*n, *n"#, "-42|  -42|-42  |-0042|+042|4294967254"),
        (
            r#""%x %#X %#o %hhu %ld %c %%", 255, 255, 8, (uchar)*n, *n * 1000000000L, 'a'"#,
            "ff 0XFF 010 214 -42000000000 a %",
        ),
        (
            r#""%f %.0f %8.2e %+G %g %g", *n * 0.5f, 2.5, 12345.678, 1e-10, 100000.0, 0.0001"#,
            "-21.000000 2 1.23e+04 +1E-10 100000 0.0001",
        ),
        (r#""%a %.1A %05f %F", 1.5, 0.999, -INFINITY, NAN"#, "0x1.8p+0 0X2.0P-1  -inf NAN"),
        (r#""%s %6.2s|%*d", *n < 0 ? "below" : "above", "text", 4, 7"#, "below     te|   7"),
        (
            r#""%2.2v3hlf %#v2hhx %v2ld", (float3)(1, 2, *n), (uchar2)(250, 1), (long2)(-1, 2)"#,
            "1.00,2.00,-42.00 0xfa,0x1 -1,2",
        ),
    ];
    let body: String = cases.iter().map(|(call, _)| format!("printf({call}); printf(\"\\n\");")).collect();
    let text = String::from_utf8(print(&body, 1024).text).unwrap();
    assert_eq!(text.lines().collect::<Vec<_>>(), cases.map(|(_, line)| line));
}

#[test]
fn a_full_buffer_keeps_the_first_records() {
    let output = print(r#"for (int i = 0; i < 9; i++) printf("%d ", i); printf("end");"#, 8 + 3 * 8 + 4);
    assert_eq!((&output.text[..], output.overflowed), (&b"0 1 2 "[..], true));
}

#[test]
fn an_empty_format_takes_no_room() {
    let output = print(r#"for (int i = 0; i < 99; i++) printf(""); printf("%d", printf(""));"#, 8 + 8);
    assert_eq!((&output.text[..], output.overflowed), (&b"0"[..], false));
}
