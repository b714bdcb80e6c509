name: Install Rust
description: >
  Installs the one Rust that tests and releases use. The runners' own changes every few weeks, and
  each new lint would be an error.

runs:
  using: composite
  steps:
    - shell: bash
      env:
        RUST_VERSION: 1.95.0
      run: |
        rustup toolchain install "$RUST_VERSION" --no-self-update --profile minimal --component clippy,rustfmt
        rustup default "$RUST_VERSION"
