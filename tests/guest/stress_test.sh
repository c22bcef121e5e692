#!/bin/bash
# Under look-ahead by two collectors, which are killed again and again, targets compute what they do alone, and nothing
# is left in the kernel.
source "$(dirname "$0")/support.sh"
needs_lookahead

kinds=(threads signals forks unmapped rewriting)
cp "$built/stress" .
trap 'kill -KILL $(jobs -p) 2>/dev/null || true' EXIT

# By name, since systemd has programs of its own.
loaded() { { bpftool prog && bpftool map; } | grep --count --extended-regexp 'name (look_ahead|machines|permits|traces) ' || true; }
nothing_is_loaded() { (($(loaded) == 0)); }
# On a slow machine both collectors' timers often fire in one interrupt, in which only the first can trace.
both_have_traces() { (($(trace_ends machine30.db length time) >= 200 && $(trace_ends pids30.db length time) >= 200)); }

for kind in "${kinds[@]}"; do ./stress "$kind" stress >"$kind.alone"; done
nothing_is_loaded

# At the lowest priority, or their many threads would starve the collectors.
targets=()
for kind in "${kinds[@]}"; do
  chrt --idle 0 ./stress "$kind" stop >"$kind.sampled" &
  targets+=($!)
done

collect=(cfgprofd --source lookahead --overhead 50 --flush-interval 500ms)
for seconds in 0 3 30; do
  "${collect[@]}" --db "machine$seconds.db" 2>"machine$seconds.log" &
  whole_machine=$!
  "${collect[@]}" --db "pids$seconds.db" "${targets[@]/#/--pid=}" 2>"pids$seconds.log" &
  by_pid=$!
  wait_until grep --quiet sampling "machine$seconds.log"
  wait_until grep --quiet sampling "pids$seconds.log"
  sleep "$seconds"
  ((seconds < 30)) || wait_until both_have_traces
  (($(loaded) == 8)) || fail "two programs and their maps are not listed"
  kill -KILL "$whole_machine" "$by_pid"
  wait_until nothing_is_loaded
done

touch stop
for target in "${targets[@]}"; do wait "$target"; done
for kind in "${kinds[@]}"; do cmp "$kind.alone" "$kind.sampled"; done

for database in machine30.db pids30.db; do
  expect_traces "$database" 200
  (($(trace_ends "$database" code-written) > 0)) || fail "no trace met the code that rewrites itself"
done
! dmesg | grep --extended-regexp 'BUG|WARNING:|Call Trace|lockup' || fail "the kernel complained"
