#pragma once

#include <map>
#include <memory>

#include "collect/aggregate/batch_sink.h"
#include "collect/process/jit_process.h"
#include "ingest/jit/jit_rewriter.h"

namespace cfgprof {

/// Follows the perf maps and jitdumps of the processes that a collector samples, and names their code in its batches.
class LiveJits {
 public:
  /// For all files together, at 32 bytes each.
  static constexpr std::size_t kMaxIndexEntries = 150'000;

  LiveJits(JitParser parser, Architecture architecture) : parser_(std::move(parser)), architecture_(architecture) {}

  /// Looks for new maps and for processes that have ended. Call it before each new batch.
  void refresh();
  /// Whether the process has written all that it ever will about the code that it ran up to `time`.
  bool is_complete(const std::shared_ptr<const JitProcess>& process, Timestamp time);
  /// For that batch, to whose `files` it adds the modules of named code.
  JitRewriter rewriter_for(CollectedBatch& collected);

 private:
  struct Followed {
    JitFiles files;
    bool has_ended = false;
    std::uint64_t last_use = 0;
  };

  Followed& followed(const std::shared_ptr<const JitProcess>& process);
  static void look_again(const JitProcess& process, Followed& state);
  /// If there are too many entries, forgets replaced code, and then frees the indexes that were used longest ago.
  void make_room(const JitNames& growing);

  JitParser parser_;
  Architecture architecture_;
  std::map<std::weak_ptr<const JitProcess>, Followed, std::owner_less<>> processes_;
  std::uint64_t uses_ = 0;
};

}  // namespace cfgprof
