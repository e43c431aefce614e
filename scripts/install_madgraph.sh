#!/usr/bin/env bash
# scripts/install_madgraph.sh DIR   installs MadGraph5_aMC@NLO 3.5.7 from conda-forge as DIR/bin/mg5_aMC
set -euo pipefail
if (($# != 1)) || [[ $1 == -* ]]; then
  sed -n '2s/^# //p' "$0" >&2
  exit 2
fi
prefix=$(realpath -m "$1")

# The package's own command takes the first python3 on the path, which may lack its modules. This
# one runs under both sh and Python, and puts the installed Python first, also for what it starts.
write_launcher() {
  cat >"$prefix/bin/mg5_aMC.part" <<'END'
#!/bin/sh
""":"
exec "$(dirname "$(realpath "$0")")/python" "$0" "$@"
"""
import os
import sys

programs = os.path.dirname(os.path.realpath(__file__))
python = os.path.join(programs, "python")
os.environ["PATH"] = programs + os.pathsep + os.environ.get("PATH", os.defpath)
os.execv(python, [python, os.path.join(programs, "../MG5_aMC/bin/mg5_aMC"), *sys.argv[1:]])
END
  chmod +x "$prefix/bin/mg5_aMC.part"
  mv "$prefix/bin/mg5_aMC.part" "$prefix/bin/mg5_aMC"
}

if [[ -x $prefix/bin/mg5_aMC ]]; then
  # A link is the package's own command.
  if [[ -L $prefix/bin/mg5_aMC && -x $prefix/bin/python && -d $prefix/MG5_aMC ]]; then write_launcher; fi
  exit 0
fi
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
write_launcher
