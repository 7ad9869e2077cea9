# Judges a script that records itself with torch.profiler, into the folder that its argument names.
# Do not upload the traces, since they can hold the runner's credentials.
name: Step time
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
          pmcdump bench --markdown "$GITHUB_STEP_SUMMARY"
          --old "python $RUNNER_TEMP/base/train.py {dir}" --new "python train.py {dir}"
