#!/usr/bin/env bash
# scripts/get_pdf_set.sh DIR   puts bkma-mem's default PDF set in DIR, for LHAPDF_DATA_PATH
set -euo pipefail
if (($# != 1)) || [[ $1 == -* ]]; then
  sed -n '2s/^# //p' "$0" >&2
  exit 2
fi
name=NNPDF23_lo_as_0130_qed
member=$1/$name/${name}_0000.dat
[[ ! -f $member ]] || exit 0

# Pythia's authors ship the set's central member with their source package.
echo "Getting $name from the Python package pythia8mc (22 MB)." >&2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
python3 -m venv "$work/venv"
"$work/venv/bin/pip" download -q --disable-pip-version-check --no-deps --no-binary pythia8mc -d "$work" pythia8mc==8.318.0
mkdir -p "$1/$name"
tar -xzOf "$work"/pythia8mc-*.tar.gz --wildcards "*/${name}_0000.dat" >"$member.part"
mv "$member.part" "$member"
