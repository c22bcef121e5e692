#!/bin/bash
# A running service's short threads are sampled by pid, while another process of the same unit is left alone.
source "$(dirname "$0")/support.sh"

cp "$built/target_a" "$built/target_b" .
trap 'systemctl stop brief' EXIT

# start_service PROPERTY...: sets $target, $neighbour and $home, their cgroup.
start_service() {
  systemd-run --unit brief --uid user "$@" sh -c "$PWD/target_b spin 600000 & exec $PWD/target_a brief 1000000 1.5"
  wait_until pgrep -x target_a
  target=$(pgrep -x target_a) neighbour=$(pgrep -x target_b)
  home=$(cat "/proc/$target/cgroup")
}
share() { cfgprof top --db "$1" --format json | jq "map(select(.binary | endswith(\"$2\")).share) | add // 0"; }
holds() { jq --null-input --exit-status "$1"; }

start_service
cfgprof record --db moved.db --pid "$target" --overhead 20 --duration 8s &
wait_until grep cfgprof- "/proc/$target/cgroup"
[[ $(cat "/proc/$neighbour/cgroup") == "$home" ]] || fail "the neighbour was moved"
wait $!
[[ $(cat "/proc/$target/cgroup") == "$home" ]] || fail "the target was not moved back"
cfgprof top --db moved.db
holds "$(share moved.db target_a) > 0.3 and $(share moved.db target_b) == 0 and $(share moved.db '[unsampled]') < 0.3"
systemctl stop brief

echo "under a limit that a runtime would look for, the threads stay, and their time is counted"
start_service --property MemoryMax=1G
cfgprof record --db limited.db --pid "$target" --duration 4s 2>&1 | grep 'memory.max.*--cgroup'
cfgprof top --db limited.db
holds "$(share limited.db '[unsampled]') > 0.1"
