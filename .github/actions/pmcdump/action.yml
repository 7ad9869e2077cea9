name: pmcdump
description: Verify metric configs, dump a GPU workload to CSV, and fail on a regression.

inputs:
  workload:
    description: A folder, a counter file, a trace or a database. For repeats, one run on each line.
    required: true
  baseline:
    description: What to compare with, as a workload or a file from `pmcdump baseline`. For repeats, one on each line.
  rules:
    description: A rules file. Without one, a baseline is compared by the default rules.
  title:
    description: What the reports call this job.
  config-dir:
    description: The metric configs, or `builtin`.
    default: builtin
  hash-file:
    description: A hash database to verify the configs against first.
  output-dir:
    description: Where the CSVs, the manifest, the HTML pages, summary.md and junit.xml go.
    default: pmcdump-out
  name:
    description: The prefix of the CSVs' names.
  group-by:
    description: What one metric value covers, such as dispatch, kernel or workload.
    default: dispatch
  args:
    description: Further arguments for every command, one on each line.
  dump-args:
    description: Further arguments for the dump alone, one on each line.
  check-args:
    description: Further arguments for the gate alone, one on each line.
  binary:
    description: The pmcdump to run. Without one, the release of this action's version is downloaded.
  releases:
    description: The URL of a mirror with a folder for each release, such as v0.3.0/.

outputs:
  verdict:
    description: pass, fail, unjudged or error. Empty after a dump with no baseline and no rules.
    value: ${{ steps.run.outputs.verdict }}

runs:
  using: composite
  steps:
    - name: Run pmcdump
      id: run
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/run.sh"
      env:
        INPUT_WORKLOAD: ${{ inputs.workload }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_RULES: ${{ inputs.rules }}
        INPUT_TITLE: ${{ inputs.title }}
        INPUT_CONFIG_DIR: ${{ inputs.config-dir }}
        INPUT_HASH_FILE: ${{ inputs.hash-file }}
        INPUT_OUTPUT_DIR: ${{ inputs.output-dir }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_GROUP_BY: ${{ inputs.group-by }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_DUMP_ARGS: ${{ inputs.dump-args }}
        INPUT_CHECK_ARGS: ${{ inputs.check-args }}
        INPUT_BINARY: ${{ inputs.binary }}
        INPUT_RELEASES: ${{ inputs.releases }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
