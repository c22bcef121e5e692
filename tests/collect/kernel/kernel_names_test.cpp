#include "collect/kernel/kernel_names.h"

#include <numeric>
#include <random>

#include "support/catch.h"

namespace cfgprof::test {
namespace {

constexpr std::uint64_t kKernelText = 0xffffffff81000000;

KernelSymbols symbols_from(const std::string& text) {
  const Result<FileDescriptor> file = make_memory_file("kallsyms");
  REQUIRE((file && write_all(file->get(), text)));
  return KernelSymbols::read(*file);
}

/// "name+distance", or empty.
std::string place_of(KernelNames& names, std::uint64_t address) {
  const FileOffset offset = names.offset_of(RuntimeAddress{address});
  const std::vector<NamedFunction> used = names.take_used();
  REQUIRE(used.size() == (offset == FileOffset{} ? 0U : 1U));
  return used.empty() ? "" : fmt::format("{}+{}", used[0].name, offset - used[0].start);
}

const char* const kSmallKernel = R"(ffffffff81000000 T _stext
ffffffff81000000 T startup
ffffffff810000f0 T __pfx_read
ffffffff81000100 T __read
ffffffff81000100 T read
ffffffff81000200 T _etext
ffffffff82000000 D jiffies
ffffffffc0002000 t late	[second]
ffffffffc0001000 t early	[first]
)";

TEST_CASE("an address gets the name of its function, and an address outside the code gets none") {
  KernelNames names;
  names.set_symbols(symbols_from(kSmallKernel));
  CHECK(place_of(names, kKernelText + 1) == "startup+1");
  CHECK(place_of(names, kKernelText + 0x110) == "read+16");
  CHECK(place_of(names, 0xffffffffc0001008) == "early+8");
  CHECK(place_of(names, 0xffffffffc0002008) == "late+8");
  for (const std::uint64_t outside : {kKernelText - 1, kKernelText + 0x200, 0xffffffff82000000, 0xffffffffc1000000}) {
    CHECK(place_of(names, outside).empty());
  }
}

TEST_CASE("offsets are the same wherever the kernel was loaded, but another boot's modules have no names") {
  constexpr std::uint64_t kShift = 0x1200000;
  KernelNames here;
  KernelNames moved;
  here.set_symbols(symbols_from(kSmallKernel));
  moved.set_symbols(symbols_from(kSmallKernel), kShift);
  CHECK(place_of(moved, 0xffffffffc0001008 + kShift).empty());
  CHECK(here.offset_of(RuntimeAddress{kKernelText + 0x110}) ==
        moved.offset_of(RuntimeAddress{kKernelText + 0x110 + kShift}));
}

TEST_CASE("loadable code is named by announcements, and by the table only while that is current") {
  KernelNames names;
  names.set_symbols(symbols_from(kSmallKernel));
  const AddressRange<RuntimeAddress> range{RuntimeAddress{0xffffffffc0002100}, RuntimeAddress{0xffffffffc0002200}};
  names.apply({range, false, "bpf_prog_1_filter"});
  names.check_loaded_code_with([] { return false; });
  CHECK(place_of(names, 0xffffffffc0002104) == "bpf_prog_1_filter+4");
  CHECK(place_of(names, 0xffffffffc0001008).empty());
  CHECK(place_of(names, kKernelText) == "startup+0");
  names.apply({range, true, "bpf_prog_1_filter"});
  CHECK(place_of(names, 0xffffffffc0002104).empty());
}

TEST_CASE("every function of a large table in any order is found") {
  std::vector<std::uint64_t> order(5000);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::mt19937(7));  // NOLINT(cert-msc32-c, cert-msc51-cpp)
  std::string text;
  for (const std::uint64_t each : order) text += fmt::format("{:x} t function_{}\n", kKernelText + (64 * each), each);
  KernelNames names;
  names.set_symbols(symbols_from(text));
  for (std::uint64_t each = 0; each < order.size(); each += 7) {
    REQUIRE(place_of(names, kKernelText + (64 * each) + 63) == fmt::format("function_{}+63", each));
  }
}

TEST_CASE("a user who sees no addresses has no symbols") { CHECK(symbols_from("0000000000000000 T read\n").empty()); }

}  // namespace
}  // namespace cfgprof::test
