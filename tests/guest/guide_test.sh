#!/bin/bash
# The commands of docs/guide/service.md, as the page gives them. tests/end_to_end/manual runs the other guides.
source "$(dirname "$0")/support.sh"

clean_up() {
  systemctl disable --now cfgprofd
  journalctl --no-pager --lines 15 --unit cfgprofd
  gpasswd --delete user cfgprof
  rm -rf /{etc,var/lib}/cfgprof
}
trap clean_up EXIT

# What the package does beyond the staged installation. An emulated CPU is too slow to give enough samples at 1%.
systemd-sysusers
systemctl daemon-reload
mkdir -p /etc/cfgprof
echo 'overhead = 20' >/etc/cfgprof/cfgprofd.toml

awk '/^```$/ { file = "" } file { print >file } /^```sh$/ { file = "block-" ++blocks }' \
  "$(dirname "$0")/../../docs/guide/service.md"
# The guest has no sudo, so root runs the blocks that use it. `user` runs the others, as if just logged in, and
# repeats them, since the daemon can take much longer than the guide's pause to store code on an emulated CPU.
for block in block-*; do
  if grep -q '^sudo ' "$block"; then
    sed 's/^sudo //' "$block" | USER=user bash -eu
  else
    wait_until as_user bash -eu "$block"
  fi
done

systemctl is-enabled cfgprofd
cfgprof top --label unit=demo.service | grep -E '% .* gzip +gzip\+0x'
[[ $(stat --format %U demo.html) == user ]] || fail "the member got no page"

echo "the reloaded rules exclude a unit"
has_excluded() { cfgprof status --format json | jq --exit-status '.database.totals.dropped.excluded > 0'; }
systemd-run --unit=vault timeout 120 md5sum /dev/zero
wait_until has_excluded
systemctl stop vault
cfgprof list labels --format json | jq --exit-status 'all(.value != "vault.service")'
