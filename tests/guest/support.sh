# shellcheck shell=bash
# What the guest's tests share. Each runs as root, in an empty folder that belongs to `user`.

set -Eeuo pipefail
trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: failed: $BASH_COMMAND" >&2' ERR

fail() {
  echo "$*" >&2
  exit 1
}

skip() {
  echo "$*"
  exit 77
}

# It goes by the release, and not by asking cfgprof, so that a wrong refusal fails a test instead of skipping it.
has_lookahead() { [[ $(uname --kernel-release) != 5.10.* ]]; }
needs_lookahead() { has_lookahead || skip "Linux 5.10 lacks the BPF helpers that look-ahead needs"; }

# Where the build leaves the programs that tests profile.
# shellcheck disable=SC2034 # Used by the tests.
built=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../../build/guest-$(uname --machine)")

as_user() { setpriv --reuid user --regid user --init-groups "$@"; }

# The staged installation would come before a package's files.
hide_staged_programs() {
  mount -t tmpfs none /usr/local/bin
  mount -t tmpfs none /usr/local/lib
}
show_staged_programs() { umount /usr/local/bin /usr/local/lib; }

# wait_until COMMAND...
wait_until() {
  local deadline=$((SECONDS + 600))
  until "$@"; do
    ((SECONDS < deadline)) || fail "this never came true: $*"
    sleep 0.5
  done
}

# A command that keeps gzip busy for five seconds of CPU time, however slow or loaded the machine is.
# shellcheck disable=SC2034 # Used by the tests.
workload=(sh -c 'while cat /bin/bash; do :; done | prlimit --cpu=5 gzip -9 >/dev/null; exit 0')

# expect_gzip_profile DATABASE: it holds gzip, and real samples reached the blend.
expect_gzip_profile() {
  cfgprof top --db "$1"
  cfgprof top --db "$1" --format json | jq --exit-status 'map(select(.binary | endswith("/gzip")).share) | add > 0.3'
  cfgprof report --db "$1" --binary gzip --format json |
    jq --exit-status '.functions[0].edges | any(.origin != "static" and .count > 0)'
}

# has_function DATABASE BINARY PREFIX: a file of that name is stored with its code, and a function of it that begins so
# has samples.
has_function() {
  cfgprof top --db "$1" --format json | jq --exit-status --arg binary "/$2" --arg prefix "$3" \
    'any((.binary | contains($binary)) and (.function | startswith($prefix) and (startswith("[") | not)))'
}

# trace_ends DATABASE REASON...: how many look-ahead traces ended for those reasons.
trace_ends() {
  cfgprof status --db "$1" --format json | jq '[.database.totals.trace_ends[$ARGS.positional[]]] | add // 0' --args "${@:2}"
}

# expect_traces DATABASE [COUNT]: look-ahead ran, and so many traces went on until a limit stopped them.
expect_traces() {
  cfgprof status --db "$1"
  (($(trace_ends "$1" length time buffers-full) >= ${2:-3})) || fail "look-ahead gave hardly any traces"
}

# Shell commands that compute: for ever, and for a moment.
# shellcheck disable=SC2034,SC2016 # Used by the tests, and expanded by the shells that they start.
spin='while :; do :; done' spin_briefly='i=0; while [ $i -lt 5000 ]; do i=$((i + 1)); done'

# start_daemon OPTION...: samples the whole machine into ./cfgprof.db, and sets $daemon. It leaves $! alone.
start_daemon() {
  daemon=$(
    cfgprofd --overhead 20 --flush-interval 500ms "$@" >daemon.log 2>&1 &
    echo $!
  )
  wait_until grep -q sampling daemon.log
}

stop_daemon() {
  kill "$daemon"
  wait_until grep -q 'stopped after' daemon.log
  daemon=
}

end_jobs() {
  # shellcheck disable=SC2046,SC2086 # There may be none or several.
  kill ${daemon:-} $(jobs -p) 2>/dev/null || true
}

# Until the test ends, a probe in the kernel notes the commands whose memory a BPF program reads.
probe=/sys/kernel/tracing/events/kprobes/reads
count_by_name='hist:keys=name'
watch_reads() {
  mountpoint --quiet /sys/kernel/tracing || mount -t tracefs none /sys/kernel/tracing
  echo "p:reads copy_from_user_nofault name=\$comm" >>/sys/kernel/tracing/kprobe_events
  echo "$count_by_name" >$probe/trigger
  trap stop_watching_reads EXIT
}

stop_watching_reads() {
  end_jobs
  cat daemon.log $probe/hist
  echo "!$count_by_name" >$probe/trigger
  echo '-:reads' >>/sys/kernel/tracing/kprobe_events
}

was_read() { grep -q "name: $1 " $probe/hist; }
forget_reads() { echo "$count_by_name:clear" >>$probe/trigger; }
