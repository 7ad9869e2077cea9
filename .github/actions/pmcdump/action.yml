name: pmcdump
description: Verify metric configs, dump a GPU profile to CSV, and fail on a regression.

inputs:
  workload:
    description: The profile, as a folder, a counter file, a trace or a database.
    required: true
  config-dir:
    description: The metric configs, or `builtin`.
    default: builtin
  hash-file:
    description: A hash database to verify the configs against first.
  output-dir:
    description: Where the CSVs, the manifest, the HTML pages and junit.xml go.
    default: pmcdump-out
  name:
    description: The prefix of the file names.
  group-by:
    description: What one metric value covers, which is dispatch, kernel or workload.
    default: dispatch
  rules:
    description: A rules file. With one, the workload is judged too.
  baseline:
    description: A workload, or a file from `pmcdump baseline`, to compare with. A workload also gets a diff.
  args:
    description: Further arguments for every command, one per line.
  dump-args:
    description: Further arguments for the dump alone, one per line.
  binary:
    description: The pmcdump to run. Without one, it is built from this action's source with cargo.

outputs:
  verdict:
    description: pass, fail, unjudged or error. Empty without rules.
    value: ${{ steps.run.outputs.verdict }}

runs:
  using: composite
  steps:
    - name: Build pmcdump
      if: inputs.binary == ''
      shell: bash
      run: cargo install --locked --force --path "$GITHUB_ACTION_PATH/../../.." --root "$RUNNER_TEMP/pmcdump"
    - name: Run pmcdump
      id: run
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/run.sh"
      env:
        INPUT_WORKLOAD: ${{ inputs.workload }}
        INPUT_CONFIG_DIR: ${{ inputs.config-dir }}
        INPUT_HASH_FILE: ${{ inputs.hash-file }}
        INPUT_OUTPUT_DIR: ${{ inputs.output-dir }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_GROUP_BY: ${{ inputs.group-by }}
        INPUT_RULES: ${{ inputs.rules }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_DUMP_ARGS: ${{ inputs.dump-args }}
        INPUT_BINARY: ${{ inputs.binary || format('{0}/pmcdump/bin/pmcdump', runner.temp) }}
