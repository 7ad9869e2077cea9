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
      - uses: OWNER/pmcdump/.github/actions/setup@v0.2.0
      - name: Build and profile both
        # The checkout is the merge of the pull request, so its first parent is the base.
        run: |
          git worktree add --force --detach "$RUNNER_TEMP/base" HEAD^
          make -C "$RUNNER_TEMP/base"
          make
          rocprofv3 --kernel-trace --output-format csv -d runs/base -- "$RUNNER_TEMP/base/bench"
          rocprofv3 --kernel-trace --output-format csv -d runs/head -- ./bench
      - name: Profile again only if the result is red
        run: |
          pmcdump check runs/head --baseline runs/base ||
            rocprofv3 --kernel-trace --output-format csv -d runs/head-2 -- ./bench
      - name: Judge
        run: pmcdump check runs/head* --baseline runs/base --markdown "$GITHUB_STEP_SUMMARY" --html runs/check.html
      - uses: actions/upload-artifact@v7
        if: failure()
        with: {name: runs, path: runs}
