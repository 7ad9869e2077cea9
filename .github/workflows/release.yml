name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write

env:
  RUSTUP_TOOLCHAIN: "1.95.0"

jobs:
  release:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo test --locked
      - run: pipx install maturin==1.17.1
      - run: scripts/build-release.sh dist
      - name: Check that the tag names this version
        run: test "$(dist/pmcdump-x86_64-linux --version)" = "pmcdump ${GITHUB_REF_NAME#v}"
      - name: Publish the binary, the wheel and their checksums
        run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
