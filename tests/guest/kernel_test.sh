#!/bin/bash
# The source that is chosen suits the kernel. Where that is the timer, the reason is true, and there are stacks.
source "$(dirname "$0")/support.sh"

cfgprof record --overhead 20 -- "${workload[@]}"
expect_gzip_profile cfgprof.db
cfgprof export --format folded >stacks
grep -qE '^gzip\+0x[0-9a-f]+;__libc_start_main;' stacks || fail "no stack was unwound"

if has_lookahead; then
  expect_traces cfgprof.db
else
  (($(trace_ends cfgprof.db length time) == 0)) || fail "there are traces"
  ! cfgprof record --source lookahead --db refused.db -- touch ran 2>message || fail "look-ahead was not refused"
  cat message
  [[ ! -e ran && $(wc --lines <message) == 1 ]] || fail "the refusal came late, or is not one line"
  grep -q 'bpf_loop or bpf_for_each_map_elem.*Upgrade' message || fail "the reason or the remedy is missing"
  ! grep -E ' bpf_(loop|for_each_map_elem)(_proto)?$' /proc/kallsyms || fail "the reason is false"
  # At Debian's 3, no source is open to an ordinary user, and that is the reason given.
  trap 'sysctl --quiet kernel.perf_event_paranoid=3' EXIT
  sysctl --quiet kernel.perf_event_paranoid=2
  as_user touch empty.db
  as_user cfgprof status --db empty.db | grep 'lookahead.*bpf_loop' || fail "an ordinary user is given another reason"
fi
