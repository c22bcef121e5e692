#include "collect/perf/kernel.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>

#include "base/files/file.h"

namespace cfgprof {
namespace {

class LinuxEvent final : public PerfEvent {
 public:
  LinuxEvent(FileDescriptor file, std::uint64_t id, std::uint64_t read_format)
      : file_(std::move(file)), id_(id), read_format_(read_format) {}
  ~LinuxEvent() override {
    if (!mapped_.empty()) ::munmap(mapped_.data(), mapped_.size());
  }

  [[nodiscard]] int descriptor() const override { return file_.get(); }
  [[nodiscard]] std::uint64_t id() const override { return id_; }

  Result<RingMemory> map_ring(std::size_t pages) override {
    constexpr std::size_t kRingPageBytes = 4096;
    const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
    const std::size_t size = std::max(pages * kRingPageBytes, page) + page;
    void* memory = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0);
    if (memory == MAP_FAILED) return fail_errno("cannot map a buffer for samples");
    mapped_ = {static_cast<std::uint8_t*>(memory), size};
    return RingMemory{static_cast<perf_event_mmap_page*>(memory), mapped_.subspan(page)};
  }

  Result<> redirect_to(const PerfEvent& owner) override {
    return control(PERF_EVENT_IOC_SET_OUTPUT, owner.descriptor(), "redirect");
  }
  Result<> set_enabled(bool enabled) override {
    return enabled ? control(PERF_EVENT_IOC_ENABLE, 0, "start") : control(PERF_EVENT_IOC_DISABLE, 0, "stop");
  }
  Result<> set_period(std::uint64_t period) override {
    return control(PERF_EVENT_IOC_PERIOD, &period, "change the period of");
  }

  Result<EventCounts> read() override {
    std::array<std::uint64_t, 5> words{};
    if (::read(file_.get(), words.data(), sizeof words) < 0) return fail_errno("cannot read a perf event");
    std::size_t next = 0;
    EventCounts counts{.value = words[next++]};
    if ((read_format_ & PERF_FORMAT_TOTAL_TIME_ENABLED) != 0) counts.time_enabled = words[next++];
    if ((read_format_ & PERF_FORMAT_TOTAL_TIME_RUNNING) != 0) counts.time_running = words[next++];
    if ((read_format_ & PERF_FORMAT_ID) != 0) ++next;
    if ((read_format_ & PERF_FORMAT_LOST) != 0) counts.lost = words[next];
    return counts;
  }

 private:
  template <typename Argument>
  Result<> control(unsigned long request, Argument argument, std::string_view action) {
    if (::ioctl(file_.get(), request, argument) != 0) return fail_errno("cannot {} a perf event", action);
    return {};
  }

  FileDescriptor file_;
  std::uint64_t id_;
  std::uint64_t read_format_;
  std::span<std::uint8_t> mapped_;
};

class LinuxKernel final : public PerfKernel {
 public:
  Result<std::unique_ptr<PerfEvent>> open(const perf_event_attr& wanted, EventTarget target, int cpu) override {
    const int subject = target.kind == EventTarget::Kind::Machine ? -1 : target.handle;
    const unsigned long flags = target.kind == EventTarget::Kind::Cgroup ? PERF_FLAG_PID_CGROUP : 0;
    perf_event_attr attr = wanted;
    const int descriptor = open_without_refused_features(attr, [&](perf_event_attr& tried) {
      const long answer = ::syscall(SYS_perf_event_open, &tried, subject, cpu, -1, flags | PERF_FLAG_FD_CLOEXEC);
      return answer < 0 ? -errno : static_cast<int>(answer);
    });
    if (descriptor < 0) return fail_with_code(-descriptor, "perf_event_open");
    FileDescriptor file(descriptor);
    std::uint64_t id = 0;
    if (::ioctl(file.get(), PERF_EVENT_IOC_ID, &id) != 0) return fail_errno("cannot identify a perf event");
    return std::make_unique<LinuxEvent>(std::move(file), id, attr.read_format);
  }
};

int open_on_any_kernel(perf_event_attr& attr, const std::function<int(perf_event_attr&)>& open) {
  int answer = open(attr);
  if (answer == -EINVAL && (attr.read_format & PERF_FORMAT_LOST) != 0) {
    attr.read_format &= ~std::uint64_t{PERF_FORMAT_LOST};  // unknown before Linux 6.0
    answer = open(attr);
  }
  if (answer == -EINVAL && (attr.sample_type & PERF_SAMPLE_CGROUP) != 0) {
    attr.sample_type &= ~std::uint64_t{PERF_SAMPLE_CGROUP};  // it takes Linux 5.7 and CONFIG_CGROUP_PERF
    answer = open(attr);
  }
  return answer;
}

}  // namespace

PerfKernel& running_kernel() {
  static LinuxKernel kernel;
  return kernel;
}

int open_without_refused_features(perf_event_attr& attr, const std::function<int(perf_event_attr&)>& open) {
  const perf_event_attr wanted = attr;
  const int answer = open_on_any_kernel(attr, open);
  if (wanted.exclude_guest == 0 || (answer != -EINVAL && answer != -EOPNOTSUPP)) return answer;
  // exclude_guest is dropped last, only where nothing else helps: on a PMU that cannot tell guests from the host.
  attr = wanted;
  attr.exclude_guest = 0;
  return open_on_any_kernel(attr, open);
}

}  // namespace cfgprof
