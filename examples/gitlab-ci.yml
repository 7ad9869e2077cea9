# Judges a merge request against a stored baseline. Each result shows as a test.
# Write the baseline with `pmcdump baseline RUN... -o baseline.json`.
gpu-time:
  tags: [mi325]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    RELEASE: https://github.com/OWNER/pmcdump/releases/download/v0.3.0
  before_script:
    - python3 -m venv .venv && . .venv/bin/activate
    - pip install "$RELEASE/pmcdump-0.3.0-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl"
  script:
    - make
    - rocprofv3 --kernel-trace --output-format csv -d run -- ./bench
    - pmcdump check run --baseline baseline.json --junit out/junit.xml --html out/check.html
  artifacts:
    when: always
    paths: [out]
    reports:
      junit: out/junit.xml
