#!/usr/bin/env bash
# Verifies the configs, dumps a workload and, given rules, judges it.
# Inputs come as INPUT_* variables and are only ever used as whole arguments.
set -euo pipefail

refuse() {
  echo "error: $1" >&2
  exit 2
}

[ -n "${INPUT_WORKLOAD:-}" ] || refuse "the input 'workload' is empty; name the profile's folder"
[ -z "${INPUT_BASELINE:-}" ] || [ -n "${INPUT_RULES:-}" ] || refuse "the input 'baseline' needs 'rules' too"

pmcdump=${INPUT_BINARY:-pmcdump}
configs=${INPUT_CONFIG_DIR:-builtin}
output=${INPUT_OUTPUT_DIR:-pmcdump-out}

# Options for both the dump and the check, and for the dump alone.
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

[ -n "${INPUT_RULES:-}" ] || exit 0
checking=("--rules=$INPUT_RULES" "--junit=$output/junit.xml")
[ -z "${INPUT_BASELINE:-}" ] || checking+=("--baseline=$INPUT_BASELINE")
[ -z "${GITHUB_STEP_SUMMARY:-}" ] || checking+=("--markdown=$GITHUB_STEP_SUMMARY")
status=0
"$pmcdump" check "${checking[@]}" "${reading[@]}" -- "$INPUT_WORKLOAD" || status=$?
case $status in
  0) verdict=pass ;;
  1) verdict=fail ;;
  3) verdict=unjudged ;;
  *) verdict=error ;;
esac
echo "verdict=$verdict" >>"${GITHUB_OUTPUT:-/dev/null}"
exit "$status"
