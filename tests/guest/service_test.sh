#!/bin/bash
# The unit that `cmake --install` leaves works with no configuration, and its watchdog replaces a daemon that hangs.
source "$(dirname "$0")/support.sh"

property() { systemctl show --value --property "$1" cfgprofd; }
is_replaced() { [[ $(property NRestarts) == 1 && $(property ActiveState) == active ]]; }
overrides=/run/systemd/system/cfgprofd.service.d
trap 'systemctl stop cfgprofd; journalctl --no-pager --unit cfgprofd; rm -rf $overrides /var/lib/cfgprof' EXIT

systemd-sysusers
mkdir -p $overrides
printf '[Service]\nWatchdogSec=8\nTimeoutAbortSec=1\nRestartSec=1\n' >$overrides/quick.conf
systemctl daemon-reload
systemctl start cfgprofd
sleep 10
[[ $(property NRestarts) == 0 && $(property ActiveState) == active ]] || fail "the watchdog bit a healthy daemon"
if ! has_lookahead; then # Then the stacks pass through these buffers.
  range=$(awk '/perf_event/ { print $1; exit }' "/proc/$(property MainPID)/maps")
  ((0x${range#*-} - 0x${range%-*} > 2 << 20)) || fail "the service has too little locked memory"
fi
kill -STOP "$(property MainPID)"
wait_until is_replaced

# An emulated tick is so dear that the default budget may buy only a sample a second.
has_stacks() {
  as_user "${workload[@]}"
  cfgprof export --db /var/lib/cfgprof/cfgprof.db --format folded >stacks &&
    (($(grep -cE '^gzip\+0x[0-9a-f]+;__libc_start_main;' stacks) > 1)) && grep -qE ';(do_syscall_64|invoke_syscall);' stacks
}
wait_until has_stacks
systemctl stop cfgprofd
[[ $(property Result) == success ]] || fail "the service did not stop cleanly"
cfgprof report --db /var/lib/cfgprof/cfgprof.db --binary gzip --format json |
  jq --exit-status '.functions[0].edges | any(.origin != "static" and .count > 0)'
