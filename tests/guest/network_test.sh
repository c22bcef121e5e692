#!/bin/bash
# With the drop-in, the unit listens, takes its token from a credential, and names functions within its hardening.
source "$(dirname "$0")/support.sh"

checkout=$(dirname "$0")/../..
overrides=/run/systemd/system/cfgprofd.service.d
# metrics TOKEN
metrics() {
  python3 - "$1" <<'END'
import socket, sys
with socket.create_connection(("127.0.0.1", 8378)) as server:
    server.sendall(f"GET /metrics HTTP/1.0\r\nHost: localhost\r\nAuthorization: Bearer {sys.argv[1]}\r\n\r\n".encode())
    print(server.makefile().read())
END
}
has_functions() { [[ $(metrics "$(</etc/cfgprof/listen-token)") == *cfgprof_function_share_ratio\{* ]]; }
trap 'systemctl stop cfgprofd; journalctl --no-pager --lines 15 --unit cfgprofd; rm -rf $overrides /{etc,var/lib}/cfgprof' EXIT

systemd-sysusers
mkdir -p $overrides /etc/cfgprof
printf 'listen = 8378\nsource = "timer"\nflush_interval = "2s"\noverhead = 20\n' >/etc/cfgprof/cfgprofd.toml
(umask 077 && head -c 24 /dev/urandom | base64 >/etc/cfgprof/listen-token)
sed 's/^#\(LoadCredential=listen\)/\1/' "$checkout/systemd/network.conf" >$overrides/network.conf
systemctl daemon-reload
systemctl start cfgprofd
wait_until has_functions
[[ $(metrics wrong) == *' 401 '* ]]
child=$(pgrep --exact cfgprof-network)
grep -x 'CapPrm:.0*' "/proc/$child/status" || fail "the network child has capabilities"
systemctl reload cfgprofd
wait_until has_functions
[[ $(pgrep --exact cfgprof-network) == "$child" ]] || fail "a reload that changed nothing replaced the child"
