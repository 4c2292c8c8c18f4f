"""Exports a design with each bus, and tries it under cocotb, FuseSoC, Tcl and a C compiler: run.py SLUICE."""

import subprocess
import sys
import tempfile
from pathlib import Path

from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

HERE = Path(__file__).resolve().parent
# Stands in for Platform Designer, and prints each port that the component declares.
DESIGNER = """
package provide qsys 16.1
foreach name {set_module_property add_fileset set_fileset_property add_interface set_interface_property} {
    proc $name args {}
}
proc add_fileset_file {name kind how path} { if {![file exists $path]} { exit 1 } }
proc add_interface_port {bus port role direction width} { puts "[string tolower $direction] $port $width" }
if {[catch {source exported_hw.tcl} fault]} { puts stderr $fault; exit 1 }
"""


def run(*command: str | Path, cwd: Path, text: str | None = None) -> str:
    return subprocess.run(command, cwd=cwd, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def verilog_ports(folder: Path, top: str) -> set[str]:
    header = (folder / "rtl" / f"{top}.v").read_text().split(f"module {top} (")[1].split(");")[0]
    ports = [port.split() for port in header.split(",")]
    widths = [int(words[2][1:].split(":")[0]) + 1 if len(words) == 4 else 1 for words in ports]
    return {f"{words[0]} {words[-1]} {width}" for words, width in zip(ports, widths, strict=True)}


def check(sluice: Path, scratch: Path, bus: str, top: str) -> None:
    folder = scratch / bus
    run(sluice, "export", "build", "--bus", bus, "-o", folder, cwd=scratch)
    run("cc", "-fsyntax-only", "-Werror", "exported.h", cwd=folder)
    assert set(run("tclsh", cwd=folder, text=DESIGNER).splitlines()) == verilog_ports(folder, top)
    fusesoc = Path(sys.executable).with_name("fusesoc")
    run(fusesoc, "--cores-root", ".", "run", "--target", "lint", "sluice:kernels:exported", cwd=folder)
    runner = get_runner("icarus")
    sources = sorted(folder.glob("rtl/*.v"))
    runner.build(sources=sources, hdl_toplevel=top, build_dir=scratch / f"{bus}_sim", timescale=("1ns", "1ps"))
    variables = {"EXPORTED": str(folder), "COCOTB_LOG_LEVEL": "WARNING", "PYTHONDONTWRITEBYTECODE": "1"}
    tests, failures = get_results(runner.test(test_module="benches", hdl_toplevel=top, seed=1, extra_env=variables))
    assert tests > 0 and failures == 0, f"{bus}: {failures} of {tests} benches failed"
    print(f"{bus}: {tests} benches passed")


def main() -> None:
    sluice = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        run(sluice, "build", HERE / "exported.cl", "--board", "ecp5-ddr", "-o", "build", cwd=scratch)
        check(sluice, scratch, "avalon", "exported_top")
        check(sluice, scratch, "axi", "exported_axi")


if __name__ == "__main__":
    main()
