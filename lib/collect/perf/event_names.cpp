#include "collect/perf/event_names.h"

// libpfm4 brings its own copy of linux/perf_event.h, so no header that includes the kernel's may be used here.
#include <perfmon/pfmlib_perf_event.h>

#include "base/shared_library.h"

namespace cfgprof {

Result<EventCode> encode_event(const std::string& name) {
  static const SharedLibrary pfm("libpfm.so.4");
  RETURN_IF_ERROR(pfm.require("an event's name", "libpfm4", "libpfm"));
  const auto describe = LIBRARY_FUNCTION(pfm, pfm_strerror);
  static const int started = LIBRARY_FUNCTION(pfm, pfm_initialize)();
  if (started != PFM_SUCCESS) return fail("libpfm4: {}", describe(started));
  perf_event_attr attr{};
  pfm_perf_encode_arg_t request{.attr = &attr, .size = sizeof(pfm_perf_encode_arg_t)};
  const int status =
      LIBRARY_FUNCTION(pfm, pfm_get_os_event_encoding)(name.c_str(), PFM_PLM3, PFM_OS_PERF_EVENT, &request);
  if (status != PFM_SUCCESS) return fail("libpfm4: {}", describe(status));
  if (attr.exclude_user != 0 && attr.exclude_kernel == 0) return fail("only user mode is sampled");
  return EventCode{attr.type, attr.config, attr.config1};  // NOLINT(cppcoreguidelines-pro-type-union-access)
}

}  // namespace cfgprof
