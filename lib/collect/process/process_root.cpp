#include "collect/process/process_root.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <vector>

#include "base/text_fields.h"

namespace cfgprof {

// openat2 would do this in one call, but it takes Linux 5.6, and systemd's RestrictSUIDSGID= refuses it.
FileDescriptor open_in_root(const std::string& root, std::string_view path) {
  constexpr int kMaxSteps = 256;
  std::vector<FileDescriptor> walked;
  walked.push_back(open_file(root, O_PATH | O_DIRECTORY).value_or(FileDescriptor()));
  std::string rest(path);
  for (int step = 0; step < kMaxSteps && walked.back().is_open(); ++step) {
    std::string_view after = rest;
    const std::string name(take_field(after, "/"));
    rest = std::string(after);
    if (name.empty()) return open_regular_file(path_of_descriptor(walked.back())).value_or(FileDescriptor());
    if (name == ".." && walked.size() > 1) walked.pop_back();
    if (name == ".." || name == ".") continue;

    FileDescriptor next(::openat(walked.back().get(), name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    std::array<char, PATH_MAX> target{};
    const ssize_t size = ::readlinkat(next.get(), "", target.data(), target.size());
    if (size <= 0) {
      walked.push_back(std::move(next));
      continue;
    }
    if (target.front() == '/') walked.resize(1);
    rest.insert(0, std::string(target.data(), size) + '/');
  }
  return {};
}

}  // namespace cfgprof
