#!/bin/bash
# The last release's package upgrades to this one while its service runs, and all that it stored is still there.
source "$(dirname "$0")/support.sh"
grep -qx VERSION_CODENAME=bookworm /etc/os-release || skip "the last release runs only on Debian 12"
[[ $(uname --machine) == x86_64 ]] || skip "the last release does not run on Arm"

config=/etc/cfgprof/cfgprofd.toml
property() { systemctl show --value --property "$1" cfgprofd; }
schema() { python3 -c 'print(int.from_bytes(open("/var/lib/cfgprof/cfgprof.db", "rb").read(64)[60:], "big"))'; }
samples_of() { cfgprof top --binary "$1" --limit 1000 --format json | jq '[.[].samples] | add'; }
has_graph() { cfgprof report --binary "$1" --format json | jq --exit-status '.functions[0].edges | any(.origin != "static")'; }

hide_staged_programs
clean_up() {
  journalctl --no-pager --unit cfgprofd
  dpkg --purge cfgprof
  show_staged_programs
}
trap clean_up EXIT

dpkg --install "$STAGED"/released/cfgprof_*.deb
sed -i -e 's/^#overhead = 1$/overhead = 20/' -e 's/^#flush_interval = .*/flush_interval = "1s"/' \
  -e 's/^#region = .*/region = "kept"/' $config
cp $config edited.toml
systemctl enable --now cfgprofd
as_user "${workload[@]}"
systemctl restart cfgprofd
before=$(samples_of gzip) old_daemon=$(property MainPID) old_schema=$(schema)
((before > 100))

# An operator who has edited the configuration is asked, and this is the default answer.
dpkg --force-confold --install "$STAGED"/cfgprof_*.deb
[[ $(property ActiveState) == active && $(property MainPID) != "$old_daemon" ]] || fail "it was not restarted"
[[ $(property UnitFileState) == enabled ]] || fail "it is no longer enabled"
grep -q /usr/lib/cfgprof/ "/proc/$(property MainPID)/maps" || fail "it does not use the libraries that it carries"
cmp $config edited.toml

as_user timeout 3 xz -9 </dev/urandom >/dev/null || true
wait_until has_graph liblzma
systemctl stop cfgprofd
(($(schema) > old_schema)) || fail "the database was not migrated"
[[ $(samples_of gzip) == "$before" ]] || fail "gzip had $before samples, and now has $(samples_of gzip)"
has_graph gzip
cfgprof top --label region=kept --binary gzip
