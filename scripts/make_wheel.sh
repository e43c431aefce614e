#!/usr/bin/env bash
# Builds an sdist, and from that a wheel that runs on other machines. Both go to dist/.
# PYTHON chooses the interpreter; from 3.12 on, the wheel serves all later ones too.
# BKMA_CUDA=OFF makes a wheel for the CPU alone.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$root/build-wheel

"${PYTHON:-python3}" -m venv --clear "$work/venv"
"$work/venv/bin/pip" install -q auditwheel build patchelf
rm -rf "$work/made"
# Machine code for the A100 and the H100, and PTX, which a driver compiles for any later card.
CUDAARCHS=${CUDAARCHS:-"80-real;90"} "$work/venv/bin/python" -m build "$root" --outdir "$work/made" \
  "-Ccmake.define.BKMA_CUDA=${BKMA_CUDA:-ON}" -Ccmake.define.BKMA_AVX512=ON "$@"

# This puts OpenMP's library in the wheel, and names the oldest Linux that it runs on.
PATH=$work/venv/bin:$PATH auditwheel repair "$work"/made/*.whl --wheel-dir "$root/dist"
cp "$work"/made/*.tar.gz "$root/dist"
ls -lh "$root/dist"
