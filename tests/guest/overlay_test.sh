#!/bin/bash
# On overlayfs, samples go to the file that was mapped, whether or not it has been copied up.
source "$(dirname "$0")/support.sh"

mkdir lower upper work merged
cp "$built/target_a" lower/untouched
cp "$built/target_a" lower/copied
cp "$built/target_b" lower/running # another build, since one is listed under a single path
cp "$built/plugin" lower/plugin
mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none merged
trap 'end_jobs; umount --lazy merged' EXIT
record=(cfgprof record --source timer --overhead 20)

for name in untouched copied; do
  [[ $name == untouched ]] || chmod u+x merged/$name
  "${record[@]}" --db $name.db -- merged/$name spin 700
  has_function $name.db $name spin || fail "the code of the $name file was lost"
done

echo "files that were mapped before the recording: one copied up before that, and one overwritten since"
chmod u+x merged/running
merged/running spin 600000 &
running=$!
merged/untouched plugin merged/plugin 600000 &
wait_until grep --quiet merged/plugin /proc/$!/maps
cat "$built/stress" >merged/plugin
"${record[@]}" --db earlier.db --pid "$running,$!" --duration 2s
has_function earlier.db running spin || fail "the code of the running file was lost"
cfgprof list builds --db earlier.db | grep merged/plugin
IFS=: read -r major minor < <(findmnt --noheadings --raw --output MAJ:MIN --target .)
printf -v device %02x:%02x "$major" "$minor"
# The overlay has the old library no more, and a kernel that gives the overlay's own inode cannot show that.
if grep merged/plugin /proc/$!/maps | grep --quiet " $device "; then
  ! has_function earlier.db plugin '' || fail "a library's samples went to the file that replaced it"
fi
