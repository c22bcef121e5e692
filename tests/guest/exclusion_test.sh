#!/bin/bash
# An excluded process's memory is never read. The witness is the kernel: a probe counts the look-ahead program's reads.
source "$(dirname "$0")/support.sh"
needs_lookahead

watch_reads

excluded() { cfgprof status --format json | jq '.database.totals.dropped.excluded // 0'; }
has_excluded() { (($(excluded) >= $1)); }
# expect_unread NAME: it ticks many more times, and is not read. Nothing else that is excluded may be running.
expect_unread() {
  wait_until has_excluded $(($(excluded) + 100))
  ! was_read "$1" || fail "$1 was read"
}

for name in secret open forker mover renamer; do cp /bin/dash $name; done
mkdir /sys/fs/cgroup/vault.service
cat >rules.toml <<'END'
[exclude]
commands = ["secret"]
units = ["vault"]
END

echo "one that was there before the daemon"
./secret -c "$spin" &
start_daemon --config rules.toml --source lookahead
expect_unread secret
kill $!

echo "one that is born later, and its forked children"
./secret -c "while :; do ($spin_briefly); done" &
expect_unread secret
kill $!

echo "one that had a permit before it called exec"
./open -c "until [ -e go ]; do $spin_briefly; done; exec ./secret -c '$spin'" &
wait_until was_read open
touch go
expect_unread secret
kill $!

echo "the child of one that has a permit"
./forker -c "until [ -e fork ]; do $spin_briefly; done; ./secret -c '$spin'; :" &
wait_until was_read forker
touch fork
expect_unread secret
pkill --parent $!

echo "one that had a permit before it took another name"
./renamer -c "until [ -e rename ]; do $spin_briefly; done; printf secret >/proc/self/comm; $spin" &
wait_until was_read renamer
touch rename
expect_unread secret
kill $!

echo "one that had a permit before it was moved"
./mover -c "$spin" &
wait_until was_read mover
kill -STOP $!
echo $! >/sys/fs/cgroup/vault.service/cgroup.procs
forget_reads
kill -CONT $!
expect_unread mover
kill $!

stop_daemon
cfgprof list labels | tee labels
grep -q command=open labels
! grep -E 'secret|vault' labels || fail "something of an excluded process is stored"
