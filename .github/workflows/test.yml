name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ubuntu-image:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      # Each script gets its own job, so that a failing test does not skip the demo on the Ubuntu image.
      fail-fast: false
      matrix:
        script: [test, test-install, demo]
    env:
      # Fail, rather than fall back to the Debian base.
      SIM2REAL_BASE: ubuntu
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.15"
      # The runner already has the other programs that the tests need: Docker and Chromium.
      - name: Install actionlint
        if: matrix.script == 'test'
        run: |
          GOBIN="$RUNNER_TEMP/bin" go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
      # As root, because some tests start a private engine.
      - name: Run scripts/${{ matrix.script }}
        run: sudo --preserve-env=SIM2REAL_BASE,CI env "PATH=$PATH" scripts/${{ matrix.script }}
