#!/bin/bash
# Look-ahead never reads device memory, however and whenever that is mapped. A trace that had would end in a `fault`:
# see tests/collect/live/programs/device_bait.c.
source "$(dirname "$0")/support.sh"
needs_lookahead

cp "$built/device_bait" .

# lure MEMORY USE WHEN END: records that until a few traces have ended so. In a slow guest most run out of time first.
lure() {
  local database=$1-$2-$3.db
  cfgprof record --source lookahead --overhead 20 --db "$database" -- ./device_bait "${@:1:3}" 2000
  echo "$*: $(cfgprof status --db "$database" --format json | jq --compact-output .database.totals.trace_ends)"
  [[ $1 == plain ]] || (($(trace_ends "$database" fault) == 0)) || fail "device memory was read"
  (($(trace_ends "$database" "$4") >= 5))
}

for use in load jump slide; do wait_until lure plain "$use" held fault; done

for when in held swapped raced; do wait_until lure rom load "$when" device-memory; done
wait_until lure ring load raced device-memory
wait_until lure ring jump held device-memory
wait_until lure ring slide held device-memory

echo "a process that has a device is traced while it leaves that alone"
cfgprof record --source lookahead --overhead 20 --db beside.db -- "$built/target_a" map /dev/mem spin 1500
expect_traces beside.db
