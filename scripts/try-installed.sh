#!/usr/bin/env bash
# Uses an installed Sluice as a new, ordinary user would: `try-installed.sh FOLDER_OF_THE_EXECUTABLE`.
set -euo pipefail
home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
cp "$(dirname "$0")/../crates/sluice/tests/cxx/filter_sycl.cpp" "$home"
as_user=()
if [ "$(id -u)" = 0 ]; then
    chown -R nobody "$home"
    as_user=(setpriv --reuid nobody --regid nogroup --clear-groups)
fi
cd "$home"
"${as_user[@]}" env -i HOME="$home" PATH="$1:/usr/bin:/bin" bash -ex <<'USER'
sluice doctor
test "$(command -v aoc)" != "$(dirname "$(command -v sluice)")/aoc"
sluice new demo
sluice build demo/vector_add.cl --board de10nano -o built
sluice export built --system
sluice exec -- make -C demo run
sluice c++ filter_sycl.cpp -o filter
sluice exec -- ./filter
USER
echo "The installation works"
