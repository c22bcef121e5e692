#include <rapidcheck.h>

#include "fakes/fake_machine.h"
#include "support/check.h"

namespace cfgprof::test {
namespace {

MapRecord map(pid_t pid, std::string_view path) {
  return {.pid = pid, .range = {RuntimeAddress{0x1000}, RuntimeAddress{0x2000}}, .path = path};
}

std::string path_at(const Process& process, std::uint64_t address = 0x1000) {
  const Mapping* mapping = process.space->find(RuntimeAddress{address});
  return mapping == nullptr ? "nothing" : mapping->code->path;
}

TEST_CASE("each address shows the last mapping that covered it") {
  CHECK(rc::check([] {
    constexpr std::uint64_t kSize = 24;
    const auto address = rc::gen::resize(100, rc::gen::inRange<std::uint64_t>(0, kSize));
    AddressSpace space;
    std::vector<std::uint64_t> offsets(kSize);  // zero where nothing is mapped
    for (std::uint64_t base = 100; base < 900; base += 100) {
      const std::uint64_t start = *address;
      const std::uint64_t end = *address;
      space.add({{RuntimeAddress{start}, RuntimeAddress{end}}, FileOffset{base}, std::make_shared<MappedCode>()});
      for (std::uint64_t at = start; at < end; ++at) offsets[at] = base + at - start;
    }
    for (std::uint64_t at = 0; at < kSize; ++at) {
      const Mapping* found = space.find(RuntimeAddress{at});
      RC_ASSERT((found == nullptr ? 0 : raw(found->offset_of(RuntimeAddress{at}))) == offsets[at]);
    }
  }));
}

TEST_CASE("a thread has the name of the thread that started it, until it takes its own") {
  ProcessTable table;
  table.apply(CommRecord{.pid = 1, .tid = 1, .name = "server", .is_exec = true});
  table.apply(ForkRecord{.pid = 1, .tid = 2, .parent_pid = 1, .parent_tid = 1});
  table.apply(CommRecord{.pid = 1, .tid = 1, .name = "renamed"});
  CHECK(table.thread_name(1, 2) == "server");
  table.apply(CommRecord{.pid = 1, .tid = 2, .name = "pool"});
  table.apply(ForkRecord{.pid = 1, .tid = 3, .parent_pid = 1, .parent_tid = 2});
  CHECK(table.thread_name(1, 3) == "pool");
  CHECK(table.thread_name(1, 1) == "renamed");
}

TEST_CASE("a child starts with its parent's mappings, and gets its own at a change or an exec") {
  ProcessTable table;
  table.apply(map(1, "/a"));
  table.apply(ForkRecord{.pid = 2, .tid = 2, .parent_pid = 1});
  table.apply(map(1, "/b"));
  CHECK(path_at(table.get(1)) == "/b");
  CHECK(path_at(table.get(2)) == "/a");
  table.apply(CommRecord{.pid = 2, .tid = 2, .name = "new", .is_exec = true});
  CHECK(path_at(table.get(2)) == "nothing");
  CHECK(table.get(2).command == "new");
  CHECK(table.get(2).parent == 1);
}

TEST_CASE("a process lasts until its last thread ends") {
  ProcessTable table;
  table.apply(map(1, "/a"));
  table.apply(ForkRecord{.pid = 1, .tid = 5, .parent_pid = 1});
  table.apply(ExitRecord{.pid = 1, .tid = 1});
  table.apply(ExitRecord{.pid = 1, .tid = 1});
  CHECK(path_at(table.get(1)) == "/a");
  table.apply(ExitRecord{.pid = 1, .tid = 5});
  CHECK(table.find(1) == nullptr);
}

TEST_CASE("a process whose exit record was lost is forgotten at the second sweep") {
  ProcessTable table;
  table.apply(map(1, "/a"));
  table.apply(map(2, "/a"));
  const auto exists = [](pid_t pid) { return pid == 1; };
  table.sweep(exists);
  CHECK(table.find(2) != nullptr);
  table.sweep(exists);
  CHECK(table.find(1) != nullptr);
  CHECK(table.find(2) == nullptr);
}

TEST_CASE("a process is read from /proc, odd names and an ended main thread included") {
  const FakeMachine machine;
  machine.add_thread(7, 7, "");
  machine.add_thread(7, 8,
                     "1000-2000 r-xp 00003000 fe:01 99   /opt/my app (deleted)\n"
                     "2000-3000 rw-p 00000000 fe:01 99   /opt/data\n"
                     "3000-4000 rwxp 00000000 00:00 0 \n",
                     "a) S 9 (b");
  const Process process = must(machine.host.system.read_process(7));
  CHECK(process.command == "a) S 9 (b");
  CHECK(process.parent == 1);
  CHECK(process.threads == std::set{8});
  CHECK(path_at(process) == "/opt/my app");
  CHECK(path_at(process, 0x2000) == "nothing");
  CHECK(path_at(process, 0x3000) == "[anonymous]");
  CHECK_FALSE(machine.host.system.read_process(9).has_value());
}

TEST_CASE("the list of CPUs may have gaps") {
  const FakeMachine machine;
  machine.root.write("sys/devices/system/cpu/online", "0-2,5,8-9\n");
  CHECK(must(machine.host.system.online_cpus()) == std::vector{0, 1, 2, 5, 8, 9});
}

}  // namespace
}  // namespace cfgprof::test
