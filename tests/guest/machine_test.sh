#!/bin/bash
# The daemon attributes all that runs on the machine, reaches its code, follows CPUs, and detaches when it is paused.
source "$(dirname "$0")/support.sh"

cpu=/sys/devices/system/cpu/cpu1/online
trap 'end_jobs; echo 1 >$cpu; cat daemon.log' EXIT

# has_profile NAME SELECTOR...: the binary NAME has samples there, and its code is stored.
has_profile() {
  cfgprof report --binary "$@" --format json 2>/dev/null | jq --exit-status '.functions[0].blocks | length > 0'
}
has_label() { cfgprof list labels --format json | jq --exit-status "any(.key == \"$1\" and .value == \"$2\")"; }
attachments() { find "/proc/$daemon/fd" -lname '*perf_event*' -o -lname '*bpf*' | wc -l; }
is_attached() { (($(attachments) > 0)); }
is_paused() { cfgprof status --format json | jq --exit-status ".daemon == {pid: $daemon, paused: $1}"; }

for name in late bounced resumed; do cp /bin/dash $name; done
touch settings.toml
echo 0 >$cpu

echo "a service that was running before, and whose binary is gone"
cp /bin/dash deleted
systemd-run --unit early --uid user "$PWD/deleted" -c "${spin}"
wait_until pgrep -x deleted
rm deleted
start_daemon --config settings.toml
wait_until has_profile deleted --label unit=early.service --label command=deleted
systemctl stop early

echo "a pod's container, in which the path of one program holds another"
container=$(echo container | sha256sum | head -c 64)
pod=0f6b1c52-7d1e-4a0b-9c3d-2e5f8a7b6c41
cgroup=/sys/fs/cgroup/kubepods.slice/kubepods-pod${pod//-/_}.slice/cri-containerd-$container.scope
mkdir -p "$cgroup" image
cp /bin/true image/app
unshare --mount sh -c "echo \$\$ >$cgroup/cgroup.procs && mount -t tmpfs none image && cp /bin/gzip image/app &&
  exec image/app -9 </dev/zero >/dev/null" &
wait_until has_profile app --label "pod=$pod" --label "container=${container:0:12}"
kill $!

echo "a CPU that comes, and one that goes and comes back at once"
echo 1 >$cpu
taskset --cpu-list 1 ./late -c "$spin" &
wait_until has_label command late
kill $!
kill -STOP "$daemon"
echo 0 >$cpu
echo 1 >$cpu
kill -CONT "$daemon"
taskset --cpu-list 1 ./bounced -c "$spin" &
wait_until has_label command bounced
kill $!

echo "a pause"
# The daemon may still be starting anew, for the CPU that came back.
! has_lookahead || wait_until sh -c 'bpftool prog list | grep look_ahead'
wait_until is_attached
echo 'paused = true' >settings.toml
kill -HUP "$daemon"
wait_until is_paused true
(($(attachments) == 0))
wait_until sh -c '! bpftool prog list | grep look_ahead'
echo 'tick_limit = "10us"' >settings.toml
kill -HUP "$daemon"
wait_until is_paused false
./resumed -c "$spin" &
wait_until has_label command resumed
! has_lookahead || bpftool map dump name settings | grep '"max_nanoseconds": 10000,'
stop_daemon
