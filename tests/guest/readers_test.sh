#!/bin/bash
# The readers' confinement with this kernel's Landlock, or with none; and -o on a full disk.
source "$(dirname "$0")/support.sh"

trap 'end_jobs; umount full 2>/dev/null || true' EXIT
SUDO_UID=$(id -u user) SUDO_GID=$(id -g user)
export SUDO_UID SUDO_GID
cfgprof estimate /bin/true --db cfgprof.db >/dev/null

mkdir bin targets
install "$(dirname "$0")/../end_to_end/support/meddling_dot.py" bin/dot
echo precious | tee targets/file >targets/other
sleep 600 &
PATH=$PWD/bin:$PATH TARGETS=$PWD/targets BYSTANDER=$! cfgprof report abort@plt -o graph.svg
deeds=$(sed -n 's/^could //p' graph.svg | xargs)
case $(uname --kernel-release) in
5.10.*) allowed='read scratch' uid=$(id -u nobody) ;; # no Landlock
6.1.*) allowed='read scratch signal' uid=0 ;;         # it knows nothing of truncation or signals
*) allowed='read scratch' uid=0 ;;
esac
[[ $deeds == "$allowed" ]] || fail "a confined program could: $deeds"
grep -Px "Uid:(\t$uid){4}" graph.svg || fail "the confined program is not user $uid"
[[ $(stat --format '%U %a' cfgprof.db* graph.svg | sort -u) == 'user 600' ]] || fail "$(ls -l)"

mkdir full
mount -t tmpfs -o size=64k tmpfs full
cfgprof report abort@plt -o full/page
before=$(cksum <full/page)
ln -s full/page link
! cfgprof report abort@plt --format html -o link 2>message || fail "the page fitted"
grep 'No space left' message
[[ $(cksum <full/page) == "$before" && $(ls -A full) == page ]] || fail "the old file is not as it was"

echo "a script may wrap a program"
printf '#!/bin/bash\ncat >/dev/null\necho "<svg>wrapped</svg>"\n' >bin/dot
PATH=$PWD/bin:$PATH cfgprof report abort@plt --format svg | grep wrapped
