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

# Prints the rows of the named lists of scripts/packages.
package_rows() {
  local list
  for list; do sed -e 's/#.*//' -e '/^[[:space:]]*$/d' "$root/scripts/packages/$list.txt"; done
}

packages_in() { package_rows "$@" | awk '{ print $1 }' | sort -u; }

# Includes the names that packages provide, since a newer Debian renames some.
installed_packages() {
  dpkg-query --show --showformat '${db:Status-Status} ${Package}, ${Provides}\n' | sed -n 's/^installed //p' |
    tr , '\n' | awk '{ print $1 }' | sort -u
}

# For a system that is not like Debian.
name_packages() {
  if command -v rpm >/dev/null; then
    local name missing=()
    for name in $(package_rows "$@" | awk '{ if (NF > 1) $1 = ""; print }'); do
      rpm --query --quiet --whatprovides "$name" || missing+=("$name")
    done
    ((${#missing[@]} == 0)) || say "Packages are missing. On Fedora, run: sudo dnf install ${missing[*]}"
  else
    say "Nothing is installed for you on this system. In Debian's names, it needs: $(packages_in "$@" | xargs)"
  fi
}

# Installs what is missing of the named lists.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    name_packages "$@"
    return
  fi
  local missing
  mapfile -t missing < <(comm -23 <(packages_in "$@") <(installed_packages))
  ((${#missing[@]} > 0)) || return 0
  say "Installing ${missing[*]}"
  quietly as_root "install packages" sh -c "apt-get -qq update; DEBIAN_FRONTEND=noninteractive apt-get -qq \
-o DPkg::Lock::Timeout=600 install --no-install-recommends ${missing[*]}" ||
    die "these were not installed: ${missing[*]}. If this system names them otherwise, install its own, and build \
with cmake as docs/install.md shows"
}

# debian_sources RELEASE: prints a sources.list for any release, from the archives that this machine gets its own from.
# Debian 11's security archive is left out: its support has ended, and it lists packages that are gone.
# shellcheck disable=SC2016 # apt expands these.
debian_sources() {
  apt-get indextargets --format '$(REPO_URI) $(CODENAME)' 'Origin: Debian' 'Identifier: Packages' 'Component: main' |
    sed -En "s/^(\S+) [a-z]+(-security)?$/deb \1 $1\2 main/p" | grep -v bullseye-security | sort -u | grep . ||
    die "apt knows no source of Debian's packages; add one and run apt-get update"
}

# bootstrap RELEASE FOLDER MMDEBSTRAP_OPTION...: puts a Debian system in FOLDER, less its documentation.
bootstrap() {
  local sources settings
  sources=$(debian_sources "$1")
  settings=$(apt-config dump Acquire::http Acquire::https Acquire::Check-Valid-Until Acquire::Check-Date)
  mmdebstrap "${@:3}" --aptopt="$settings" --dpkgopt='path-exclude=/usr/share/'{man,locale,doc}'/*' "$1" "$2" - <<<"$sources"
}

# cached_root NAME PACKAGES FUNCTION: prints the folder that FUNCTION has filled for these packages, now or earlier.
cached_root() {
  local digest folder lock
  digest=$(sha256sum <<<"$2")
  folder=$cache/roots/$1-${digest:0:12}
  mkdir -p "$cache/roots"
  exec {lock}>"$folder.lock"
  flock "$lock"
  if [[ ! -d $folder ]]; then
    install_packages vm
    say "Making $folder"
    rm -rf --one-file-system "$folder.part"
    "$3" "$folder.part"
    mv "$folder.part" "$folder"
  fi
  echo "$folder"
}

# Sets `architecture` and `debian_architecture`, given either name of one.
# shellcheck disable=SC2034 # Used by the callers.
choose_architecture() {
  case ${1,,} in
  x86_64 | x86-64 | amd64) architecture=x86_64 debian_architecture=amd64 ;;
  aarch64 | arm64) architecture=aarch64 debian_architecture=arm64 ;;
  *) die "there is no architecture $1; choose x86_64 or arm64" ;;
  esac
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
