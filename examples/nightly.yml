# Charts the times of the default branch on GitHub Pages, and names the builds at which they changed.
# It needs a branch gh-pages, a baseline.json, a copy of otava_input.py, and a folder that the runner keeps.
name: Nightly trend
on:
  schedule:
    - cron: "17 3 * * *"
permissions:
  contents: write

jobs:
  trend:
    runs-on: [self-hosted, linux, mi325]
    steps:
      - uses: actions/checkout@v7
      - uses: OWNER/pmcdump/.github/actions/setup@v0.3.0
      - run: make
      - run: rocprofv3 --kernel-trace --output-format csv -d run -- ./bench
      - name: Record the times
        # A slower run (exit code 1) belongs in the trend. An incomplete one (3) would look like a gain.
        run: |
          pmcdump check run --baseline baseline.json --bench-json times.json --markdown "$GITHUB_STEP_SUMMARY" || [ $? = 1 ]
          pmcdump -p run -o "$HOME/gpu-history" --name "$GITHUB_RUN_ID" --dump-values kernel \
            --tag "time=$(date --iso-8601=seconds)" --tag "commit=$GITHUB_SHA"
      - uses: benchmark-action/github-action-benchmark@v1.22.0
        with:
          tool: customSmallerIsBetter
          output-file-path: times.json
          github-token: ${{ github.token }}
          auto-push: true
      - name: Find the builds at which a time changed
        run: |
          python3 -m venv .venv && . .venv/bin/activate
          pip install apache-otava==0.8.0
          python3 otava_input.py "$HOME/gpu-history"
          otava analyze gpu-time --config-file otava.yaml --magnitude 0.02
