#!/bin/bash
# Under its installed unit, the daemon records another user's work, and writes what it holds when it is stopped.
source "$(dirname "$0")/support.sh"

property() { systemctl show --value --property "$1" cfgprofd; }
is_sampling() { [[ -n $(find "/proc/$(property MainPID)/fd" -lname '*perf_event*') ]]; }
trap 'systemctl stop cfgprofd; journalctl --no-pager --unit cfgprofd' EXIT

systemctl daemon-reload
complaints=$(systemd-analyze verify --man=no cfgprofd.service 2>&1)
[[ -z $complaints ]] || fail "$complaints"
systemctl start cfgprofd
wait_until is_sampling
daemon=$(property MainPID)

# A private copy: the unit must let the daemon read what only its owner may.
install -d -m 700 -o user /home/user/private
install -m 700 -o user /usr/bin/gzip /home/user/private
as_user env PATH="/home/user/private:$PATH" "${workload[@]}"

[[ $(ps --ppid "$daemon" --format user= | sort -u) == nobody ]] || fail "the parsing child does not run as nobody"
as_user test ! -r /var/lib/cfgprof/cfgprof.db || fail "any user can read the database"

kill -TERM "$daemon"
wait_until test ! -e "/proc/$daemon"
[[ $(property ActiveState) != failed && $(property NRestarts) == 0 && $(property Result) == success ]] ||
  fail "the service did not stop cleanly"
[[ $(property ExecMainCode) != 2 ]] || fail "SIGTERM killed the daemon"
expect_gzip_profile /var/lib/cfgprof/cfgprof.db
expect_traces /var/lib/cfgprof/cfgprof.db
