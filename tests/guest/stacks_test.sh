#!/bin/bash
# On Debian's kernel and the whole machine: stacks under rules, and the names of a module.
source "$(dirname "$0")/support.sh"

trap end_jobs EXIT
! has_lookahead || watch_reads

has_stack() { cfgprof export --format folded 2>/dev/null >stacks && grep -qE "$1" stacks; }
has_excluded() { cfgprof status --format json | jq --exit-status '.database.totals.dropped.excluded > 100'; }

echo "the timer copies the stacks of admitted processes, and of no others"
cp /bin/dash secret
cp /bin/dash open
printf '[exclude]\ncommands = ["secret"]\n' >rules.toml
./secret -c "$spin" &
secret=$!
./open -c "$spin" &
start_daemon --config rules.toml --source timer
wait_until has_excluded
if has_lookahead; then
  wait_until has_stack '^open\+0x[0-9a-f]+;__libc_start_main;'
  was_read open || fail "the probe sees no copying"
  ! was_read secret || fail "an excluded process was copied"
else
  grep 'there will be no call stacks.*bpf_loop' daemon.log || fail "the daemon does not say why it has no stacks"
  ! has_stack ';__libc_start_main;' || fail "the events copied stacks, which they do of every process"
  stop_daemon
  start_daemon --source timer
fi
kill $secret $!

echo "a module that is loaded later gets its names"
modprobe --remove loop
modprobe loop
truncate --size 16M disk
device=$(losetup --find --show disk)
while :; do dd if="$device" of=/dev/null bs=4k iflag=direct status=none; done &
wait_until has_stack ';loop_(queue_rq|process_work)'
kill $!
wait $! || true
losetup --detach "$device"
stop_daemon
cfgprof top --by thread --format json | jq --exit-status 'any(.thread == "open")'
