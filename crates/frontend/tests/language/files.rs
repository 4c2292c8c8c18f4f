//! Source files as editors save them.

use crate::try_compile;
use sluice_frontend::{Log, Source};
use sluice_ir::Program;

const HEADER: &str = "#define TWICE(x) \\\n    (2 * (x)) // ?.\n";
const KERNEL: &str = "#include \"twice.h\"\n/* ? */\nchannel int c __attribute__((depth(4))); // ?.
kernel void k(global int *p) {\n    #pragma ivdep // ?.\n    for (int i = 0; i < 4; i++)
        p[i] = TWICE(read_channel_intel(c));\n}\n";

fn compile_saved(folder: &str, save: impl Fn(&str) -> Vec<u8>) -> (Option<Program>, Log) {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join(folder);
    std::fs::create_dir(&folder).unwrap();
    std::fs::write(folder.join("twice.h"), save(HEADER)).unwrap();
    std::fs::write(folder.join("k.cl"), save(KERNEL)).unwrap();
    try_compile(Source::File(&folder.join("k.cl")), &[])
}

fn with_comments(text: &str, comment: &[u8]) -> Vec<u8> {
    text.split('?').map(str::as_bytes).collect::<Vec<_>>().join(comment)
}

#[test]
fn every_way_of_saving_gives_the_same_kernel() {
    let ir = |folder: &str, save: &dyn Fn(&str) -> Vec<u8>| {
        let (program, log) = compile_saved(folder, save);
        assert_eq!(log.render(), "");
        let kernel = &program.unwrap().kernels[0];
        let name = log.sources.name(kernel.signature.pos);
        assert!(name.ends_with(&format!("/{folder}/k.cl")), "{name}");
        assert_eq!(kernel.loops.values().map(|each| each.pragmas.0.len()).sum::<usize>(), 1);
        kernel.to_string()
    };
    let clean = ir("plain", &|text| text.into());
    assert_eq!(clean, ir("Año 2 (ü): 工程 \"x\" $y", &|text| text.into()));
    assert_eq!(clean, ir("crlf", &|text| text.replace('\n', "\r\n").into()));
    assert_eq!(clean, ir("cr", &|text| text.replace('\n', "\r").into()));
    assert_eq!(clean, ir("bom", &|text| format!("\u{feff}{text}").into()));
    assert_eq!(clean, ir("unended", &|text| text.trim_end().into()));
    assert_eq!(clean, ir("latin-1", &|text| with_comments(text, b"caf\xe9 \xb5s")));
    assert_eq!(clean, ir("gbk", &|text| with_comments(text, b"\xbe\xed\xbb\xfd\xd4\x5c")));
}

#[test]
fn utf_16_is_refused_with_its_fix() {
    let utf_16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let (program, log) = compile_saved("wide", utf_16);
    assert!(program.is_none() && log.render().contains("save the file as UTF-8"), "{}", log.render());
}
