"""Exports designs in each way, and tries them under cocotb, FuseSoC, Icarus, Tcl, dtc and a C compiler: run.py SLUICE."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

HERE = Path(__file__).resolve().parent
FUSESOC = Path(sys.executable).with_name("fusesoc")
LAUNCHES = "count u8[301]=bits u32[2048]=zero 301 and halve global=99 u16[99]=bits then halve global=99 @x"
# As little of a board's device tree as the overlay needs.
TREE = "/dts-v1/; / { #address-cells = <1>; #size-cells = <1>; soc { #address-cells = <1>; #size-cells = <1>; }; };"
# Stands in for Platform Designer, and prints each port that the component declares.
DESIGNER = """
package provide qsys 16.1
foreach name {set_module_property add_fileset set_fileset_property add_interface set_interface_property} {
    proc $name args {}
}
proc add_fileset_file {name kind how path} { if {![file exists $path]} { exit 1 } }
proc add_interface_port {bus port role direction width} { puts "[string tolower $direction] $port $width" }
if {[catch {source [glob *_hw.tcl]} fault]} { puts stderr $fault; exit 1 }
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
    run(FUSESOC, "--cores-root", ".", "run", "--target", "lint", "sluice:kernels:exported", cwd=folder)
    runner = get_runner("icarus")
    sources = sorted(folder.glob("rtl/*.v"))
    runner.build(sources=sources, hdl_toplevel=top, build_dir=scratch / f"{bus}_sim", timescale=("1ns", "1ps"))
    variables = {"EXPORTED": str(folder), "COCOTB_LOG_LEVEL": "WARNING", "PYTHONDONTWRITEBYTECODE": "1"}
    tests, failures = get_results(runner.test(test_module="benches", hdl_toplevel=top, seed=1, extra_env=variables))
    assert tests > 0 and failures == 0, f"{bus}: {failures} of {tests} benches failed"
    print(f"{bus}: {tests} benches passed")


def check_testbench(sluice: Path, scratch: Path, board: str, bus: str) -> Path:
    folder = scratch / f"{board}_{bus}"
    run(sluice, "build", HERE / "recorded.cl", "--board", board, "-o", board, cwd=scratch)
    options = ["--bus", bus, "--quartus", "--no-compile", "-o", str(folder), "--testbench", *LAUNCHES.split()]
    run(sluice, "export", board, *options, cwd=scratch)
    printed = run(FUSESOC, "--cores-root", ".", "run", "--target", "sim", "sluice:kernels:recorded", cwd=folder)
    assert "PASS: 8889 bytes" in printed, printed
    print(f"{board}, {bus}: the recorded testbench passed")
    return folder


def check_primitives(folder: Path) -> None:
    """The Verilog as Quartus reads it passes the same testbench, which fails once its script is changed."""
    sources = [*folder.glob("rtl/*.v"), *folder.glob("*_testbench.v")]
    assert any("altsyncram #(" in source.read_text() for source in sources)
    run("iverilog", "-DALTERA_RESERVED_QIS", "-o", "bench", HERE / "altsyncram.v", *sources, cwd=folder)
    assert "PASS" in run("vvp", "bench", "+seed=7", cwd=folder)
    script = folder / "testbench.hex"
    script.write_text(re.sub(r"(?m)^(44_\w{8})_\w{8}", r"\1_5a5a5a5a", script.read_text(), count=1))
    failed = subprocess.run(["vvp", "bench"], cwd=folder, capture_output=True, text=True, check=False)
    assert failed.returncode != 0 and "FAIL" in failed.stdout
    print("RAM primitives passed")


def check_system(sluice: Path, scratch: Path, board: str) -> None:
    folder = scratch / f"{board}_system"
    run(sluice, "build", HERE / "exported.cl", "--board", board, "-o", board, cwd=scratch)
    run(sluice, "export", board, "--system", "--counters", "-o", folder, cwd=scratch)
    assert set(run("tclsh", cwd=folder, text=DESIGNER).splitlines()) == verilog_ports(folder, "exported_system")
    run("verilator", "--lint-only", "--top-module", "exported_system", *folder.glob("rtl/*.v"), cwd=folder)
    run("dtc", "-q", "-o", "board.dtb", cwd=folder, text=TREE)
    run("dtc", "-q", "-o", "exported.dtbo", "exported.dtso", cwd=folder)
    run("fdtoverlay", "-i", "board.dtb", "-o", "new.dtb", "exported.dtbo", cwd=folder)
    maps = run("fdtget", "-tx", "new.dtb", "/soc/sluice", "reg", cwd=folder).split()
    assert maps[2:] == run("fdtget", "-tx", "new.dtb", "/reserved-memory/sluice-buffer", "reg", cwd=folder).split()
    print(f"{board}: the system's component and overlay passed")


def main() -> None:
    sluice = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        run(sluice, "build", HERE / "exported.cl", "--board", "ecp5-ddr", "-o", "build", cwd=scratch)
        check(sluice, scratch, "avalon", "exported_top")
        check(sluice, scratch, "axi", "exported_axi")
        check_primitives(check_testbench(sluice, scratch, "de10nano", "avalon"))
        check_testbench(sluice, scratch, "p385a", "axi")
        check_system(sluice, scratch, "de10nano")
        check_system(sluice, scratch, "a10soc")


if __name__ == "__main__":
    main()
