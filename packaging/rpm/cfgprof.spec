# Packs an installed tree: rpmbuild -bb --define 'tree FOLDER' --define 'cfgprof_version VERSION'

# The programs stay exactly those of the tarball.
%global debug_package %{nil}
%global __os_install_post %{nil}
%global _build_id_links none
%global _binary_payload w6.xzdio

Name: cfgprof
Version: %{cfgprof_version}
Release: 1
Summary: Branch profiler that draws heat-coloured control-flow graphs
License: MIT AND LGPL-2.1-or-later AND LGPL-3.0-or-later AND LicenseRef-see-licences-folder
# The carried libraries are private, so no other package may be told that they are here.
AutoReqProv: no
Requires: glibc >= 2.28, systemd, /usr/bin/kill
Recommends: ca-certificates, graphviz
Suggests: llvm

%description
cfgprofd samples unmodified programs all day at a small cost.
cfgprof shows which paths they took.

%install
cp -a '%{tree}/.' '%{buildroot}'
cd '%{buildroot}/usr/share/zsh' && mv vendor-completions site-functions

# The service is not enabled here: whether to sample a whole machine is for its operator to say.
%post
systemd-sysusers cfgprof.conf
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload || true
  systemctl try-restart cfgprofd.service || true
fi

%preun
if [ "$1" = 0 ]; then
  if [ -d /run/systemd/system ]; then systemctl stop cfgprofd.service || true; fi
  systemctl --quiet disable cfgprofd.service || true
fi

# The database stays, and with it the user and the group.
%postun
if [ "$1" = 0 ] && [ -d /run/systemd/system ]; then systemctl daemon-reload || true; fi

%files
%defattr(-, root, root)
%dir /etc/cfgprof
%config(noreplace) /etc/cfgprof/cfgprofd.toml
/usr/bin/*
/usr/lib/cfgprof
/usr/lib/systemd/system/cfgprofd.service
/usr/lib/sysusers.d/cfgprof.conf
/usr/share/bash-completion/completions/*
/usr/share/cfgprof
/usr/share/man/man*/*
/usr/share/zsh/site-functions/*
%dir /usr/share/doc/cfgprof
%doc /usr/share/doc/cfgprof/CHANGELOG.md
%doc /usr/share/doc/cfgprof/cfgprofd.toml
%doc /usr/share/doc/cfgprof/docs
%license /usr/share/doc/cfgprof/copyright
%license /usr/share/doc/cfgprof/licences
