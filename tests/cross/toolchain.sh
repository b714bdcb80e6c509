# shellcheck shell=bash
# `rust SPEC...` puts that Rust on PATH, after installing it in $toolchain.

# A standard library works only with the compiler that built it, so both come from conda-forge.
rust() {
  if [ "$(cat "$toolchain/specs" 2>/dev/null)" != "$*" ]; then
    micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$toolchain" "$@"
    echo "$*" >"$toolchain/specs"
  fi
  PATH=$toolchain/bin:$PATH
} >&2
