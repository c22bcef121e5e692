#!/bin/bash
# After an exec, no trace reads thread-local data where the former program had it.
source "$(dirname "$0")/support.sh"
needs_lookahead

cp "$built/stale_thread_pointer" . # reading it from the host would switch the thread out
for _ in 1 2 3; do cfgprof record --source lookahead --overhead 20 -- ./stale_thread_pointer; done
cfgprof status
cfgprof export --format json --binary stale_thread_pointer >profile.json
jq --exit-status '.functions | any(.name == "look")' profile.json
jq --exit-status '.functions | all(.name != "never")' profile.json || fail "a trace took a branch that never ran"
