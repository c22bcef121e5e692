#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace cfgprof {

/// A method of Rust or Go as its source calls it, without the brackets that its symbol has around the type.
struct MethodPath {
  std::string by_type;   // "app::Vm<T>::run", or "main.Server.Serve"
  std::string by_trait;  // "app::Step::run"; empty unless it implements a Rust trait
};

/// Reads `<Type>::f`, `<Type as Trait>::f`, `m::<impl Type>::f`, `m::<impl Trait for Type>::f` and `p.(*Type).f`.
std::optional<MethodPath> method_path_of(std::string_view name);

/// Removes what other tools show of a Rust name and cfgprof does not, the hash at its end and those of its crates, and
/// the `::` before type arguments. A name without these comes back unchanged.
std::string plain_rust_name(std::string_view name);

/// The 16 digits of the hash with which a name such as `app::run::h0123456789abcdef` ends; empty if it has none.
std::string_view rust_hash_of(std::string_view name);

}  // namespace cfgprof
