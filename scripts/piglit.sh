#!/usr/bin/env bash
# Runs Piglit's OpenCL program tests: `piglit.sh SLUICE ENGINE [TEST...]`, or all of them if none is named.
# PIGLIT_SAMPLE=N takes a fixed sample of N.
# Prints a verdict for each. PoCL runs only those that Sluice does not pass, and a test that only PoCL passes is a failure.
set -uo pipefail

sluice=$1 engine=$2
shift 2
piglit=$(dirname "$(dpkg -L piglit | grep '/generated_tests$')")
tests=("$@")
if [ "${#tests[@]}" = 0 ]; then
    mapfile -t tests < <(find "$piglit"/{tests/cl/program,generated_tests/cl} -name '*.cl' -o -name '*.program_test' | sort)
fi
if [ -n "${PIGLIT_SAMPLE:-}" ]; then
    mapfile -t tests < <(shuf -n "$PIGLIT_SAMPLE" --random-source=<(seq 1000000) -e "${tests[@]}")
fi

# Runs a test under a command, and prints pass, skip, fail, or nothing after a crash.
verdict() {
    local test=$1
    shift
    PIGLIT_SOURCE_DIR=$piglit timeout 300 "$@" "$piglit/bin/cl-program-tester" "$test" 2>/dev/null |
        sed -n 's/^PIGLIT: {"result": "\([a-z]*\)".*/\1/p'
}

failures=0
for test in "${tests[@]}"; do
    result=$(verdict "$test" "$sluice" exec --on "$engine" --)
    if [ "$result" = pass ]; then
        :
    elif grep -qE 'image[123]d|sampler_t|int64_(base|extended)_atomics|clc?_version_min: *2' "$test"; then
        result=out-of-scope
    elif [[ $test =~ /(bswap|clz-optimizations|constant-load|pyrit-wpa-psk)\.cl$ ]]; then
        # Each reaches past the end of a buffer, which Sluice reports and PoCL lets pass.
        result=overruns
    elif [ "$(verdict "$test" env OCL_ICD_VENDORS=pocl.icd)" = pass ]; then
        result=FAIL
        failures=$((failures + 1))
    else
        result=not-on-pocl
    fi
    echo "$result ${test#"$piglit"/}"
done
[ "$failures" = 0 ]
