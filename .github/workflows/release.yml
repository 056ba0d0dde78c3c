# Builds the packages for each system, tries them there, and keeps them as artifacts. It publishes nothing.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  packages:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The npm tarball and the crate are the same on every system.
          - { os: ubuntu-24.04, packages: wheel command npm crate }
          - { os: ubuntu-24.04-arm, packages: wheel command }
          - { os: macos-15, packages: wheel command }
          - { os: windows-2025, packages: wheel command }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      # The bundled rules and snapshots are compiled in, and must have the same bytes everywhere.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: Install Rust
        run: rustup toolchain install 1.95.0 --profile minimal && rustup default 1.95.0
      - name: Check that the tag names this version
        if: github.ref_type == 'tag'
        run: test "v$(cargo pkgid | sed 's/.*[#@]//')" = "$GITHUB_REF_NAME"
      - run: python scripts/dist --only ${{ matrix.packages }}
      - run: python scripts/try-dist
      - uses: actions/upload-artifact@v4
        with:
          name: rulemend-${{ matrix.os }}
          path: dist/
          if-no-files-found: error
