#pragma once

#include "collect/session/session.h"
#include "collect/sources/sample_source.h"
#include "fakes/fake_kernel.h"
#include "fakes/memory_sink.h"
#include "support/temp_dir.h"

namespace cfgprof::test {

/// A machine with two CPUs, on which process kPid has /bin/app mapped at kCode, from offset 0x1000.
struct FakeMachine {
  static constexpr pid_t kPid = 42;
  static constexpr RuntimeAddress kCode{0x401000};

  FakeMachine() {
    root.write("sys/devices/system/cpu/online", "0-1\n");
    set_paranoid(2);
    root.write("proc/kallsyms", "ffffffff80000000 T _stext\nffffffff80001000 T _etext\n");
    add_thread(kPid, kPid, "00401000-00402000 r-xp 00001000 fe:00 7    /bin/app\n");
    // So that every step governs and flushes, whatever the clock says.
    options.flush_interval = Nanoseconds(1);
  }

  void set_paranoid(int level) const { root.write("proc/sys/kernel/perf_event_paranoid", fmt::format("{}\n", level)); }
  void add_thread(pid_t pid, pid_t tid, std::string_view maps, std::string_view command = "app") const {
    root.write(fmt::format("proc/{}/stat", pid), fmt::format("{} ({}) R 1 0 0\n", pid, command));
    root.write(fmt::format("proc/{}/task/{}/maps", pid, tid), maps);
  }

  /// Samples kPid.
  Result<std::unique_ptr<Session>> start() {
    ASSIGN_OR_RETURN(Scope scope, Scope::of(host.system, {kPid}, {}));
    return Session::start(host, options, std::move(scope), sink);
  }

  TempDir root;
  FakeKernel kernel;
  Host host{kernel, SystemFiles(root.path()), {timer_source()}, std::chrono::microseconds(30)};
  CollectOptions options;
  MemorySink sink;
};

}  // namespace cfgprof::test
