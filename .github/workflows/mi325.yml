# A template for a runner with an MI325X. It has not been run on hardware.
name: Profile on MI325

on:
  workflow_dispatch:
    inputs:
      command:
        description: The program to profile and its arguments, separated by spaces
        required: true
      image:
        description: A ROCm image that has rocprof-compute
        default: rocm/dev-ubuntu-24.04:7.2-complete
      config-dir:
        description: The metric configs, such as /opt/rocm, or builtin
        default: builtin
      hash-file:
        description: The hash database of those configs; for builtin, this repository's by default
      rules:
        description: A rules file in the repository; empty for no gate
      baseline:
        description: A baseline file in the repository

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95.0"

jobs:
  # The binary is static, so the ROCm image needs no Rust.
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: scripts/build-release.sh dist
      - uses: actions/upload-artifact@v4
        with: {name: pmcdump, path: dist}

  profile:
    needs: build
    runs-on: [self-hosted, linux, mi325]
    timeout-minutes: 120
    container:
      image: ${{ inputs.image }}
      options: --device /dev/kfd --device /dev/dri --group-add video --security-opt seccomp=unconfined
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: {name: pmcdump, path: dist}
      - name: Prepare the tools
        run: |
          (cd dist && sha256sum --check pmcdump-x86_64-linux.sha256)
          chmod +x dist/pmcdump-x86_64-linux
          apt-get update && apt-get install --yes python3-venv
          python3 -m venv --system-site-packages "$RUNNER_TEMP/venv"
          # The rocprof-compute of ROCm 7.2 fails with pandas 3, which its requirements allow.
          "$RUNNER_TEMP/venv/bin/pip" install 'pandas<3' -r /opt/rocm/libexec/rocprofiler-compute/requirements.txt
          printf '%s\n' /opt/rocm/bin "$RUNNER_TEMP/venv/bin" >> "$GITHUB_PATH"
      - name: Profile
        run: |
          read -ra words <<< "$COMMAND"
          rm -rf workloads/ci pmcdump-out
          rocprof-compute profile --name ci --no-roof -- "${words[@]}"
        env:
          COMMAND: ${{ inputs.command }}
      - name: Verify, dump and judge
        uses: ./.github/actions/pmcdump
        with:
          binary: dist/pmcdump-x86_64-linux
          workload: workloads/ci
          config-dir: ${{ inputs.config-dir }}
          hash-file: ${{ inputs.hash-file || (inputs.config-dir == 'builtin' && 'config_hashes.json' || '') }}
          rules: ${{ inputs.rules }}
          baseline: ${{ inputs.baseline }}
      - name: Upload the CSVs, also after a failed gate
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with: {name: pmcdump-out, path: pmcdump-out}
