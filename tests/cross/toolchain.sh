# shellcheck shell=bash
# Functions that put compilers on PATH, after installing them. Source this from the repository's root.
toolchains=$(realpath -m "${ZEROMIND_INTEROP_CACHE:-tests/interop/.cache}/cross")

# A standard library works only with the compiler that built it, so both come from conda-forge.
# Usage: rust PACKAGE=VERSION...
rust() {
  local folder
  folder=$toolchains/rust-$(cksum <<<"$*" | cut -d' ' -f1)
  if [ ! -e "$folder/installed" ]; then
    micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$folder" "$@"
    touch "$folder/installed"
  fi
  PATH=$folder/bin:$PATH
} >&2

# Usage: oldest_rust_for TARGET...
oldest_rust_for() {
  local version libraries=("${@/#/rust-std-}")
  version=$(sed -n 's/^rust-version = "\(.*\)"/\1.0/p' Cargo.toml)
  rust "rust=$version" "${libraries[@]/%/=$version}"
}

# zig and cargo-zigbuild, in the versions that a release is built with.
zig() {
  local pins folder=$toolchains/zig
  read -ra pins < <(sed -n 's/.*pip3 install //p' .github/build-setup.yml)
  [ -d "$folder" ] || python3 -m venv "$folder"
  "$folder/bin/pip" install --quiet --disable-pip-version-check "${pins[@]}"
  PATH=$folder/bin:$PATH
} >&2
