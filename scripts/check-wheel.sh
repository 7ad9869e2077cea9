#!/usr/bin/env bash
# Installs WHEEL into a new environment, and runs a dump and a gate in another folder, with no Rust on the path.
set -euo pipefail

wheel=$(realpath "${1:?usage: scripts/check-wheel.sh WHEEL}")
project=$(realpath "$(dirname "$0")/..")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
cp -r "$project/fixtures/mi325x" old
cp -r "$project/fixtures/mi325x-regressed" new

python3 -m venv venv
clean() { env -i PATH="$folder/venv/bin" ROCM_PATH=none "$@"; }
clean pip install --quiet --disable-pip-version-check --no-index "$wheel"

clean pmcdump -p old -o out --name run --group-by kernel --config-dir builtin
grep -q 'L2 Cache Hit Rate' out/run_metrics.csv
clean pmcdump check old --baseline old
status=0
clean pmcdump check new --baseline old >/dev/null || status=$?
if [ "$status" != 1 ]; then
  echo "error: the gate exited with $status on a slower build" >&2
  exit 1
fi
echo "ok: ${wheel##*/} installs and runs"
