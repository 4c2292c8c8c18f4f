//! A FuseSoC core, in the format CAPI2.

use crate::Core;
use crate::testbench::SCRIPT;

pub fn core(Core { name, top, verilog, .. }: &Core, has_testbench: bool) -> String {
    let kinds = ["", ": {file_type: systemVerilogSource}", ": {is_include_file: true}"];
    let mut files: String =
        verilog.iter().map(|(path, _)| format!("      - {path}{}\n", crate::by_language(path, kinds))).collect();
    let mut simulation = String::new();
    if has_testbench {
        files += &format!(
            "  testbench:
    files:
      - {name}_testbench.v: {{file_type: verilogSource}}
      - {SCRIPT}: {{file_type: user, copyto: {SCRIPT}}}
"
        );
        simulation = format!(
            "  sim:
    filesets: [rtl, testbench]
    toplevel: {name}_testbench
    flow: sim
    flow_options:
      tool: icarus
"
        );
    }
    format!(
        "CAPI=2:
name: sluice:kernels:{name}:0
description: OpenCL kernels compiled by Sluice

filesets:
  rtl:
    file_type: verilogSource-2005
    files:
{files}
targets:
  default:
    filesets: [rtl]
    toplevel: {top}
  lint:
    filesets: [rtl]
    toplevel: {top}
    flow: lint
    flow_options:
      tool: verilator
{simulation}"
    )
}
