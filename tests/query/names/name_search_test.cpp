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
  const FunctionId function = function_id(program.function_count() / 2);
  FunctionSearch search(fmt::format("{:#x}", raw(program.address_of(function))));
  CHECK(must(search.look_in({.path = "idle"}, program)));
  CHECK(must(search.look_in({.path = "sampled"}, program, [&](auto) { return TimeByFunction{{function, {1, 0.5}}}; })));
  CHECK_FALSE(must(search.look_in({.path = "idle too"}, program)));
  CHECK(must(search.result()) == function);
}

}  // namespace
}  // namespace cfgprof::test
