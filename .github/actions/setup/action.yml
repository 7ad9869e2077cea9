name: Set up pmcdump
description: Put the pmcdump of this action's version on the path.

inputs:
  releases:
    description: The URL of a mirror with a folder for each release, such as v0.3.0/. By default, this action's own releases.

runs:
  using: composite
  steps:
    - name: Install pmcdump
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/install.sh" "$RUNNER_TEMP/pmcdump" && echo "$RUNNER_TEMP/pmcdump/bin" >> "$GITHUB_PATH"
      env:
        INPUT_RELEASES: ${{ inputs.releases }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
