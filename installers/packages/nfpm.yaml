# The .deb, .rpm and .apk. `build` makes the files that are named here, and sets the two variables.
name: zeromind
version: ${VERSION}
arch: ${ARCH}
section: devel
priority: optional
maintainer: OrigoZero <OrigoZero@users.noreply.github.com>
vendor: OrigoZero
homepage: https://origozero.ai
license: MIT
description: |
  MCP server for the Zero engine and its library of 3D worlds
  With it, a coding agent can find published parts, build a game from them,
  test it and publish it. Run "zeromind setup" to add it to your agents.
recommends:
  - ca-certificates
contents:
  - { src: zeromind, dst: /usr/bin/zeromind, file_info: { mode: 0755 } }
  # `zeromind update` reads this, to name the right package manager.
  - { src: package-format, dst: /usr/share/zeromind/package-format }
  - { src: man/*, dst: /usr/share/man/man1/ }
  - { src: completions/zeromind.bash, dst: /usr/share/bash-completion/completions/zeromind }
  - { src: completions/zeromind.fish, dst: /usr/share/fish/vendor_completions.d/zeromind.fish }
  - { src: completions/_zeromind, dst: /usr/share/zsh/vendor-completions/_zeromind, packager: deb }
  - { src: completions/_zeromind, dst: /usr/share/zsh/site-functions/_zeromind, packager: rpm }
  - { src: completions/_zeromind, dst: /usr/share/zsh/site-functions/_zeromind, packager: apk }
  - { src: LICENSE, dst: /usr/share/doc/zeromind/copyright }
  - { src: THIRD-PARTY-NOTICES, dst: /usr/share/doc/zeromind/THIRD-PARTY-NOTICES }
  - { src: CHANGELOG.md.gz, dst: /usr/share/doc/zeromind/CHANGELOG.md.gz }
  - { src: changelog.gz, dst: /usr/share/doc/zeromind/changelog.gz, packager: deb }
  - { src: lintian-overrides, dst: /usr/share/lintian/overrides/zeromind, packager: deb }
