#include "query/names/function_search.h"
#include "query/names/name_match.h"
#include "support/check.h"

namespace cfgprof::test {
namespace {

TEST_CASE("a name may be typed short or in another case; anything further is only a suggestion") {
  using enum NameMatch;
  const std::vector<std::tuple<std::string, std::string, NameMatch>> cases{
      {"deflate", "deflate", Exact},
      {"deflate", "deflate.cold", Shortened},
      {"deflate", "deflate.cold.1", Shortened},
      {"deflate", "deflate.colder", None},
      {"deflate.constprop.0", "deflate", Shortened},
      {"void db::Table::scan<int>(int) const", "scan", Shortened},
      {"void db::Table::scan<int>(int) const", "Table::scan", Shortened},
      {"void db::Table::scan<int>(int) const", "scan<int>", Shortened},
      {"db::Table::scan(int)", "scan(int)", Shortened},
      {"Square::area(long) const", "Square::area(long)", Shortened},
      {"long fold<long, 4>(long const*)", "fold<long,4>", Shortened},
      {"db::Less::operator()(void (*)(int)) const", "Less::operator()", Shortened},
      {"db::Key::operator<(db::Key const&)", "operator<", Shortened},
      {"(anonymous namespace)::parse(char*)", "parse", Shortened},
      {"<app::Lexer as core::iter::Iterator>::next", "next", Shortened},
      {"net/http.(*Server).Serve", "(*Server).Serve", Shortened},
      {"net/http.(*Server).Serve", "http.Server.Serve", AsInSource},
      {"main.(*List[go.shape.int]).Push", "List.Push", AsInSource},
      {"main.Sum[go.shape.int]", "main.Sum[...]", AsInSource},
      {"main.List.Push", "List.Push", Shortened},
      {"main.(*List).Push", "Queue.Push", None},
      {"deflate", "deflate.warm+0x1c", Shortened},
      {"parse(char*)", "parse(char*) [clone .cold]", Shortened},
      {"memcpy", "memcpy@@GLIBC_2.14", Shortened},
      {"<app::vm::Vm>::run", "vm::Vm::run", AsInSource},
      {"<app::vm::Vm>::run", "Parser::run", None},
      {"<app::vm::Vm>::run::{closure#0}", "Vm::run", None},
      {"<app::vm::Vm<u8>>::run", "Vm::<u8>::run", AsInSource},
      {"<app::vm::Vm<u8>>::run", "Vm<u32>::run", None},
      {"<app::vm::Vm<u8>>::run", "<app[3c1c0]::vm::Vm<u8>>::run", AsInSource},
      {"<app::Vm<fn(u8) -> u8>>::map::<fn() -> u8>", "Vm::map", AsInSource},
      {"app::sort::<u8>", "sort", Shortened},
      {"app::vm::Vm<T>::run", "app::vm::Vm<T>::run::h0123456789abcdef", AsInSource},
      {"app::io::<impl app::Vm<T>>::load", "crate::Vm::load", AsInSource},
      {"app::io::<impl core::fmt::Debug for app::Vm>::fmt", "Vm::fmt", AsInSource},
      {"<app::Lexer as core::iter::Iterator>::next", "Lexer::next", AsInSource},
      {"<app::Lexer as core::iter::Iterator>::next", "Iterator::next", AsInSource},
      {"<app::Vm as core::fmt::Debug>::fmt", "<Vm as Debug>::fmt", AsInSource},
      {"<app::Vm as core::fmt::Debug>::fmt", "<Vm as Display>::fmt", None},
      {"sqlite3VdbeExec", "sqlite3vdbeexec", OtherCase},
      {"longest_match", "longest_mtach", Similar},
      {"longest_match", "match", Similar},
      {"longest_match", "deflate", None},
  };
  for (const auto& [name, typed, expected] : cases) {
    CAPTURE(name, typed);
    CHECK(match_name(name, typed) == expected);
  }
}

TEST_CASE("of the modules that hold an address, the one whose function has samples is meant") {
  const Program program = must(ElfImage::open("/usr/bin/gzip").and_then(Program::open));
  const FunctionId function = program.functions().at(program.functions().size() / 2);
  FunctionSearch search(fmt::format("{:#x}", raw(program.address_of(function))));
  CHECK(must(search.look_in({.path = "idle"}, program)));
  CHECK(must(search.look_in({.path = "sampled"}, program, [&](auto) { return TimeByFunction{{function, {1, 0.5}}}; })));
  CHECK_FALSE(must(search.look_in({.path = "idle too"}, program)));
  CHECK(must(search.result()) == function);
}

}  // namespace
}  // namespace cfgprof::test
