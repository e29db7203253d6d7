name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        node: [20, 24]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      # The lab installs its servers with it. The runner has Chrome already.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: sudo apt-get update && sudo apt-get install --yes --no-install-recommends promtool
      - run: .ci/run
