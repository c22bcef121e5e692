#pragma once

// Debian 12 has Catch2 2, and Debian 13 has Catch2 3. The tests use the names of the first.

#if __has_include(<catch2/catch_all.hpp>)

#include <catch2/catch_all.hpp>  // IWYU pragma: export

using Catch::Approx;

namespace Catch {

using Matchers::EndsWith;
using Matchers::Matches;
using Matchers::StartsWith;
using Matchers::VectorContains;

inline auto Contains(const std::string& part) { return Matchers::ContainsSubstring(part); }

}  // namespace Catch

#else

#include <catch2/catch.hpp>  // IWYU pragma: export

#endif
