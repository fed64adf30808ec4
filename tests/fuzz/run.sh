#!/usr/bin/env bash
# Fuzzes the mesh readers and the viewer's guard with libFuzzer, under AddressSanitizer and UBSan.
#
#   tests/fuzz/run.sh PROGRAM [SECONDS [TARGET...]]
#
# PROGRAM is that of a build folder. It needs clang and its runtime: on Debian, clang-14 and
# libclang-rt-14-dev. The corpus and any input that fails stay in the folder `fuzz` beside it.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
engine=$here/../../engine program=$1 seconds=${2:-60} work=$(dirname "$1")/fuzz
library=$(cd "$(dirname "$program")/lib" && pwd) # has the rest of the engine
formats=("${@:3}")
[ ${#formats[@]} -gt 0 ] || formats=(stl obj ply off 3mf vtp binvox guard)

mkdir -p "$work"/corpus/{stl,obj,ply,off,3mf,vtp,binvox,guard}
"$program" --device cpu run "$here/seeds.lua" "$work/corpus"
for format in "${formats[@]}"; do
  target=("$here/mesh.c" "-DREAD=vk_${format}_read")
  [ "$format" != binvox ] || target=("$here/binvox.c")
  [ "$format" != guard ] || target=("$here/guard.c" "$engine/modules/web/guard.c")
  "${CLANG:-clang}" -g -O1 -D_GNU_SOURCE -I"$engine" -fsanitize=fuzzer,address,undefined \
    -fno-sanitize-recover=all "${target[@]}" "$engine"/io/mesh/*.c \
    "$engine"/base/{dtype,text}.c -L"$library" -Wl,-rpath,"$library" -lvoxkiln \
    -l:libgomp.so.1 -lexpat -lm -o "$work/$format"
  echo "== $format"
  "$work/$format" -max_total_time="$seconds" -timeout=5 -malloc_limit_mb=64 -verbosity=0 \
    -print_final_stats=1 -artifact_prefix="$work/$format-" "$work/corpus/$format"
done
