#!/usr/bin/env bash
# Verifies the configs, dumps a workload, judges it if there is a baseline or rules, and writes its pages.
# Inputs come as INPUT_* variables and are only ever used as whole arguments.
set -euo pipefail

output=${INPUT_OUTPUT_DIR:-pmcdump-out}
step_summary=${GITHUB_STEP_SUMMARY:-/dev/null}
log=$(mktemp)
verdict=error

# Indented lines are a code block, in which a name stays text.
as_code() { tr '\r' ' ' | sed '/^::/d; s/^/    /'; }
last_lines() { tail -n 20 "$log" | as_code; }

# However the script ends, nothing that it leaves behind may look like a pass.
# shellcheck disable=SC2329  # The trap below calls it.
finish() {
  local status=$?
  set +e
  if [ "$verdict" = error ]; then
    rm -f -- "$output/junit.xml" "$output/check.html"
    mkdir -p -- "$output"
    {
      printf '### ❌ ERROR: pmcdump stopped before it had a verdict.\n\n'
      as_code <<<"${INPUT_TITLE:-${INPUT_WORKLOAD:-}}"
      last_lines
      echo
    } | tee -- "$output/summary.md" >>"$step_summary"
  fi
  echo "verdict=$verdict" >>"${GITHUB_OUTPUT:-/dev/null}"
  rm -f "$log"
  exit "$status"
}
trap finish EXIT
trap 'exit 2' HUP INT TERM

# Keeps what the last command printed, for the summary of an error.
logged() { "$@" 2>&1 | tee "$log"; }

# Appends each line of TEXT that is not blank to the array NAME, after PREFIX.
add_lines() {
  local -n array=$1
  local line
  while IFS= read -r line; do [[ -z ${line// /} ]] || array+=("${3:-}$line"); done <<<"$2"
}

logged rm -f -- "$output/junit.xml" "$output/summary.md"
rm -f -- "$output"/{check,diff,report}.html || true

runs=() baselines=()
add_lines runs "${INPUT_WORKLOAD:-}"
add_lines baselines "${INPUT_BASELINE:-}"
if [ ${#runs[@]} = 0 ]; then
  logged echo "error: the input 'workload' is empty; name the folder that the profiler wrote"
  exit 2
fi

pmcdump=${INPUT_BINARY:-pmcdump}
if [ -z "${INPUT_BINARY:-}" ] && [ -n "${RUNNER_TEMP:-}" ]; then
  logged bash "$(dirname "$0")/../setup/install.sh" "$RUNNER_TEMP/pmcdump"
  pmcdump=$RUNNER_TEMP/pmcdump/bin/pmcdump
fi

configs=("--config-dir=${INPUT_CONFIG_DIR:-builtin}")
if [ -n "${INPUT_HASH_FILE:-}" ]; then
  logged "$pmcdump" hashes verify "--hash-file=$INPUT_HASH_FILE" -- "${INPUT_CONFIG_DIR:-builtin}"
  configs+=("--hash-file=$INPUT_HASH_FILE")
fi
reading=() title=()
add_lines reading "${INPUT_ARGS:-}"
[ -z "${INPUT_TITLE:-}" ] || title=("--title=$INPUT_TITLE")

dumping=("--path=${runs[-1]}" "--output-dir=$output" "--group-by=${INPUT_GROUP_BY:-dispatch}" --manifest)
[ -z "${INPUT_NAME:-}" ] || dumping+=("--name=$INPUT_NAME")
add_lines dumping "${INPUT_DUMP_ARGS:-}"
dump_status=0
logged "$pmcdump" "${dumping[@]}" "${configs[@]}" "${reading[@]}" || dump_status=$?
dump_log=$(last_lines)

status=0
if [ ${#baselines[@]} = 0 ] && [ -z "${INPUT_RULES:-}" ]; then
  [ "$dump_status" = 0 ] || exit "$dump_status"
  verdict=
else
  checking=("--junit=$output/junit.xml" "--html=$output/check.html" "--markdown=$output/summary.md" "${title[@]}")
  [ -z "${INPUT_RULES:-}" ] || checking+=("--rules=$INPUT_RULES")
  add_lines checking "${INPUT_BASELINE:-}" --baseline=
  add_lines checking "${INPUT_CHECK_ARGS:-}"
  logged "$pmcdump" check "${checking[@]}" "${configs[@]}" "${reading[@]}" -- "${runs[@]}" || status=$?
  [[ $status == [013] ]] || exit "$status"
  [ "$dump_status" = 0 ] || printf '\nThe dump failed:\n\n%s\n\n' "$dump_log" >>"$output/summary.md"
  cat -- "$output/summary.md" >>"$step_summary"
  verdicts=([0]=pass [1]=fail [3]=unjudged)
  verdict=${verdicts[status]}
  # The verdict decides the step, unless the user has asked with --strict that a warning fail it.
  [ "$status$dump_status" != 01 ] || status=1
fi

# These only explain, so they never change the outcome of the step.
explain() {
  "$pmcdump" "$1" "--html=$output/$1.html" "${title[@]}" "${reading[@]}" "${@:2}" >/dev/null ||
    echo "warning: pmcdump $1 exited with $?" >&2
}
# A stored baseline has too little for a diff. Like a trace it is JSON, but it starts with its version.
if [ ${#baselines[@]} != 0 ] && ! { [ -f "${baselines[-1]}" ] && head -c 64 -- "${baselines[-1]}" | grep -q format_version; }; then
  explain diff "${configs[@]}" "--markdown=$step_summary" -- "${baselines[-1]}" "${runs[-1]}"
fi
explain report -- "${runs[-1]}"
exit "$status"
