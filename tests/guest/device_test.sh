#!/bin/bash
# A process that has mapped a real device is sampled, and so is its child, but their memory is never read.
source "$(dirname "$0")/support.sh"

cp "$built/live/target_a" with_device
cp "$built/live/target_b" without

sources_of() { cfgprof export --db "$1" --binary "$2" --format json | jq --raw-output '.sources | join(" ")'; }
record=(cfgprof record --source lookahead --overhead 20)

mkfifo input
./with_device map /dev/mem wait spin 500 fork spin 1500 <>input >started &
device=$!
./without spin 60000 &
other=$!
trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
wait_until test -s started
"${record[@]}" --db before.db --pid "$device,$other" 2>messages &
collector=$!
wait_until test -s messages
echo >input
wait "$device"
kill "$other"
wait "$collector"
[[ $(sources_of before.db with_device) == timer ]] || fail "a process with a device was read"
[[ $(sources_of before.db without) == *lookahead* ]] || fail "a process without one was not"

"${record[@]}" --db later.db -- ./with_device spin 500 map /dev/mem spin 3000
expect_traces later.db
(($(trace_ends later.db not-permitted) > 2 * $(trace_ends later.db time length))) ||
  fail "a process was still read long after it had mapped a device"
