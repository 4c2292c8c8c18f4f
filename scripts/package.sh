#!/usr/bin/env bash
# Packs an executable as a Debian package: `package.sh SLUICE FOLDER`. It installs no `aoc`, and registers no driver.
set -euo pipefail
umask 022
checkout=$(realpath "$(dirname "$0")/..")
sluice=$(realpath "$1")
version=$("$sluice" --version | cut -d ' ' -f 2)
architecture=$(dpkg --print-architecture)
package=$(realpath "$2")/sluice_${version}_$architecture.deb
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
chmod 755 "$root"
cd "$root"

install -D "$sluice" usr/bin/sluice
install -D -m 644 -t usr/share/doc/sluice "$checkout"/README.md "$checkout"/docs/*.md
install -m 644 "$checkout/LICENSE" usr/share/doc/sluice/copyright
"$sluice" manual usr/share/man/man1
gzip -9n usr/share/man/man1/*
for entry in bash:bash-completion/completions/sluice zsh:zsh/vendor-completions/_sluice fish:fish/vendor_completions.d/sluice.fish; do
    "$sluice" completions "${entry%%:*}" | install -D -m 644 /dev/stdin "usr/share/${entry#*:}"
done

# The packages of the libraries that the executable links, each no older than here.
libraries=$(ldd "$sluice" | awk '/libLLVM|libc\.so|libgcc_s/ { print $3 }' | while read -r library; do
    owner=$(dpkg-query --search "*/$(basename "$library")" | cut -d : -f 1 | grep -E '^(libllvm[0-9]+|libc6|libgcc-s1)$' | sort -u)
    echo "$owner (>= $(dpkg-query --show --showformat '${source:Upstream-Version}' "$owner:$architecture"))"
done | paste -sd ,)

mkdir DEBIAN
cat >DEBIAN/control <<CONTROL
Package: sluice
Version: $version
Architecture: $architecture
Maintainer: The Sluice project
Installed-Size: $(du -sk usr | cut -f 1)
Depends: $libraries, clang-19, ocl-icd-libopencl1
Recommends: g++, libelf-dev, make, ocl-icd-opencl-dev, opencl-headers, verilator
Section: electronics
Priority: optional
Description: compiler from OpenCL to FPGA hardware
 Compiles OpenCL kernels to pipelined Verilog, and runs host programs on an
 emulator or a cycle-accurate simulator. It takes the command lines and the
 kernel dialect of Intel's FPGA SDK for OpenCL.
CONTROL
dpkg-deb --root-owner-group -Zgzip --build . "$package"
