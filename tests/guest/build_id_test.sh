#!/bin/bash
# New mappings keep their code while another profiler asks for build-ids. Kernels from before October 2026 then flag
# our records as holding one too; tests/collect/perf has such records for any kernel.
source "$(dirname "$0")/support.sh"
[[ $(uname --kernel-release) != 5.10.* ]] || skip "no profiler can ask Linux 5.10 for build-ids"

cp "$built/target_a" app
cfgprof record --source timer --overhead 20 -- "$built/ask_for_build_ids" ./app spin 1000
has_function cfgprof.db app spin || fail "the program's code was lost"
