# Called by build-packages.yml. Nothing is published unless it works on every system.
name: Try the archives

on: workflow_call

jobs:
  try:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: aarch64-pc-windows-msvc, runner: windows-11-arm }
          - { target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: x86_64-pc-windows-msvc, runner: windows-2022 }
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 15
    env:
      TARGET: ${{ matrix.target }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@d23441a48e516b6c34aea4fa41551a30e30af803 # v6.1.0
        with:
          persist-credentials: false
      - uses: actions/setup-node@48b55a011bda9f5d6aeb4c2d9c7362e8dae4041e # v6.4.0
        with:
          node-version: 24
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: files-to-try
          path: release
      - name: Try the install script, `update` and the npm packages
        run: node tests/release/try.js release

      - if: runner.os == 'Windows'
        run: 7z x -ounpacked "release/zeromind-$TARGET.zip"
      - if: runner.os != 'Windows'
        run: mkdir unpacked && tar -xzf "release/zeromind-$TARGET.tar.gz" -C unpacked --strip-components=1
      - name: Try TLS with this system's certificates
        run: unpacked/zeromind update --check
      - name: Check that the binary is static
        if: runner.os == 'Linux'
        run: file unpacked/zeromind | grep -E 'statically linked|static-pie linked'

      - name: Try the .deb
        if: runner.os == 'Linux'
        run: |
          sudo apt-get install "./release/zeromind-$(uname -m).deb"
          /usr/bin/zeromind setup --yes --local --harness cursor
      - name: Try the .msi
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          $msi = Resolve-Path "release/zeromind-$($env:TARGET.Split('-')[0]).msi"
          $bin = "$env:LOCALAPPDATA\Programs\ZeroMind\bin"
          function Test-OnPath { [Environment]::GetEnvironmentVariable('PATH', 'User').Contains($bin) }

          Start-Process msiexec "/i `"$msi`" /qn" -Wait
          if (-not (Test-OnPath)) { throw 'The installer did not add its folder to PATH' }
          & "$bin\zeromind.exe" setup --yes --local --harness cursor
          if ($LASTEXITCODE -ne 0) { throw 'Setup failed' }
          Start-Process msiexec "/x `"$msi`" /qn" -Wait
          if ((Test-Path $bin) -or (Test-OnPath)) { throw 'The removal left something behind' }
