#pragma once

#include <map>
#include <memory>

#include "collect/stacks/unwinder.h"
#include "ingest/stacks/unwind_messages.h"

namespace cfgprof {

/// The half of unwinding that opens files. It hands them to an UnwindServer as stacks turn out to lead through them,
/// and trusts nothing that it is told.
class UnwindClient : public Unwinder {
 public:
  void prepare() final;
  std::vector<UnwoundStack> unwind(std::span<const UnwindJob> jobs, const UnwindHelp& help) final;

 protected:
  /// Sends the server a request, with a descriptor unless that is -1.
  virtual Result<Bytes> call_server(ByteView request, int file, const std::function<void()>& while_waiting) = 0;
  /// Called after a failure, so that the next call goes to a server with no files.
  virtual void restart() = 0;

 private:
  struct KnownFile {
    std::weak_ptr<const MappedFile> file;
    bool is_sent = false;
    bool is_open = true;
    int failures = 0;  // of the server, while it was reading this file
    bool has_warned = false;

    /// One failure can be bad luck, such as a kill for lack of memory.
    [[nodiscard]] bool is_unusable() const { return !is_open || failures >= 2; }
  };

  Result<Bytes> call(ByteView request, int file) { return call_server(request, file, help_.while_waiting); }
  /// Gives the server the jobs' stacks, one after the other, as far as they fit.
  Result<> share_stacks(std::span<const UnwindJob> jobs);
  /// Fills in the stacks of some of the `waiting` jobs, which it removes, and sends the files that the others need.
  Result<> run_round(std::span<const UnwindJob> jobs, std::vector<std::size_t>& waiting,
                     std::vector<UnwoundStack>& stacks);
  [[nodiscard]] Bytes request_for(std::span<const UnwindJob> jobs, std::span<const std::size_t> waiting) const;
  [[nodiscard]] UnwindFileId id_for_server(const Mapping& mapping) const;
  Result<> send_file(const Mapping& mapping, const SharedFile& file);
  Result<> close_unused_files();
  void recover_from(const Error& error);
  void warn_of_damage(UnwindFileId id, std::string_view cause);

  UnwindHelp help_;                       // empty outside `unwind`
  MappedArea shared_;                     // null until the server has started
  std::vector<FileRange> shared_stacks_;  // by job
  std::map<UnwindFileId, KnownFile> files_;
  std::map<std::weak_ptr<const MappedFile>, UnwindFileId, std::owner_less<>> ids_;
  std::map<std::weak_ptr<MappedCode>, UnwindFileId, std::owner_less<>> ids_of_code_;
  UnwindFileId next_id_ = kFileUnusable + 1;
  std::size_t code_limit_ = 0;  // the size of `ids_of_code_` at which it is next cleared of ended processes
  Nanoseconds paused_until_{};  // after failures, so that a server that hangs or cannot start holds up no sampling
  Nanoseconds forgiven_at_{};   // when files' failures stop counting
  bool has_warned_of_failure_ = false;
};

/// Unwinds in the calling process, which must be confined.
std::unique_ptr<Unwinder> make_local_unwinder();

}  // namespace cfgprof
