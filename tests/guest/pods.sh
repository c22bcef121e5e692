# shellcheck shell=bash
# Makes the cgroups and log files that a kubelet would, with the systemd driver and containerd.

uid_of() { echo "$1" | md5sum | sed -E 's/(.{8})(.{4})(.{4})(.{4})(.{12}).*/\1-\2-\3-\4-\5/'; }
id_of() { echo "$1/$2" | sha256sum | head -c 64; }

# enter_pod_cgroup NAMESPACE POD CONTAINER COMMAND...: replaces the shell, so run it in the background or in brackets.
enter_pod_cgroup() {
  local uid cgroup
  uid=$(uid_of "$2")
  cgroup=/sys/fs/cgroup/pods.slice/kubepods-pod${uid//-/_}.slice/cri-containerd-$(id_of "$2" "$3").scope
  mkdir -p "/var/log/pods/$1_$2_$uid/$3" "$cgroup"
  echo 0 >"$cgroup/cgroup.procs"
  exec "${@:4}"
}

# link_container_log NAMESPACE POD CONTAINER
link_container_log() {
  mkdir -p /var/log/containers
  ln -sf "/var/log/pods/$1_$2_$(uid_of "$2")/$3/0.log" "/var/log/containers/$2_$1_$3-$(id_of "$2" "$3").log"
}

# in_container NAMESPACE POD CONTAINER COMMAND...: does both.
in_container() {
  link_container_log "$@"
  enter_pod_cgroup "$@"
}

remove_pods() {
  # shellcheck disable=SC2038 # It passes pids, and no names of files.
  find /sys/fs/cgroup/pods.slice -name cgroup.procs -exec cat {} + | xargs --no-run-if-empty kill -KILL || true
  rm -rf /var/log/pods /var/log/containers
}
