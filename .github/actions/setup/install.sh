#!/usr/bin/env bash
# Installs the pmcdump of this source's version as ROOT/bin/pmcdump: the released binary, or a build if there is none.
set -euo pipefail

root=${1:?usage: install.sh ROOT}
source=$(realpath "$(dirname "$0")/../../..")
version=$(sed -n '/^version = /{s/.*"\(.*\)"/\1/p;q}' "$source/Cargo.toml")
name=pmcdump-x86_64-linux

refuse() {
  printf 'error: %s\n  help: %s\n' "$1" "$2" >&2
  exit 2
}

build() {
  echo "There is no released binary of pmcdump $version for this runner, so it is built from source."
  command -v cargo >/dev/null || refuse "cargo is not installed" "install Rust, or use a released version of the action"
  cargo install --locked --force --path "$source" --root "$root"
  exit
}

# Fails if the release has no such file. A server that cannot be reached is an error, as a build would only hide it.
download() {
  local answer status=0
  answer=$(curl --silent --location --retry 3 --max-time 120 --write-out '%{http_code}' --output "$scratch/$1" "$release/$1") ||
    status=$?
  # curl exits with 37 for a local file that does not exist, and a local file has no HTTP status.
  case $status:$answer in
    0:200 | 0:000) return 0 ;;
    0:404 | 37:*) return 1 ;;
    127:*) refuse "curl is not installed" "install it on the runner" ;;
    *) refuse "cannot download $1 (curl exit code $status, HTTP status $answer)" "try again, or name a mirror with 'releases'" ;;
  esac
}

# An earlier step of the job may have installed it.
[ "$("$root/bin/pmcdump" --version 2>/dev/null)" != "pmcdump $version" ] || exit 0

# An action that is used by its path belongs to no repository.
releases=${INPUT_RELEASES:-${ACTION_REPOSITORY:+$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download}}
if [ -z "$releases" ] || [ "$(uname -sm)" != "Linux x86_64" ]; then build; fi
release=${releases%/}/v$version

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
download "$name" || build
download "$name.sha256" || refuse "release v$version has no $name.sha256" "publish it beside the binary"
read -r expected _ <"$scratch/$name.sha256" || true
actual=$(sha256sum <"$scratch/$name")
[ "$actual" = "$expected  -" ] || refuse "$name of v$version does not match its SHA-256" "try again, or fix the release"
install -D "$scratch/$name" "$root/bin/pmcdump"
echo "Installed pmcdump $version, and verified its SHA-256."
