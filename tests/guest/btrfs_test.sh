#!/bin/bash
# Subvolumes of btrfs share a device and reuse inode numbers, yet each file keeps its own samples.
source "$(dirname "$0")/support.sh"

modprobe --all btrfs loop
truncate --size 128M disk
mkfs.btrfs --quiet disk
mkdir volumes seen
mount -o loop disk volumes
trap 'umount --lazy volumes' EXIT
record=(cfgprof record --source timer --overhead 20)

# The same device, inode and generation, with other contents.
btrfs subvolume create volumes/one
cp "$built/target_a" volumes/one/app
for name in two three; do btrfs subvolume snapshot volumes/one volumes/$name; done
cat "$built/stress" >volumes/two/app
cat /bin/dash >volumes/three/app
mv volumes/three/app volumes/three/shell
[[ $(stat --format %i volumes/*/* | sort --unique | wc --lines) == 1 ]]

echo "two programs at one path, as in two containers"
"${record[@]}" --db both.db -- unshare --mount sh -c '
  mount --bind volumes/one seen && seen/app spin 1500 && umount --lazy seen &&
  mount --bind volumes/two seen && prlimit --cpu=2 seen/app signals never; exit 0'
has_function both.db app spin || fail "the first program's code was lost"
has_function both.db app mix || fail "the second program's samples went to the first"

echo "a program that is gone when its samples are read, and whose parent has its numbers"
# shellcheck disable=SC2016 # For the shell that is started.
"${record[@]}" --db gone.db -- volumes/three/shell -c \
  'kill -STOP $PPID; volumes/one/app spin 700; rm volumes/one/app; kill -CONT $PPID; sleep 2'
cfgprof list builds --db gone.db | grep one/app || fail "a program's samples went to its parent's"
! has_function gone.db app '' || fail "a program was given its parent's code"
