# This workflow has never been run, and neither has Elbowroom on macOS or Windows.
name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: { python-version: "3.11" }
      - uses: actions/setup-node@v4
        with: { node-version: "22" }
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: { python-version: "3.11" }
      - run: python -m pip install --no-deps -r requirements.lock
      - run: python -m pip install --no-deps .
      - run: elbowroom demo
      # These need Linux: /proc, fork, signals, and limits set on a running process.
      - run: python -m pytest -n 2 -m "not heavy" --ignore tests/faults --ignore tests/service --ignore tests/test_other_systems.py
