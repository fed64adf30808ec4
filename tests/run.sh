#!/usr/bin/env bash
# Runs the tests: each Lua file in each pass, a process for each, on all cores.
#
#   tests/run.sh PROGRAM [--passes cpu,emulate,reverse,cuda,sanitize] [--sanitized PROGRAM]
#                [--all] [--large] [FOLDER or FILE...]
#
# The passes are by default cpu, emulate and, with a GPU, cuda. --all adds `reverse`, which is
# emulate with the threads of a block taken last to first, and with --sanitized also `sanitize`,
# which is emulate in that build. The unit tests, whose program lies beside voxkiln, go with `cpu`
# and `sanitize`. --large adds the large cases.
set -euo pipefail

# These keep --large within 20 GiB. Files that run side by side are few and have little memory each.
# The cases that need more run afterwards, alone.
MOST_LARGE_JOBS=8 MEMORY_SIDE_BY_SIDE=2G MEMORY_ALONE=16G
# They start first, so that no core waits for one of them at the end.
LONGEST='/(python/python|view/page|engine/builtins|morphology/reference|core/examples|docs/pages|stream/[a-z]*)_test'

tests=$(cd "$(dirname "$0")" && pwd)
program=$1 passes="" sanitized="" all="" large="" places=()
shift
while [ $# -gt 0 ]; do
  case $1 in
    --passes) passes=${2//,/ } && shift ;;
    --sanitized) sanitized=$2 && shift ;;
    --all) all=true ;;
    --large) large=--large ;;
    *) places+=("$1") ;;
  esac
  shift
done
if [ -z "$passes" ]; then
  passes="emulate cpu"
  [ -z "$all" ] || passes="${sanitized:+sanitize} $passes reverse"
  if "$program" --device cuda -e 'vox.device()' 2>/dev/null; then passes="cuda $passes"; fi
fi
jobs=${JOBS:-$(env -u OMP_NUM_THREADS nproc)}
[[ -z $large || $jobs -le $MOST_LARGE_JOBS ]] || jobs=$MOST_LARGE_JOBS

logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT
export VOXKILN_CACHE=${VOXKILN_CACHE:-$logs/cache} OMP_WAIT_POLICY=passive VOXKILN_AHEAD=0
export ARCHS=sm_80 # for the packages that the manual's pages make
unset VOXKILN_PATH VOXKILN_MEMORY VOXKILN_CACHE_SIZE

# run_one PASS FILE, with $cases for tests/run.lua and $memory as the cap
run_one() {
  local pass=$1 file=$2 device=$1 binary=$program order=forward log started=$SECONDS
  case $pass in
    reverse) device=emulate order=reverse cases="" ;;
    sanitize) device=emulate binary=$sanitized ;;
    cuda) memory="" ;; # which is not the host's
  esac
  local command=("$binary" --device "$device" ${memory:+--memory "$memory"}
    run "$tests/run.lua" ${cases:+"$cases"} "$file")
  if [[ $file == */unit/main.c ]]; then
    [[ $cases != --alone && ($pass == cpu || $pass == sanitize) ]] || return 0
    command=("$binary-unit-tests")
  fi
  log=$(mktemp "$logs/XXXXXXXX.log")
  # A crash leaves no count of its own, and a leak is reported after it. Tests send signals, which
  # whoever started this script may have set to be ignored.
  if ! VOXKILN_TEST_PASS=$pass VOXKILN_THREAD_ORDER=$order env --default-signal \
    "${command[@]}" >"$log" 2>&1 </dev/null &&
    ! grep -q '^FAILED' "$log"; then
    printf 'FAILED [%s] %s ended badly\n0 passed, 1 failed, 0 skipped\n' "$pass" "$file" >>"$log"
  fi
  sed -E -e '/^0 passed, 0 failed, 0 skipped$/d' \
    -e "s|^([0-9]+ passed.*)|  $pass ${file#"$tests"/} ($((SECONDS - started)) s): \1|" "$log"
}
export -f run_one
export program sanitized tests logs

files() { find "${places[@]:-$tests}" -name '*_test.lua' -o -path '*/unit/main.c' | sort; }

# run_files JOBS [PASS...]
run_files() {
  local pass file
  for pass in "${@:2}"; do
    files | awk -v longest="$LONGEST" '{ print ($0 !~ longest), $0 }' | sort -s -k 1,1 |
      while read -r _ file; do printf '%s\0%s\0' "$pass" "$file"; done
  done | xargs -0 -r -n 2 -P "$1" bash -c 'run_one "$@"' _
}

# Notes the whole machine's memory in use, in KiB, until this script ends.
watch_memory() {
  while [ -d "$logs" ]; do
    awk '/^MemTotal/ { total = $2 } /^MemAvailable/ { print total - $2 }' /proc/meminfo
    sleep 0.5
  done >"$logs/memory" 2>&1
}

if [ "$large" ]; then watch_memory & fi
cases=$large memory=${large:+$MEMORY_SIDE_BY_SIDE} OMP_NUM_THREADS=${OMP_NUM_THREADS:-2} \
  run_files "$jobs" $passes
if [ "$large" ]; then
  echo "== the cases that run alone, after $SECONDS s"
  for pass in $passes; do
    [[ $pass != cpu && $pass != cuda ]] || cases=--alone memory=$MEMORY_ALONE run_files 1 "$pass"
  done
  awk '$1 > peak { peak = $1 }
    END { printf "== the memory in use on this machine peaked at %.1f GiB\n", peak / 2 ^ 20 }' \
    "$logs/memory"
fi

cat "$logs"/*.log | awk '/^[0-9]+ passed, [0-9]+ failed/ { p += $1; f += $3; s += $5 }
  END { printf "%d passed, %d failed, %d skipped\n", p, f, s; exit f > 0 || p == 0 }'
