#!/usr/bin/env bash
# Runs the tests: each Lua file in each pass, a process for each, on all cores.
#
#   tests/run.sh PROGRAM [--passes cpu,emulate,reverse,cuda,sanitize] [--sanitized PROGRAM]
#                [--large] [FOLDER or FILE...]
#
# `reverse` is emulate with the threads of a block taken last to first, which shows missing
# barriers. `sanitize` is emulate in the --sanitized build. By default every pass that this machine
# can run is made. The unit tests, whose program lies beside voxkiln, go with `cpu` and `sanitize`.
set -euo pipefail
tests=$(cd "$(dirname "$0")" && pwd)
program=$1 passes="" sanitized="" large="" places=()
shift
while [ $# -gt 0 ]; do
  case $1 in
    --passes) passes=${2//,/ } && shift ;;
    --sanitized) sanitized=$2 && shift ;;
    --large) large=--large ;;
    *) places+=("$1") ;;
  esac
  shift
done
if [ -z "$passes" ]; then
  passes="${sanitized:+sanitize} emulate cpu reverse"
  if "$program" --device cuda -e 'vox.device()' 2>/dev/null; then passes="cuda $passes"; fi
fi

logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT
export VOXKILN_CACHE=${VOXKILN_CACHE:-$logs/cache}
export OMP_NUM_THREADS=${OMP_NUM_THREADS:-2} OMP_WAIT_POLICY=passive # the processes share the cores
unset VOXKILN_PATH VOXKILN_MEMORY VOXKILN_CACHE_SIZE

run_one() {
  local pass=$1 file=$2 device=$1 binary=$program order=forward log started=$SECONDS
  case $pass in
    reverse) device=emulate order=reverse large="" ;;
    sanitize) device=emulate binary=$sanitized ;;
  esac
  local command=("$binary" --device "$device" run "$tests/run.lua" ${large:+--large} "$file")
  if [[ $file == */unit/main.c ]]; then
    [[ $pass == cpu || $pass == sanitize ]] || return 0
    command=("$binary-unit-tests")
  fi
  # Two huge cases at once would exhaust the memory, so their files take turns.
  if [[ $large && $device != emulate ]] && grep -q 't\.huge(' "$file"; then
    command=(flock "$logs/huge.lock" "${command[@]}")
  fi
  log=$(mktemp "$logs/XXXXXXXX.log")
  # A crash leaves no count of its own, and a leak is reported after it.
  if ! VOXKILN_TEST_PASS=$pass VOXKILN_THREAD_ORDER=$order \
    "${command[@]}" >"$log" 2>&1 </dev/null &&
    ! grep -q '^FAILED' "$log"; then
    printf 'FAILED [%s] %s ended badly\n0 passed, 1 failed, 0 skipped\n' "$pass" "$file" >>"$log"
  fi
  sed -E "s|^([0-9]+ passed.*)|  $pass ${file#"$tests"/} ($((SECONDS - started)) s): \1|" "$log"
}
export -f run_one
export program sanitized large tests logs

for pass in $passes; do
  find "${places[@]:-$tests}" -name '*_test.lua' -o -path '*/unit/main.c' | sort | while read -r file; do
    printf '%s\0%s\0' "$pass" "$file"
  done
done | xargs -0 -r -n 2 -P "${JOBS:-$(env -u OMP_NUM_THREADS nproc)}" bash -c 'run_one "$@"' _

cat "$logs"/*.log | awk '/^[0-9]+ passed, [0-9]+ failed/ { p += $1; f += $3; s += $5 }
  END { printf "%d passed, %d failed, %d skipped\n", p, f, s; exit f > 0 || p == 0 }'
