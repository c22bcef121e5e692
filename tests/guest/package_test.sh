#!/bin/bash
# The package's life: install, start, record another user's work, read it as a member, reinstall, remove and purge.
source "$(dirname "$0")/support.sh"

config=/etc/cfgprof/cfgprofd.toml
database=/var/lib/cfgprof/cfgprof.db
property() { systemctl show --value --property "$1" cfgprofd; }
as_member() { setpriv --reuid reader --regid reader --init-groups "$@"; }
kept() { as_member cfgprof status --format json | jq .database.totals.kept; }
is_from_best_source() { jq --exit-status --arg best "$(has_lookahead && echo lookahead || echo timer)" '.sources | index($best)'; }
capabilities() { sed -n 's/^CapEff:\t//p' "/proc/$1/status"; }

hide_staged_programs
clean_up() {
  journalctl --no-pager --unit cfgprofd
  dpkg --purge cfgprof
  rm -rf /etc/systemd/system/cfgprofd.service.d
  sysctl --quiet kernel.perf_event_paranoid=3
  show_staged_programs
}
trap clean_up EXIT

echo "install"
dpkg --install "$STAGED"/cfgprof_*.deb
[[ $(property ActiveState) == inactive ]] || fail "installing started the service"
dpkg --listfiles cfgprof | grep --count -E '/man[18]/cfgprof|completions/_?cfgprof' | grep -x 6
cfgprofd --check-config 2>&1 | grep "$config is valid"
# In a scope of its own, since that of systemd 247 moves all of its cgroup into a new init.scope.
complaints=$(systemd-run --quiet --scope systemd-analyze verify --man=no cfgprofd.service 2>&1)
[[ $(systemctl --version) != 'systemd 247 '* ]] || complaints=$(sed /PrivateIPC/d <<<"$complaints") # It came with 248.
[[ -z $complaints ]] || fail "$complaints"
# Each release of systemd scores in its own way.
if grep -qx VERSION_CODENAME=bookworm /etc/os-release; then
  systemd-analyze security cfgprofd | grep -v '^✓' | tee security
  score=$(grep -oP 'exposure level.*: \K[0-9.]+' security)
  grep -F "scores it $score " "$(dirname "$0")/../../docs/reference/production/security.md" ||
    fail "docs/reference/production/security.md lacks the score $score"
fi

echo "start"
# An emulated CPU is too slow to give enough samples at 1%.
sed -i 's/^#overhead = 1$/overhead = 20/' $config
systemctl enable --now cfgprofd
daemon=$(property MainPID)
[[ $(ps --pid "$daemon" --format user=) == cfgprof ]]

# A private copy: the unit must let the daemon read what only its owner may.
install -d -m 700 -o user /home/user/private
install -m 700 -o user /bin/gzip /home/user/private
record_private_gzip() {
  as_user env PATH="/home/user/private:$PATH" "${workload[@]}"
  cfgprof report --binary gzip --label unit=job.service >/dev/null
}
wait_until record_private_gzip
for name in cfgprof-analyser cfgprof-unwinder; do
  wait_until pgrep --parent "$daemon" --full "$name"
  child=$(pgrep --parent "$daemon" --full "$name")
  [[ $(capabilities "$child") == 0000000000000000 ]] || fail "$name has capabilities"
done

echo "reload"
echo 'no_such_key = 1' >>$config
! systemctl reload cfgprofd || fail "a bad configuration was taken"
sed -i 's/^no_such_key/# kept/' $config
systemctl reload cfgprofd
[[ $(property MainPID) == "$daemon" ]]

echo "restart"
systemctl restart cfgprofd
[[ $(property Result) == success && $(property NRestarts) == 0 ]] || fail "the service did not stop cleanly"

echo "members and others"
useradd --user-group --groups cfgprof reader
as_member cfgprof report --binary gzip --label unit=job.service --since yesterday --format json | is_from_best_source
as_member test ! -w $database
as_member cfgprof report --binary gzip --format json | jq --exit-status '.functions[0].edges | any(.origin != "static")'
! has_lookahead || expect_traces $database
! as_user cfgprof report 2>refusal || fail "any user can read the database"
grep 'only the group cfgprof may read' refusal

echo "reinstall, now without CAP_SYS_ADMIN as docs/reference/production/security.md shows"
before=$(kept) daemon=$(property MainPID)
sysctl --quiet kernel.perf_event_paranoid=2
mkdir /etc/systemd/system/cfgprofd.service.d
printf '[Service]\nCapabilityBoundingSet=~CAP_SYS_ADMIN\nAmbientCapabilities=~CAP_SYS_ADMIN\n' \
  >/etc/systemd/system/cfgprofd.service.d/less.conf
dpkg --install "$STAGED"/cfgprof_*.deb
[[ $(property ActiveState) == active && $(property MainPID) != "$daemon" ]] || fail "it was not restarted"
grep '^# kept' $config
(((0x$(capabilities "$(property MainPID)") >> 21 & 1) == 0)) || fail "it still has CAP_SYS_ADMIN"
(($(kept) >= before))
# Only /proc/PID/map_files leads to a deleted library.
install -m 600 -o user /lib/*-linux-gnu/liblzma.so.5 /home/user/private
systemctl kill --signal STOP cfgprofd
as_user env LD_LIBRARY_PATH=/home/user/private xz -9 </dev/urandom >/dev/null &
wait_until sh -c "grep -qs private/liblzma /proc/\$(pgrep -x xz)/maps"
rm /home/user/private/liblzma.so.5
systemctl kill --signal CONT cfgprofd
has_library() { as_member cfgprof report --binary liblzma --format json | is_from_best_source; }
wait_until has_library
kill "$(pgrep -x xz)"

echo "it has no network, and says so"
is_logged() { [[ $(journalctl --unit cfgprofd) == *"$1"* ]]; }
sed -i 's/^#listen = /listen = /' $config
systemctl reload cfgprofd
wait_until is_logged 'is allowed no network'

echo "remove"
daemon=$(property MainPID)
dpkg --remove cfgprof
[[ ! -e /proc/$daemon && ! -e /usr/bin/cfgprofd && $(property LoadState) == not-found ]]
[[ -z $(find /etc/systemd -name cfgprofd.service) && -e $database && -e $config ]]
dpkg --purge cfgprof
[[ ! -e /var/lib/cfgprof && ! -e /etc/cfgprof ]]
