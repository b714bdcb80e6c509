# Publishes a module, and reuses it in a second world. $0 is the zeromind binary.
set -eu
call() { "$0" call --local "$@"; }
quietly() { call "$@" >&2; }
# field NAME JSON
field() { rest=${2#*\"$1\":\"}; echo "${rest%%\"*}"; }

quietly world_create '{"name":"workshop"}'
quietly write_file - --world workshop <<'JSON'
{"path":"/source/doubler/init.luau","content":"-- Doubles marmalade.\nreturn function(n) return n * 2 end"}
JSON
quietly bash '{"command":"zm add . && zm commit -m first && zm push"}' --world workshop

guid=$(field asset_guid "$(call zeromind_search '{"q":"marmalade"}')")
quietly world_create '{"name":"game"}'
quietly world_connect '{"name":"game"}'
quietly zeromind_install "{\"guid\":\"$guid\"}"
call execute '{"code":"return require(\"/source/doubler\")(21)"}'
call execute '{"code":"task.wait(2) return require(\"/source/doubler\")(50)"}'

(quietly write_file '{"path":"/source/done.txt","content":"yes"}') &
watched=$(call watch '{"vfs_path":"/source/done.txt","matcher":{"exists":true},"poll_ms":250}')
wait $!
printf '%s\n' "$watched"
call wait "{\"id\":\"$(field watcher_id "$watched")\"}"
