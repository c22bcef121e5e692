#!/bin/bash
# Look-ahead never reads device memory, however and whenever that is mapped. A trace that had would end in a `fault`:
# see tests/live/programs/device_bait.c.
source "$(dirname "$0")/support.sh"

cp "$built/live/device_bait" .

# lure MEMORY USE WHEN: records that, and sets $faults and $refusals.
lure() {
  database=$1-$2-$3.db
  cfgprof record --source lookahead --overhead 20 --db "$database" -- ./device_bait "$@" 1500
  faults=$(trace_ends "$database" fault)
  refusals=$(trace_ends "$database" device-memory)
  echo "$*: $(cfgprof status --db "$database" | grep --max-count 1 'trace ends')"
}

for use in load jump slide; do
  lure plain "$use" held
  ((faults >= 3 && refusals == 0)) || fail "traces do not take the bait"
done

for way in 'rom load held' 'rom load swapped' 'rom load raced' 'ring load raced' 'ring jump held' 'ring slide held'; do
  # shellcheck disable=SC2086 # Three words.
  lure $way
  ((faults == 0)) || fail "device memory was read"
  # A slide is stopped by a fetch that ends with its page.
  ((refusals + $(trace_ends "$database" unreadable) >= 3)) || fail "hardly a trace came near the device"
done

echo "a process that has a device is traced while it leaves that alone"
cfgprof record --source lookahead --overhead 20 --db beside.db -- "$built/live/target_a" map /dev/mem spin 1500
expect_traces beside.db 50
