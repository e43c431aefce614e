#!/usr/bin/env bash
# link_card_code.sh RUN_TIME COMPILER FLAG... -o OBJECT -c SOURCE
# Compiles for clang's OpenMP offload, and links this one file's kernels at once. The time of that
# link grows with the square of the kernels, so one link of the whole library takes far longer.
set -euo pipefail
object=${*: -3:1}
"${@:2}"
"${@:2:$#-5}" -Qunused-arguments -r "$object" "$1" -o "$object.linked"
mv "$object.linked" "$object"
