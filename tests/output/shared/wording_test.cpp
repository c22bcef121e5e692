#include "output/shared/wording.h"

#include <rapidcheck.h>

#include <cmath>

#include "base/text.h"
#include "output/shared/captions.h"
#include "support/check.h"

namespace cfgprof::test {
namespace {

TEST_CASE("printable text escapes control codes, invisible characters and invalid UTF-8") {
  CHECK(printable("a\x1b[2J\n\x7f") == R"(a\x1b[2J\x0a\x7f)");
  CHECK(printable("\xc2\x9b") == R"(\u009b)");
  CHECK(printable(std::string{'\xe2', '\x80', '\xae'}) == R"(\u202e)");
  CHECK(printable("\xff\xc0\xaf\xed\xa0\x80\xe2\x82") == R"(\xff\xc0\xaf\xed\xa0\x80\xe2\x82)");
  CHECK(printable("größe<関数>") == "größe<関数>");
  CHECK(valid_utf8("\n\xff") == "\n\\xff");
  CHECK(rc::check([](const std::string& text) { RC_ASSERT(printable(printable(text)) == printable(text)); }));
}

TEST_CASE("sources are listed as a sentence lists them") {
  const std::vector sources{SourceKind::Lookahead, SourceKind::Counter, SourceKind::Timer};
  CHECK(source_names(std::span(sources).first(1)) == "lookahead");
  CHECK(source_names(std::span(sources).first(2)) == "lookahead and counter");
  CHECK(source_names(sources) == "lookahead, counter and timer");
}

TEST_CASE("text is shortened by columns, never inside a character") {
  CHECK(shortened("abcd", 4) == "abcd");
  CHECK(shortened("abcde", 4) == "abc…");
  CHECK(shortened("関数関数", 6) == "関数…");
  CHECK(shortened("ab", 0).empty());
}

TEST_CASE("a share is rounded to 0% or 100% only if it is exactly that, and counts keep three digits") {
  CHECK(percent(0) == "0%");
  CHECK(percent(1e-9) == "<0.1%");
  CHECK(percent(0.1234) == "12.3%");
  CHECK(percent(0.99999) == ">99.9%");
  CHECK(percent(1) == "100%");
  CHECK(percent(std::nan("")) == "0%");
  CHECK(rounded(999) == "999");
  CHECK(rounded(9999) == "10.0k");
  CHECK(rounded(999'999) == "1.00M");
  CHECK(rounded(Frequency::max().value()) == "18.4E");
  CHECK(grouped(1'234'567) == "1,234,567");
}

TEST_CASE("a long name loses its innermost arguments first, and its return type last") {
  const std::string name = "void ns::sort<std::vector<int> >(std::vector<int>&, long) const";
  CHECK(brief_name(name) == name);
  CHECK(brief_name(name, 60) == "void ns::sort<std::vector<…> >(std::vector<…>&, long) const");
  CHECK(brief_name(name, 30) == "void ns::sort<…>(…) const");
  CHECK(brief_name(name, 1) == "ns::sort<…>(…) const");
  CHECK(brief_name("S<int>& operator<< <int>(S<int>&, int)", 1) == "operator<< <…>(…)");
  CHECK(brief_name("(anonymous namespace)::F<int>::operator()(int)", 1) ==
        "(anonymous namespace)::F<…>::operator()(…)");
  CHECK(brief_name("P<int>::operator->()", 1) == "P<…>::operator->()");
  CHECK(brief_name("<Vec<T> as Drop>::drop", 1) == "<Vec<…> as Drop>::drop");
  CHECK(brief_name("main.(*Server).serve", 1) == "main.(*Server).serve");
  CHECK(brief_name("a<b(c", 1) == "a<b(c");
  CHECK(rc::check([](const std::string& text) { RC_ASSERT(printable(brief_name(text, 1)) == brief_name(text, 1)); }));
}

TEST_CASE("an interval without width is left out") {
  CHECK(edge_evidence({.interval = Interval{0.9999, 1}, .origin = Origin::Measured}) == "measured");
  CHECK(edge_evidence({.interval = Interval{0.93, 1}, .origin = Origin::Measured}) == "measured 93.0–100%");
}

}  // namespace
}  // namespace cfgprof::test
