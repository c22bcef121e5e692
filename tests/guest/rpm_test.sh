#!/bin/bash
# The life of the .rpm, under Debian's own rpm: install, start, record, reinstall and remove.
source "$(dirname "$0")/support.sh"

config=/etc/cfgprof/cfgprofd.toml
database=/var/lib/cfgprof/cfgprof.db
property() { systemctl show --value --property "$1" cfgprofd; }
# rpm cannot know what dpkg has installed.
install_rpm() { rpm --upgrade --nodeps "$@" "$STAGED"/cfgprof-*.rpm; }

hide_staged_programs
clean_up() {
  journalctl --no-pager --unit cfgprofd
  rpm --erase cfgprof || true
  rm -rf /var/lib/cfgprof /etc/cfgprof
  show_staged_programs
}
trap clean_up EXIT

userdel cfgprof || true
install_rpm
id cfgprof
[[ $(property ActiveState) == inactive ]] || fail "installing started the service"
rpm --verify --nodeps cfgprof

sed -i 's/^#overhead = 1$/overhead = 20/' $config
systemctl enable --now cfgprofd
as_user "${workload[@]}"
daemon=$(property MainPID)
install_rpm --replacepkgs
[[ $(property ActiveState) == active && $(property MainPID) != "$daemon" ]] || fail "it was not restarted"
grep -x 'overhead = 20' $config
cfgprof report --binary gzip --format json | jq --exit-status '.functions[0].edges | any(.origin != "static")'

daemon=$(property MainPID)
rpm --erase cfgprof
[[ ! -e /proc/$daemon && ! -e /usr/bin/cfgprofd && ! -e /usr/lib/cfgprof && $(property LoadState) == not-found ]]
[[ -z $(find /etc/systemd -name cfgprofd.service) && -e $database && -e $config.rpmsave ]]
