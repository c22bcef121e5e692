#!/bin/bash
# The daemon names pods and keeps its rules from within a cgroup namespace of its own, as in a DaemonSet.
source "$(dirname "$0")/support.sh"
source "$(dirname "$0")/pods.sh"
needs_lookahead
needs_lookahead

watch_reads
trap 'stop_watching_reads; remove_pods' EXIT

has_samples() { cfgprof top --format json "${@/#/--label=}" 2>/dev/null | jq --exit-status 'length > 0'; }
dropped() { cfgprof status --format json | jq ".database.totals.dropped[\"$1\"] // 0"; }
has_dropped() { (($(dropped "$1") >= $2)); }

for name in api vault by-uid sidecar; do cp /bin/dash $name; done
cat >rules.toml <<END
[exclude]
namespaces = ["secrets"]
pods = ["$(uid_of keys-0)"]
containers = ["signer"]
END

echo "without the host's cgroups"
status=0
(in_container cfgprof cfgprofd-x2x9k daemon unshare --cgroup --mount sh -c \
  'umount /sys/fs/cgroup && mount -t cgroup2 none /sys/fs/cgroup && exec cfgprofd --config rules.toml') 2>refusal ||
  status=$?
cat refusal
((status == 1 && $(wc -l <refusal) == 1))
grep -q "Mount the host's /sys/fs/cgroup" refusal

echo "without a capability, and without the host's pids"
if setpriv --bounding-set -perfmon,-sys_admin cfgprofd 2>refusal; then fail "it sampled"; fi
grep 'cannot sample without CAP_' refusal
unshare --pid --fork --kill-child --mount-proc cfgprofd --db own.db --source timer 2>own.log &
wait_until grep -q sampling own.log
grep 'hostPID: true' own.log
kill -KILL $!

echo "with them"
in_container shop api-5dd5756b68-4xk9z server ./api -c "$spin" &
api=$!
daemon=$(
  CFGPROF_HOST=node-1 in_container cfgprof cfgprofd-x2x9k daemon unshare --cgroup \
    cfgprofd --config rules.toml --source lookahead --overhead 20 --flush-interval 500ms >daemon.log 2>&1 &
  echo $!
)
wait_until has_samples host=node-1 namespace=shop workload=api pod=api-5dd5756b68-4xk9z container=server
wait_until was_read api
kill $api
systemd-run --unit beside --collect sh -c "$spin"
wait_until has_samples unit=beside.service
systemctl stop beside

echo "pods that are excluded by name and by UID"
for pod in "secrets vault-0 main ./vault" "shop keys-0 main ./by-uid"; do
  # shellcheck disable=SC2086 # It holds four words.
  in_container $pod -c "$spin" &
  wait_until has_dropped excluded $(($(dropped excluded) + 50))
  kill $!
done

echo "a container that runs before its name is known"
enter_pod_cgroup shop web-0 signer ./sidecar -c "$spin" &
wait_until has_dropped unnamed-pod 50
link_container_log shop web-0 signer
wait_until has_dropped excluded $(($(dropped excluded) + 50))
kill $!

stop_daemon
! grep -E 'Kubernetes|no names' daemon.log || fail "it had all that it needs"
cfgprof list labels | tee labels
! grep -E 'secrets|vault|keys|by-uid|signer|sidecar' labels || fail "something of an excluded pod is stored"
for name in vault by-uid sidecar; do ! was_read $name || fail "$name was read"; done
