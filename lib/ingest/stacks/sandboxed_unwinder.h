#pragma once

#include "base/process/sandbox.h"
#include "ingest/stacks/unwind_client.h"

namespace cfgprof {

/// Unwinds the collector's stacks in a `Sandbox`. It is not the analyser's, which can be busy for seconds.
class SandboxedUnwinder final : public UnwindClient {
 public:
  /// Every program that records must pass this to `run_if_started_as_child`.
  static const ChildRole kChild;

  explicit SandboxedUnwinder(std::string program) : sandbox_(kChild, std::move(program)) {}

  [[nodiscard]] Nanoseconds cpu_time() const { return sandbox_.cpu_time(); }

 protected:
  Result<Bytes> call_server(ByteView request, int file, const std::function<void()>& while_waiting) override;
  void restart() override { sandbox_.stop(); }

 private:
  Sandbox sandbox_;
};

}  // namespace cfgprof
