# Steps that dist copies into release.yml, before each build. After a change, run `dist generate`.

- name: Install Rust
  uses: ./.github/actions/install-rust

# dist does not pass --locked to cargo.
- name: Check that Cargo.lock is up to date
  run: cargo fetch --locked

# zig supplies the C++ compiler and the C library. dist would install whichever is newest.
- name: Install zig
  if: runner.os == 'Linux'
  run: pip3 install cargo-zigbuild==0.24.1 ziglang==0.17.1

# The archives include these. A release binary may be for another processor, so cannot write them.
- name: Write the man pages, completions and licence notices
  shell: bash
  run: installers/packages/extras target/extras cargo run --locked --quiet --
