# Called by release.yml. Nothing is published unless every archive works on its own platform.
name: Try the archives

on:
  workflow_call:
    inputs:
      plan:
        description: dist's plan for the release, as JSON
        required: true
        type: string

jobs:
  try:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: x86_64-pc-windows-msvc, runner: windows-2022 }
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 10
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: artifacts-build-local-${{ matrix.target }}
      - if: runner.os == 'Windows'
        run: 7z x zeromind-*.zip
      - if: runner.os != 'Windows'
        run: tar -xzf zeromind-*.tar.gz --strip-components=1
      - name: Check that the binary is static
        if: runner.os == 'Linux'
        run: file zeromind | grep -E 'statically linked|static-pie linked'
      - name: Set up an agent, complete a handshake and run Luau
        run: ./zeromind setup --yes --local --harness cursor
