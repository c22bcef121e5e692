#!/bin/bash
# On stock Debian an ordinary user may not sample. The refusal must name a remedy, and the remedy must work.
source "$(dirname "$0")/support.sh"

[[ $(sysctl --values kernel.perf_event_paranoid) == 3 ]] || fail "the guest does not have Debian's default"
trap 'sysctl --quiet kernel.perf_event_paranoid=3' EXIT

status=0
as_user cfgprof record --db refused.db -- touch ran 2>message || status=$?
cat message
((status == 1)) || fail "the exit status is $status, not 1"
[[ ! -e ran ]] || fail "the command ran although it could not be recorded"
remedy=$(grep --only-matching --max-count 1 'kernel\.perf_event_paranoid=[0-2]' message) || fail "no remedy is named"

cfgprof record --db root.db -- "${workload[@]}"
expect_gzip_profile root.db

sysctl "$remedy"
as_user cfgprof record --db user.db -- "${workload[@]}"
expect_gzip_profile user.db
