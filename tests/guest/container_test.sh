#!/bin/bash
# From a container of its own, with few capabilities, the daemon reaches other containers' binaries, debug files and
# JIT maps.
source "$(dirname "$0")/support.sh"
source "$(dirname "$0")/pods.sh"

# Usage: unshare --mount sh enter IMAGE COMMAND... As a runtime does, it makes an overlay of the image the root.
cat >enter <<'END'
set -e
image=$1 root=$(mktemp -d)
shift
mount -t tmpfs none "$root"
mkdir "$root/upper" "$root/work" "$root/merged"
mount -t overlay -o "lowerdir=$image,upperdir=$root/upper,workdir=$root/work" none "$root/merged"
for shared in $SHARED; do
  mkdir -p "$root/merged$shared"
  mount --rbind "$shared" "$root/merged$shared"
done
cd "$root/merged"
mkdir -p tmp old
[ -z "$JIT_MAP" ] || echo "$JIT_MAP" >tmp/perf-1.map
pivot_root . old
exec "$@"
END
export SHARED='' JIT_MAP=''

mkdir -p api/app api/usr/lib/debug/app jit/app profiler data
install "$built/contained" api/app/server
install -m 600 "$built/contained.debug" api/usr/lib/debug/app/
install "$built/contained_jit" jit/app/server
database=$PWD/data/cfgprof.db

# has WORKLOAD FUNCTION
has() {
  cfgprof top --db "$database" --label "workload=$1" --format json 2>/dev/null |
    jq --exit-status --arg name "$2" 'any(.function == $name)'
}
has_lines() { cfgprof report choose_arms --db "$database" --lines --source-dir "$sources" | grep -F 'STIR(x, 0x1a2b3c23)'; }
sources=$(dirname "$0")/../end_to_end/programs

# Debian's kernel.perf_event_paranoid of 3 would take CAP_SYS_ADMIN, which stands in for some of the others.
paranoid=$(</proc/sys/kernel/perf_event_paranoid)
trap 'end_jobs; remove_pods; echo "$paranoid" >/proc/sys/kernel/perf_event_paranoid; cat daemon.log' EXIT
echo 2 >/proc/sys/kernel/perf_event_paranoid

# The numbers are those of PERFMON, BPF and CHECKPOINT_RESTORE, whose names an older setpriv lacks.
capabilities=-all,+cap_38,+cap_39,+cap_40,+sys_ptrace,+dac_read_search,+syslog,+ipc_lock

echo "one that was running before the daemon"
in_container shop api-0 server unshare --mount --pid --fork --kill-child sh enter "$PWD/api" /app/server 1000 &
api=$!
wait_until pgrep -x server
daemon=$(
  SHARED="/usr /bin $(echo /lib*) /proc /sys /dev /var/log/pods /var/log/containers $PWD/data" in_container cfgprof cfgprofd-x2x9k daemon \
    unshare --mount --cgroup sh enter "$PWD/profiler" \
    setpriv --bounding-set "$capabilities" \
    cfgprofd --db "$database" --overhead 20 --flush-interval 4s >daemon.log 2>&1 &
  echo $!
)
wait_until has api choose_arms
kill -KILL $api

echo "a JIT, as pid 1 and with a /tmp of its own, at the same path"
JIT_MAP="10000000 f in_its_own_map" in_container shop jit-0 server \
  unshare --mount --pid --fork --kill-child sh enter "$PWD/jit" /app/server map 1000 &
wait_until has jit in_its_own_map
kill -KILL $!

stop_daemon
rm -r api jit
has_lines
! grep -E 'Kubernetes|no names|not stored' daemon.log || fail "it had all that it needs"
