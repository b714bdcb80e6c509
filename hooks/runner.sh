#!/bin/sh
# Generated from templates/plugins/runner.sh.
# Runs `zeromind hook EVENT` for a plugin, which holds no binary. See docs/hooks.md.
# Usage: runner.sh session-start HARNESS, or runner.sh EVENT
# It always exits 0, since a harness takes another status for a fault or a refusal.

version=1.0.0
cache=${XDG_CACHE_HOME:-$HOME/.cache}/zeromind/runner
state=$cache/$version

if [ "$1" != session-start ]; then
  { read -r binary <"$state/found"; } 2>/dev/null && [ -x "$binary" ] && "$binary" hook "$1"
  exit 0
fi

# npm and direnv put a project's folders on PATH, and a clone may hold any program there.
project=$PWD folder=$PWD trusted=
while [ -n "$folder" ] && [ "$folder" != "$HOME" ]; do
  [ ! -e "$folder/.git" ] || project=$folder
  folder=${folder%/*}
done
set -f
IFS=:
for folder in $PATH; do
  case $folder/ in / | [!/]* | */node_modules/.bin/) continue ;; esac
  case $HOME/ in "${project%/}"/*) ;; *) case $folder/ in "$project"/*) continue ;; esac ;; esac
  trusted=$trusted${trusted:+:}$folder
done
unset IFS
set +f
PATH=$trusted

# bounded SECONDS COMMAND...: macOS has no `timeout`.
bounded() (
  seconds=$1
  shift
  "$@" &
  child=$!
  # A new shell, since a subshell would hold the harness's pipes open while it sleeps.
  sh -c 'n=0; while kill -0 "$1" && sleep 1; do [ $((n += 1)) -lt "$2" ] || kill -9 "$1"; done' \
    watchdog "$child" "$seconds" >/dev/null &
  wait "$child"
)

# accept MODE PROGRAM: takes PROGRAM if it is ours, and no older than the plugin.
accept() {
  mode=$1 binary=$2
  # With no folder left on PATH, the shell would look in the project.
  case $binary in /* | ?:*) ;; *) return 1 ;; esac
  [ -x "$binary" ] && said=$(bounded 10 "$binary" --version) || return 1
  case $said in "zeromind "[0-9]*) ;; *) return 1 ;; esac
  printf '%s\n' "$version" "${said#zeromind }" | sort -c -t. -k1,1n -k2,2n -k3,3n &&
    bounded 10 "$binary" hook --help | grep -q session-start
}

# npm puts a launcher on PATH, and Node.js starts too slowly for a hook.
on_path() {
  program=$(command -v zeromind) || return
  if [ "$(head -c 19 "$program")" = '#!/usr/bin/env node' ]; then
    # shellcheck disable=SC2016
    node -p 'require.resolve(`@origozero/zeromind-${process.platform}-${process.arch}/bin/zeromind`,
      { paths: [fs.realpathSync(process.argv[1])] })' "$program"
  else
    printf '%s\n' "$program"
  fi
}

# The harness is starting the server through npx too, and two installs spoil a shared cache.
fetch_npx() {
  bounded 45 npx -y --cache "$PWD" "@origozero/zeromind@$version" --version &&
    mv _npx/*/node_modules/@origozero/zeromind-*/bin/"$name" .
}

fetch_download() {
  case $(uname -s) in
    Linux) system=unknown-linux-musl ;;
    Darwin) system=apple-darwin ;;
    *) return 1 ;;
  esac
  folder=zeromind-$(uname -m | sed s/arm64/aarch64/)-$system
  url=${ZEROMIND_DOWNLOAD_URL:-https://github.com/OrigoZero/zeromind-plugin/releases/download/v$version}/$folder.tar.gz
  if command -v sha256sum; then
    set -- sha256sum
  elif command -v shasum; then
    set -- shasum -a 256
  else
    return 1
  fi
  expected=$(curl -fsL --max-time 10 "$url.sha256") &&
    curl -fsL --max-time 35 -o archive "$url" &&
    actual=$("$@" archive) &&
    [ "${actual%% *}" = "${expected%% *}" ] &&
    tar -xzf archive "$folder/$name" &&
    mv "$folder/$name" .
}

# fetch MODE: at most once a day. The mark comes first, as the harness may end us midway.
fetch() {
  [ -z "$(find "$state/$1.tried" -mmin -1440)" ] && touch "$state/$1.tried" || return 1
  work=$(mktemp -d "$state/work.XXXXXX") || return 1
  # Away from the project, whose .npmrc and node_modules must have no say.
  (cd "$work" && if [ "$1" = npx ]; then fetch_npx; else fetch_download; fi) &&
    mkdir -p "$state/$1" && mv "$work/$name" "$state/$1/"
  rm -rf "$work"
  # Every start touches its version's folder, so these belong to plugins that are gone.
  find "$cache" -mindepth 1 -maxdepth 1 -mtime +30 -exec rm -rf {} +
  accept "$1" "$state/$1/$name" && rm "$state/$1.tried"
}

locate() {
  name=zeromind copies=${XDG_DATA_HOME:-$HOME/.local/share}/zeromind/bin
  [ "${OS:-}" != Windows_NT ] || name=zeromind.exe copies=$USERPROFILE/.zeromind/bin
  mkdir -p "$state"
  accept path "$(on_path)" ||
    accept user "$copies/$name" ||
    accept npx "$state/npx/$name" ||
    accept download "$state/download/$name" ||
    { command -v npx && fetch npx; } ||
    fetch download
}

# Stdin holds the harness's JSON and stdout our answer, so the search may touch neither.
if locate </dev/null >/dev/null 2>&1; then
  printf '%s\n' "$binary" >"$state/found.$$" && mv "$state/found.$$" "$state/found"
  ZEROMIND_RUNNER_MODE=$mode "$binary" hook session-start --plugin "$2"
else
  rm -f "$state/found"
  printf '{"hookSpecificOutput":{"hookEventName":"SessionStart","additionalContext":"%s"}}\n' \
    'ZeroMind has no command-line program here. Use its MCP tools alone, starting with auth_status.'
fi
exit 0
