# shellcheck shell=bash
# Runs functions named stage_NAME, and says of each whether it passed, failed or skipped anything.

# How a stage itself, ctest, GoogleTest and pytest say that something was skipped.
skip_marks='^skipped: .*|[^ ]+ \(Skipped\)$|^\[  SKIPPED \] [0-9]+ tests?|[0-9]+ skipped.* in [0-9.]+s'

# run_stage FOLDER NAME: leaves the stage's output and its verdict in the folder.
# Never call it as a condition, where bash would ignore the failures inside the stage.
run_stage() {
  local began=$SECONDS status skips verdict=passed
  echo "== $2"
  set +e
  (set -e; "stage_$2") 2>&1 | tee "$1/$2.log"
  status=${PIPESTATUS[0]}
  skips=$(grep -aoE "$skip_marks" "$1/$2.log" | sed 's/^skipped: //' | paste -sd ';' | cut -c 1-200)
  set -e
  if ((status != 0)); then
    verdict=FAILED skips=""
    echo "$2" >>"$1/failed"
  elif [[ -n $skips ]]; then
    verdict="skipped, wholly or in part,"
  fi
  echo "== $2 $verdict in $((SECONDS - began)) s${skips:+: $skips}" | tee "$1/$2.verdict"
}

# run_chain FOLDER NAME...: in order, until a stage fails here or in another chain.
run_chain() {
  local stage
  for stage in "${@:2}"; do
    if [[ ! -e $1/failed ]]; then run_stage "$1" "$stage"; fi
  done
}

# run_round FOLDER "CHAIN, CHAIN...": one chain a core, as no stage keeps all cores busy. Where there
# are several, each prints when it ends.
run_round() {
  local chains chain stages
  IFS=, read -ra chains <<<"${2//$'\n'/}"
  for chain in "${chains[@]}"; do
    read -ra stages <<<"$chain"
    if ((${#chains[@]} == 1)); then
      run_chain "$1" "${stages[@]}"
    else
      while (($(jobs -rp | wc -l) >= $(nproc))); do wait -n || true; done
      {
        # Without this, a job in the background would outlive Ctrl-C.
        trap 'exit 130' INT
        run_chain "$1" "${stages[@]}" >"$1/${stages[0]}.chain"
        cat "$1/${stages[0]}.chain"
      } &
    fi
  done
  wait
}

# repeat_failures FOLDER: the end of each failed stage's output, which another chain's may have buried.
repeat_failures() {
  local stage stages
  [[ -e $1/failed ]] || return 0
  mapfile -t stages <"$1/failed"
  for stage in "${stages[@]}"; do
    echo "== the last lines of $stage"
    tail -n 40 "$1/$stage.log"
  done
}

# run_rounds FOLDER ROUND...: the rounds in order, then a summary. Fails unless every stage ran, and none failed.
run_rounds() {
  local folder round stage status=0
  mkdir -p "$1"
  folder=$(mktemp -d "$1/XXXXXX")
  # shellcheck disable=SC2034  # It is for a stage that waits for another.
  stage_results=$folder
  for round in "${@:2}"; do run_round "$folder" "$round"; done
  repeat_failures "$folder"
  echo "== summary (each stage's output is in $folder)"
  for round in "${@:2}"; do
    for stage in ${round//,/ }; do
      cat "$folder/$stage.verdict" 2>/dev/null || { echo "== $stage did not run" && status=1; }
    done
  done
  [[ ! -e $folder/failed ]] || status=1
  return "$status"
}
