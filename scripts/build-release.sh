#!/usr/bin/env bash
# Builds the static x86-64 Linux binary, a wheel that holds it, and their SHA-256 in FOLDER (default: dist).
# Needs `pip install maturin`.
set -euo pipefail

folder=$(realpath -m "${1:-dist}")
cd "$(dirname "$0")/.."
name=pmcdump-x86_64-linux
# Naming the target keeps the flags away from build scripts and macros, which cannot be static.
target=x86_64-unknown-linux-gnu

RUSTFLAGS="-C target-feature=+crt-static -C link-arg=-Wl,-z,pack-relative-relocs" \
  maturin build --profile dist --target "$target" --compatibility manylinux2014 --out "$folder"
install -D "${CARGO_TARGET_DIR:-target}/$target/dist/pmcdump" "$folder/$name"

headers=$(readelf --program-headers "$folder/$name")
if [[ $headers == *INTERP* ]]; then
  echo "error: $name is linked dynamically" >&2
  exit 1
fi
version=$("$folder/$name" --version)
wheel=("$folder/${version/ /-}"-*.whl)
scripts/check-wheel.sh "${wheel[0]}"
cd "$folder"
for file in "$name" "${wheel[0]##*/}"; do
  sha256sum "$file" | tee "$file.sha256"
done
