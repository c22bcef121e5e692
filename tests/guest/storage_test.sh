#!/bin/bash
# A full disk, a database that turns read-only and a clock that jumps: one line each, and recording goes on.
source "$(dirname "$0")/support.sh"

total() { cfgprof status --format json | jq ".database.totals.$1 // 0"; }
exceeds() { (($(total "$1") > $2)); }
said() { [[ $(grep --count "$1" "$log") == "$2" ]]; }
# set_immutable 1|0: as chattr does. Unlike a mode, it holds for files that are open.
set_immutable() {
  python3 - "$1" cfgprof.db cfgprof.db-wal <<'END'
import fcntl, struct, sys
GET_FLAGS, SET_FLAGS, IMMUTABLE = 0x80086601, 0x40086602, 0x10
for name in sys.argv[2:]:
    with open(name) as file:
        (flags,) = struct.unpack("i", fcntl.ioctl(file, GET_FLAGS, bytes(4)))
        fcntl.ioctl(file, SET_FLAGS, struct.pack("i", flags & ~IMMUTABLE | IMMUTABLE * int(sys.argv[1])))
END
}

start() {
  cfgprofd --source timer --overhead 20 --flush-interval 500ms --pid $target 2>"$log" &
  daemon=$!
  wait_until exceeds kept 100
  wait_until cfgprof report --binary gzip >/dev/null
}

stop() {
  kill $daemon
  wait $daemon
  cat "$log"
}

# expect_outage CAUSE REMEDY...
expect_outage() {
  wait_until said "samples are being lost.*$1" 1
  local kept
  kept=$(total kept)
  cfgprof report --binary gzip >/dev/null
  sleep 2
  "${@:2}"
  wait_until exceeds kept "$kept"
  exceeds 'dropped["store-failed"]' 0
  said 'being lost' 1
  wait_until said 'can be written again' 1
}

log=$PWD/log
trap 'kill $(jobs -p) 2>/dev/null || true; cat "$log"' EXIT
gzip -9 </dev/zero >/dev/null &
target=$!

echo "a full disk"
mount -t tmpfs -o size=16M,X-mount.mkdir none disk
cd disk
start
! cat /dev/zero >filler || fail "the disk has no end"
expect_outage 'no room' rm filler
stop

echo "a disk that is full from the start"
rm cfgprof.db*
! cat /dev/zero >filler || fail "the disk has no end"
cfgprofd --source timer --overhead 20 --flush-interval 500ms --pid $target 2>"$log" &
daemon=$!
wait_until said sampling 1
sleep 2
rm filler
wait_until said 'can be written again' 1
said 'being lost' 1
exceeds 'dropped["store-failed"]' 0
stop

echo "a read-only database"
cd "$(mktemp --directory --tmpdir=/var/tmp)" # /tmp may be a tmpfs, which lets an open file be written regardless.
start
set_immutable 1
expect_outage 'read-only' set_immutable 0

echo "a clock that jumps past the age limit, and back"
before_jumps=$(date +%s)
for jump in '+400 days:forward' '-400 days:back'; do
  kept=$(total kept)
  date --set "${jump%:*}"
  wait_until said "clock jumped ${jump#*:}" 1
  wait_until exceeds kept $((kept + 200))
done
said 'clock jumped' 2
cfgprof top --until "$before_jumps"
stop
