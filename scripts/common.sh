# shellcheck shell=bash
# What the scripts share. Source it; it sets `root` to the checkout and `cache` to a folder outside it.

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
# shellcheck disable=SC2034 # Used by the scripts that source this file.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/cfgprof

say() { printf '%s\n' "$*" >&2; }

die() {
  say "${0##*/}: $*"
  exit 1
}

# Prints the comment at the top of the running script.
usage() { sed -n '2,/^[^#]/s/^# \?//p' "$0"; }

wrong_usage() {
  usage >&2
  exit 2
}

# Runs a command, and shows its output only if it fails.
quietly() {
  local output status=0
  output=$("$@" 2>&1) || status=$?
  ((status == 0)) || say "$output"
  return "$status"
}

# as_root PURPOSE COMMAND...
as_root() {
  local purpose=$1
  shift
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null && { sudo -n true 2>/dev/null || sudo -v; }; then
    sudo "$@"
  else
    die "it takes root to $purpose, and sudo is not available. As root, run: ${*@Q}"
  fi
}

# Prints the packages in the named lists of scripts/packages.
packages_in() {
  local list
  for list; do
    sed -e 's/#.*//' -e 's/[[:space:]]//g' -e '/^$/d' "$root/scripts/packages/$list.txt"
  done | sort -u
}

installed_packages() {
  dpkg-query --show --showformat '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p' | sort -u
}

# Installs what is missing of the named lists.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    say "This is not Debian, so nothing is installed for you. What is needed is listed in scripts/packages."
    return
  fi
  local missing
  mapfile -t missing < <(comm -23 <(packages_in "$@") <(installed_packages))
  ((${#missing[@]} > 0)) || return 0
  say "Installing ${missing[*]}"
  quietly as_root "install packages" sh -c "apt-get -qq update; DEBIAN_FRONTEND=noninteractive apt-get -qq \
-o DPkg::Lock::Timeout=600 install --no-install-recommends ${missing[*]}"
}

# configure PRESET FOLDER SETTING: configures unless FOLDER's cache holds SETTING already. Ninja tracks the rest.
configure() {
  if [[ ! -f $root/$2/build.ninja ]] || ! grep -qx "$3" "$root/$2/CMakeCache.txt"; then
    quietly cmake -S "$root" --preset "$1"
  fi
}

configure_with_tests() { configure test build CFGPROF_TESTS:BOOL=ON; }

# compile FOLDER [TARGET...]: shows progress on a terminal, and elsewhere only a failure.
compile() {
  local command=(ninja -C "$root/$1" -j "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" "${@:2}")
  if [[ -t 2 && $("${command[@]}" -n) != *"no work to do"* ]]; then
    "${command[@]}" >&2
  else
    quietly "${command[@]}"
  fi
}
