#!/usr/bin/env bash
# Builds the static x86-64 Linux binary and its SHA-256 in FOLDER (default: dist).
set -euo pipefail

folder=$(realpath -m "${1:-dist}")
cd "$(dirname "$0")/.."
name=pmcdump-x86_64-linux
# Naming the target keeps the flag away from build scripts and macros, which cannot be static.
target=x86_64-unknown-linux-gnu

RUSTFLAGS="-C target-feature=+crt-static" cargo build --locked --profile dist --target "$target"
install -D "${CARGO_TARGET_DIR:-target}/$target/dist/pmcdump" "$folder/$name"

headers=$(readelf --program-headers "$folder/$name")
if [[ $headers == *INTERP* ]]; then
  echo "error: $name is linked dynamically" >&2
  exit 1
fi
"$folder/$name" check -q fixtures/mi325x --rules fixtures/rules.yaml --baseline fixtures/mi325x \
  --config-dir builtin --hash-file config_hashes.json
cd "$folder"
sha256sum "$name" | tee "$name.sha256"
