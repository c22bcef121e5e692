#!/bin/bash
# Under look-ahead, ticks in the kernel are kept but not traced, and an idle CPU gives none.
source "$(dirname "$0")/support.sh"
needs_lookahead
trap end_jobs EXIT

total() { cfgprof status --db "$1" --format json | jq ".database.totals | $2"; }

cfgprof record --source lookahead --overhead 20 --db busy.db -- dd if=/dev/urandom of=/dev/null bs=1M count=100
cfgprof top --db busy.db --format json | jq --exit-status 'map(select(.binary == "[kernel]").share) | add > 0.8'
(($(total busy.db '[.trace_ends[]] | add // 0') * 4 < $(total busy.db .kept))) || fail "ticks in the kernel were traced"

start_daemon --source lookahead
sleep 10
stop_daemon
cfgprof status
# The daemon's own work is all that there is to sample.
total cfgprof.db '.profiled_cpu_seconds < 10' | grep true || fail "idle time was taken for the kernel's"
# Two idle CPUs would add 20 s.
sampled=$(cfgprof diff cfgprof.db cfgprof.db --format json | jq .total.after_seconds)
total cfgprof.db "$sampled < .profiled_cpu_seconds + 4" | grep true || fail "idle CPUs were sampled"
(($(total cfgprof.db '.dropped.idle // 0') < 100)) || fail "idle CPUs were interrupted for nothing"
