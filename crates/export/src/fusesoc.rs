//! A FuseSoC core, in the format CAPI2.

use crate::Core;

pub fn core(Core { name, top, verilog, .. }: &Core) -> String {
    let files: String = verilog.iter().map(|(path, _)| format!("      - {path}\n")).collect();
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
"
    )
}
