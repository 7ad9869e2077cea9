#!/usr/bin/env bash
# Verifies the configs, dumps a workload, writes its pages and, given rules, judges it.
# Inputs come as INPUT_* variables and are only ever used as whole arguments.
set -euo pipefail

refuse() {
  echo "error: $1" >&2
  exit 2
}

[ -n "${INPUT_WORKLOAD:-}" ] || refuse "the input 'workload' is empty; name the profile's folder"

# A stored baseline is JSON, perhaps after a byte-order mark. It has too little for a diff.
earlier=${INPUT_BASELINE:-}
if [ -f "$earlier" ] && head -c 4 -- "$earlier" | grep -qF '{'; then
  earlier=
  [ -n "${INPUT_RULES:-}" ] || refuse "the input 'baseline' is a stored baseline, which needs 'rules' too"
fi

pmcdump=${INPUT_BINARY:-pmcdump}
configs=${INPUT_CONFIG_DIR:-builtin}
output=${INPUT_OUTPUT_DIR:-pmcdump-out}

# Options for every command, and for the dump alone.
reading=("--config-dir=$configs")
dumping=("--output-dir=$output" "--group-by=${INPUT_GROUP_BY:-dispatch}" --manifest)
[ -z "${INPUT_NAME:-}" ] || dumping+=("--name=$INPUT_NAME")
while IFS= read -r line; do [ -z "$line" ] || reading+=("$line"); done <<<"${INPUT_ARGS:-}"
while IFS= read -r line; do [ -z "$line" ] || dumping+=("$line"); done <<<"${INPUT_DUMP_ARGS:-}"

if [ -n "${INPUT_HASH_FILE:-}" ]; then
  "$pmcdump" hashes verify "--hash-file=$INPUT_HASH_FILE" -- "$configs"
  reading+=("--hash-file=$INPUT_HASH_FILE")
fi

"$pmcdump" "--path=$INPUT_WORKLOAD" "${dumping[@]}" "${reading[@]}"

summary=()
[ -z "${GITHUB_STEP_SUMMARY:-}" ] || summary=("--markdown=$GITHUB_STEP_SUMMARY")

status=0
if [ -n "${INPUT_RULES:-}" ]; then
  checking=("--rules=$INPUT_RULES" "--junit=$output/junit.xml" "--html=$output/check.html")
  [ -z "${INPUT_BASELINE:-}" ] || checking+=("--baseline=$INPUT_BASELINE")
  "$pmcdump" check "${checking[@]}" "${summary[@]}" "${reading[@]}" -- "$INPUT_WORKLOAD" || status=$?
  case $status in
    0) verdict=pass ;;
    1) verdict=fail ;;
    3) verdict=unjudged ;;
    *) verdict=error ;;
  esac
  echo "verdict=$verdict" >>"${GITHUB_OUTPUT:-/dev/null}"
fi

# These only explain, so they never change the outcome of the step.
explain() {
  "$pmcdump" "$1" "--html=$output/$1.html" "${reading[@]}" "${@:2}" || echo "warning: pmcdump $1 exited with $?" >&2
}
[ -z "$earlier" ] || explain diff "${summary[@]}" -- "$earlier" "$INPUT_WORKLOAD"
explain report -- "$INPUT_WORKLOAD"
exit "$status"
