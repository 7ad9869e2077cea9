# For a repository of metric configs. It needs no GPU.
name: Metric configs
on: pull_request
permissions:
  contents: read

jobs:
  configs:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
        with: {fetch-depth: 2}
      - uses: OWNER/pmcdump/.github/actions/setup@v0.3.0
      - name: Check out the base
        run: git worktree add --force --detach "$RUNNER_TEMP/base" HEAD^
      - name: Show what the change means
        # Exit code 1 only says that there is a change.
        run: pmcdump config-diff "$RUNNER_TEMP/base" . --markdown "$GITHUB_STEP_SUMMARY" || [ $? = 1 ]
      - name: The hashes are up to date
        run: pmcdump hashes verify
      - name: No fault was added
        run: pmcdump lint --since "$RUNNER_TEMP/base"
