# shellcheck shell=bash disable=SC2034,SC2154 # The callers set and use the variables.
# QEMU's options for the guest of `architecture`, whose kernel is in `image`. Source it.

machine=("qemu-system-$architecture" -nodefaults -no-user-config -display none -no-reboot -nic none -smp 2
  -kernel "$image/vmlinux")
kernel_options="quiet panic=-1 oops=panic cryptomgr.notests"
if [[ $architecture == x86_64 ]]; then
  machine+=(-machine q35)
  emulated_cpu=max
  kernel_options+=" console=ttyS0 no_timer_check"
  # QEMU 7.2 can leave garbage in the flags after cmpxchg16b, which crashes Linux's allocator. This makes Linux do without.
  kernel_options+=" clearcpuid=141"
else
  machine+=(-machine "virt,gic-version=max")
  emulated_cpu=max,pauth-impdef=on,sve256=on # the standard signature is slow to emulate
  kernel_options+=" console=ttyAMA0"
fi
