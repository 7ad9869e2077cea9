# Judges each benchmark against its stored baseline, and keeps one comment on the pull request for all of them.
# Write the baselines with `pmcdump baseline RUN... -o baselines/NAME.json`.
name: GPU benchmarks
on: pull_request
permissions:
  contents: read

jobs:
  bench:
    runs-on: [self-hosted, linux, mi325]
    strategy:
      fail-fast: false
      matrix:
        benchmark: [attention, gemm]
    steps:
      - uses: actions/checkout@v7
      - run: make
      - run: rocprofv3 --kernel-trace --output-format csv -d run -- ./bench ${{ matrix.benchmark }}
      - uses: OWNER/pmcdump/.github/actions/pmcdump@v0.3.0
        # A benchmark that crashed must show in the comment too.
        if: ${{ !cancelled() }}
        with:
          title: ${{ matrix.benchmark }}
          workload: run
          baseline: baselines/${{ matrix.benchmark }}.json
          group-by: kernel
          output-dir: out/${{ matrix.benchmark }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: ${{ matrix.benchmark }}
          path: out

  comment:
    needs: bench
    # The token of a pull request from a fork cannot comment. Its verdicts are in the summary of the run.
    if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
    runs-on: ubuntu-24.04
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v8
        with: {merge-multiple: true}
      - run: |
          { echo "## GPU benchmarks: $RESULT"; cat ./*/summary.md; } > comment.md
          # GitHub takes 65,536 characters. Beyond that, each benchmark gets only its verdict.
          if [ "$(wc -c < comment.md)" -gt 65000 ]; then
            { echo "## GPU benchmarks: $RESULT"; echo "[The run]($RUN) has the details."; head -qn 4 ./*/summary.md; } > short.md
            head -c 65000 short.md | sed '$d' > comment.md
          fi
          gh pr comment "$PULL_REQUEST" --body-file comment.md --edit-last --create-if-none
        env:
          RESULT: ${{ needs.bench.result }}
          PULL_REQUEST: ${{ github.event.pull_request.html_url }}
          RUN: ${{ github.server_url }}/${{ github.repository }}/actions/runs/${{ github.run_id }}
          GH_TOKEN: ${{ github.token }}
