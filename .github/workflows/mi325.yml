# A template for a runner with an MI325X. Expect to adapt its image and its profiling step.
name: Profile on MI325

on:
  workflow_dispatch:
    inputs:
      command:
        description: The program to profile and its arguments, separated by spaces
        required: true
      image:
        description: A ROCm image that has rocprofv3 and rocprof-compute
        default: rocm/dev-ubuntu-24.04:7.2-complete
      config-dir:
        description: The metric configs, such as /opt/rocm, or builtin
        default: builtin
      hash-file:
        description: The hash database of those configs; for builtin, this repository's by default
      rules:
        description: A rules file in the repository; empty for the default rules
      baseline:
        description: A baseline file in the repository; with neither, there is no gate
      all-counters:
        description: Collect every counter with rocprof-compute, even if the rules need only a few
        type: boolean
        default: false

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
      - uses: actions/checkout@v7
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: pipx install maturin==1.17.1
      - run: scripts/build-release.sh dist
      - uses: actions/upload-artifact@v7
        with: {name: pmcdump, path: dist}

  profile:
    needs: build
    runs-on: [self-hosted, linux, mi325]
    timeout-minutes: 120
    container:
      image: ${{ inputs.image }}
      options: --device /dev/kfd --device /dev/dri --group-add video --security-opt seccomp=unconfined
    env:
      COMMAND: ${{ inputs.command }}
      IS_PLANNED: ${{ inputs.rules != '' && !inputs.all-counters }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with: {name: pmcdump, path: dist}
      - name: Prepare the tools
        run: |
          (cd dist && sha256sum --check pmcdump-x86_64-linux.sha256)
          chmod +x dist/pmcdump-x86_64-linux
          rm -rf workloads/ci pmcdump-out pmcdump-plan
          echo /opt/rocm/bin >> "$GITHUB_PATH"
      - name: Profile what the rules need
        if: env.IS_PLANNED == 'true'
        run: |
          dist/pmcdump-x86_64-linux plan --arch gfx942 "--config-dir=$CONFIGS" "--rules=$RULES" -o pmcdump-plan
          collect=(-i pmcdump-plan/pmc.json)
          if [ -f pmcdump-plan/extra_counters.yaml ]; then
            collect+=(-E pmcdump-plan/extra_counters.yaml)
          elif [ ! -f pmcdump-plan/pmc.json ]; then
            collect=(--kernel-trace)
          fi
          read -ra words <<< "$COMMAND"
          rocprofv3 "${collect[@]}" --output-format csv -d workloads/ci -- "${words[@]}"
        env:
          CONFIGS: ${{ inputs.config-dir }}
          RULES: ${{ inputs.rules }}
      - name: Profile everything
        if: env.IS_PLANNED != 'true'
        run: |
          apt-get update && apt-get install --yes python3-venv
          python3 -m venv --system-site-packages "$RUNNER_TEMP/venv"
          PATH=$RUNNER_TEMP/venv/bin:$PATH
          # The rocprof-compute of ROCm 7.2 fails with pandas 3, which its requirements allow.
          pip install 'pandas<3' -r /opt/rocm/libexec/rocprofiler-compute/requirements.txt
          read -ra words <<< "$COMMAND"
          rocprof-compute profile --name ci --no-roof -- "${words[@]}"
      - name: Verify, dump and judge
        uses: ./.github/actions/pmcdump
        with:
          binary: dist/pmcdump-x86_64-linux
          workload: workloads/ci
          config-dir: ${{ inputs.config-dir }}
          hash-file: ${{ inputs.hash-file || (inputs.config-dir == 'builtin' && 'config_hashes.json' || '') }}
          rules: ${{ inputs.rules }}
          baseline: ${{ inputs.baseline }}
      - name: Upload the CSVs and pages, also after a failed gate
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with: {name: pmcdump-out, path: pmcdump-out}
