# Profiles a pull request and its base on the same runner. Put your own build and program in place of make and bench.
name: GPU time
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
      - name: Build both
        # The checkout is the merge of the pull request, so its first parent is the base.
        run: |
          git worktree add --force --detach "$RUNNER_TEMP/base" HEAD^
          make -C "$RUNNER_TEMP/base"
          make
      - name: Profile and judge
        run: >
          pmcdump bench --old "$RUNNER_TEMP/base/bench" --new ./bench --explain
          --markdown "$GITHUB_STEP_SUMMARY" --html runs/check.html
      - uses: actions/upload-artifact@v7
        if: failure()
        with:
          name: runs
          # The logs stay behind, since GitHub masks no secrets in an artifact.
          path: |
            runs/**/*.csv
            runs/check.html
