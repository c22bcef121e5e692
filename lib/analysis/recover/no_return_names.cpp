#include "analysis/recover/no_return_names.h"

#include <algorithm>
#include <initializer_list>

namespace cfgprof {
namespace {

bool is_among(std::string_view name, std::string_view words) {
  if (name.empty()) return false;
  for (std::size_t at = 0; (at = words.find(name, at + 1)) != std::string_view::npos;) {
    if (words[at - 1] == ' ' && words.substr(at + name.size()).starts_with(' ')) return true;
  }
  return false;
}

// Each list begins and ends with a space.

constexpr std::string_view kReservedNames =
    " _Exit _exit _longjmp longjmp siglongjmp __longjmp_chk __assert __assert_fail __assert_perror_fail __chk_fail"
    " __fortify_fail __libc_fatal __libc_start_main __stack_chk_fail __stack_chk_fail_local __pthread_unwind_next"
    " _dl_signal_error _dl_signal_exception _dl_fatal_printf _Unwind_Resume __cxa_bad_cast __cxa_bad_typeid"
    " __cxa_call_terminate __cxa_call_unexpected __cxa_deleted_virtual __cxa_pure_virtual __cxa_rethrow __cxa_throw"
    " __cxa_throw_bad_array_new_length _ZSt9terminatev _ZSt10unexpectedv _ZSt21__glibcxx_assert_failPKciS0_S0_"
    " _ZSt17rethrow_exceptionNSt15__exception_ptr13exception_ptrE _ZNKSt16nested_exception14rethrow_nestedEv"
    " _ZSt17rethrow_exceptionSt13exception_ptr _ZNSt3__122__libcpp_verbose_abortEPKcz ";

constexpr std::string_view kOrdinaryNames = " abort exit quick_exit err errx verr verrx pthread_exit thrd_exit ";

constexpr std::string_view kGoNames =
    " runtime.gopanic runtime.throw runtime.fatal runtime.fatalthrow runtime.fatalpanic runtime.Goexit runtime.abort"
    " runtime.sigpanic runtime.block os.Exit log.Fatal log.Fatalf log.Fatalln log.Panic log.Panicf log.Panicln ";

/// std::__throw_length_error and similar functions, in libstdc++ and libc++.
bool is_standard_thrower(std::string_view symbol) {
  return std::ranges::any_of(std::initializer_list<std::string_view>{"_ZSt", "_ZNSt3__1"}, [&](std::string_view scope) {
    if (!symbol.starts_with(scope)) return false;
    const std::size_t name = symbol.find_first_not_of("0123456789", scope.size());
    return name != std::string_view::npos && symbol.substr(name).starts_with("__throw_");
  });
}

}  // namespace

bool import_never_returns(std::string_view symbol) {
  return is_among(symbol, kOrdinaryNames) || local_never_returns(symbol);
}

bool local_never_returns(std::string_view symbol) {
  return is_among(symbol, kReservedNames) || is_standard_thrower(symbol);
}

bool go_function_never_returns(std::string_view name) {
  if (name.ends_with(".abi0")) name.remove_suffix(5);
  if (name.starts_with("runtime.panic")) return !name.starts_with("runtime.panicCheck");
  return name.starts_with("runtime.goPanic") || is_among(name, kGoNames);
}

bool exits_with_first_argument(std::string_view symbol) { return symbol == "error" || symbol == "error_at_line"; }

}  // namespace cfgprof
