#!/bin/bash
# Stacks are whole through a leaf with no frame, a signal's handler and, on Arm, signed return addresses. The kernel's
# functions have names.
source "$(dirname "$0")/support.sh"

for source in timer lookahead; do
  [[ $source == timer ]] || has_lookahead || continue
  cfgprof record --source $source --overhead 20 --db $source.db -- "$built/callers"
  cfgprof export --db $source.db --format folded | tee stacks
  grep -qE '^_start;.*;main;middle;leaf [0-9]' stacks || fail "the leaf has lost its callers"
  grep -qE '^_start;.*;main;interrupted;.*;handler;middle;leaf [0-9]' stacks || fail "the handler has lost its callers"
  ! grep -E ';leaf [0-9]' stacks | grep -vE '(;middle|^\[truncated\]);leaf ' || fail "the leaf has a wrong caller"
  ! grep -E '^\[truncated\];leaf ' stacks || cfgprof status --db $source.db | grep no-copy ||
    fail "a stack of the leaf was cut, though it was copied"
done

cfgprof record --overhead 20 --db kernel.db -- dd if=/dev/urandom of=/dev/null bs=1M count=40
cfgprof top --db kernel.db --format json | jq --exit-status 'any(.binary == "[kernel]" and (.function | test("chacha|random")))'
