name: CI

on:
  push:
    branches: [main, "release/**", "release-*"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  RUSTUP_TOOLCHAIN: "1.95.0"

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - run: bash .ci/run
      - name: Try the action on the fixture
        uses: ./.github/actions/pmcdump
        with:
          binary: target/release/pmcdump
          workload: fixtures/mi325x
          hash-file: config_hashes.json
          baseline: fixtures/mi325x

  coverage:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component llvm-tools
      - run: cargo install --locked cargo-llvm-cov
      - name: Measure and report
        shell: bash
        run: |
          cargo llvm-cov --locked --no-report
          { echo '```'; cargo llvm-cov report --summary-only; echo '```'; } | tee -a "$GITHUB_STEP_SUMMARY"
