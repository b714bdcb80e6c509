#!/bin/sh
# Stands in for ZeroLang 0.3: it takes the same commands, and answers in the same shapes.
# Its "programs" are shell scripts. A word in capitals in one picks a fault.
PATH=/usr/bin:/bin

refuse() {
  printf '{"schemaVersion":1,"ok":false,"diagnostics":[{"code":"%s","message":"%s",' "$1" "$2"
  printf '"path":"%s","line":2,"column":7,"fixSafety":"api-changing",' "$3"
  printf '"repair":{"id":"mend","summary":"Mend it."}}]}'
  exit 1
}
catalog() { printf '"stdlibHelpers":[%s0]' "$(seq -f "%g," 100000 170000)"; }

for input; do :; done
mkdir -p .zero "$HOME/.zero"
case "$*" in
"--version --json") echo '{"schemaVersion":1,"version":"0.3.4","backend":"zero-c"}' ;;
"import --json --out "*.graph" "*.0)
  grep -q MISSPELT "$input" && refuse NAM003 "no such name" "$input"
  grep -q TELL "$input" && refuse PAR100 "in $PWD with [$TOKEN] for $HOME" "$input"
  grep -q CRASH "$input" && echo "out of memory" >&2 && exit 70
  grep -q HANG "$input" && exec sleep 600
  cp "$input" "$4" && echo '{"ok":true}'
  ;;
"check --json --target linux-arm64 "*.graph) refuse TAR002 "no arguments there" "$input" ;;
"check --json "*.graph) echo '{"ok":true,"diagnostics":[],"targetReadiness":{"buildable":true}}' ;;
"fix --plan --json "*.graph) echo '{"ok":true,"diagnostics":[],"fixes":[]}' ;;
"query --calls call --json "*.graph)
  printf '{"ok":true,"functions":[{"name":"main","public":true,"returnType":"Void"}'
  seq -f ',{"name":"helper%g","params":[{"name":"n","type":"i32"}]}' 900
  echo '],"calls":[{"function":"main","name":"helper1","qualifiedName":"helper1"},'
  echo '{"function":"main","name":"get","qualifiedName":"std.args.get"}]}'
  ;;
"inspect --json "*.graph)
  printf '{%s,"callResolution":{"calls":[{"owner":"main","calleeName":"helper1"}]}}' "$(catalog)"
  ;;
"size --json "*.graph)
  printf '{%s,"sizeBreakdown":{"sections":[{"name":"text","bytes":40}]}}' "$(catalog)"
  ;;
"skills get language") echo '# The language' ;;
"skills get stdlib") printf '# Library\n### Tips\n### std.args\nlen()\n### std.json\nfield()\n' ;;
"skills get stdlib --topic std.json") printf '### std.json\nfield()\n' ;;
"build --json --emit llvm-ir "*) refuse BLD004 "not in this backend" "$input" ;;
"explain --json NAM003") echo '{"schemaVersion":1,"code":"NAM003","title":"No such name"}' ;;
"explain --json "*) refuse NAM003 "no such code" "$input" ;;
"build --json --emit exe --out "*.graph)
  grep -q UNLINKABLE "$input" && refuse BLD003 "no linker" "$input"
  grep -q FORGOTTEN "$input" || { { echo '#!/bin/sh' && cat "$input"; } >"$6" && chmod +x "$6"; }
  printf '{"target":"linux-x64","artifactPath":"%s"}' "$6"
  ;;
*) refuse BLD002 "not a command of this version" "$input" ;;
esac
