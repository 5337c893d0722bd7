# Checked with actionlint. It has not been run on GitHub yet.
name: tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    steps:
      - name: Keep line endings as they are committed
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install a Chinese font, for PDFs
        if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes fonts-wqy-microhei
      - run: python scripts/test --all
      - if: runner.os == 'Linux'
        run: python scripts/lint
