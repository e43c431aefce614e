#!/usr/bin/env bash
# scripts/install_madgraph.sh DIR   installs MadGraph5_aMC@NLO 3.5.7 from conda-forge as DIR/bin/mg5_aMC
set -euo pipefail
if (($# != 1)) || [[ $1 == -* ]]; then
  sed -n '2s/^# //p' "$0" >&2
  exit 2
fi
prefix=$(realpath -m "$1")
[[ ! -x $prefix/bin/mg5_aMC ]] || exit 0
if [[ -n $(ls -A "$prefix" 2>/dev/null) ]]; then
  echo "$prefix is not empty. Name a new folder for MadGraph." >&2
  exit 1
fi
for tool in micromamba jq; do
  command -v "$tool" >/dev/null || { echo "Installing MadGraph needs $tool." >&2 && exit 1; }
done

# The package asks for gigabytes that only loops and showers need, so it is installed by its address,
# which brings no dependencies.
address=$(micromamba search -c conda-forge 'mg5amcnlo=3.5.7=py311*' --json | jq -er '.result.pkgs[0].url')
micromamba create -y -q -p "$prefix" -c conda-forge python=3.11 six
micromamba install -y -q -p "$prefix" "$address"

# It would otherwise look for a newer version whenever it starts.
echo 'auto_update = 0' >>"$prefix/MG5_aMC/input/mg5_configuration.txt"
