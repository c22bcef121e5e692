# shellcheck shell=bash
# What the scripts that make the release share. Source it.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

recipe=$root/scripts/release
downloads=$cache/release/downloads

# Prints the rows of a table in this folder.
rows_of() { sed -e '/^#/d' -e '/^$/d' "$recipe/$1.txt"; }

# Prints a folder in the cache whose name changes whenever one of the named files here does.
folder_for() {
  local digest
  digest=$(cd "$recipe" && cat "${@:2}" | sha256sum)
  echo "$cache/release/$1-${digest:0:12}"
}

# Downloads come from wherever this machine gets its own packages.
debian_mirror() {
  # shellcheck disable=SC2016 # apt expands it.
  local mirror=${DEBIAN_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sort | sed -n 1p)}
  [[ -n $mirror ]] || die "apt knows no mirror of Debian. Run apt-get update, or name one in DEBIAN_MIRROR"
  echo "${mirror%/}"
}

# download PATH SHA256: fetches a file of Debian's archive into $downloads, unless it is there with that checksum.
download() {
  local file=$downloads/${1##*/} mirror
  if [[ -f $file ]] && sha256sum --check --status <<<"$2  $file"; then return; fi
  mirror=$(debian_mirror)
  mkdir -p "$downloads"
  rm -f "$file"
  quietly /usr/lib/apt/apt-helper -o APT::Sandbox::User=root download-file "$mirror/$1" "$file" "SHA256:$2" ||
    die "$mirror has no $1 with the pinned checksum. Debian drops a version that it has replaced: \
scripts/release/pin pins the current ones"
}

# pack FOLDER TAR_ARGUMENT...: writes an archive that says nothing of who made it, or in which order.
pack() { tar --create --directory "$1" --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" "${@:2}"; }

# Sets `path` and `digest` to what a table pins for a package: pinned TABLE NAME
pinned() {
  # shellcheck disable=SC2034 # Used by the callers.
  read -r _ path digest < <(rows_of "$1" | grep "^$2 ") || die "scripts/release/$1.txt does not pin $2"
}
