# Judges each benchmark case of a kernel library against the pull request's base.
# `python -m` imports from the working folder, so each build must run in its own, and must not be installed.
name: Kernel times
on: pull_request
permissions:
  contents: read

jobs:
  gate:
    runs-on: [self-hosted, linux, mi325]
    steps:
      - uses: actions/checkout@v7
        with: {fetch-depth: 2}
      - uses: OWNER/pmcdump/.github/actions/setup@v0.3.0
      - run: git worktree add --force --detach "$RUNNER_TEMP/base" HEAD^
      - run: >
          pmcdump bench --suite --markdown "$GITHUB_STEP_SUMMARY"
          --old "env -C $RUNNER_TEMP/base python -m pytest benchmarks" --new "python -m pytest benchmarks"
