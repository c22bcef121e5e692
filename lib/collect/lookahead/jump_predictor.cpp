#include "collect/lookahead/jump_predictor.h"

#include <algorithm>
#include <bit>

namespace cfgprof {
namespace {

constexpr std::uint64_t kPathBase = 0x9e3779b97f4a7c15;
constexpr std::uint8_t kMaxUsualConfidence = 7;
constexpr std::uint8_t kMaxContextConfidence = 3;
constexpr std::uint64_t kLineBytes = 64;
/// Of a longer run, only the end is looked at.
constexpr std::uint64_t kMaxRunBytes = 2048;

constexpr std::uint64_t scrambled(std::uint64_t first, std::uint64_t second) {
  const std::uint64_t sum = (first * 0xff51afd7ed558ccd) + second;
  return (sum ^ (sum >> 32)) * 0xc4ceb9fe1a85ec53;
}

constexpr std::uint16_t tag_of(std::uint64_t key) { return static_cast<std::uint16_t>(key >> 28) | 1U; }

constexpr std::uint64_t path_base_to_the(std::size_t exponent) {
  std::uint64_t power = 1;
  for (std::size_t i = 0; i < exponent; ++i) power *= kPathBase;
  return power;
}

void learn_outcome(auto& prediction, std::uint8_t outcome, std::uint8_t max_confidence) {
  if (prediction.outcome == outcome) {
    if (prediction.confidence < max_confidence) ++prediction.confidence;
  } else if (prediction.confidence > 0) {
    --prediction.confidence;
  } else {
    prediction.outcome = outcome;
  }
}

}  // namespace

JumpPredictor::Line& JumpPredictor::line_of(std::uint64_t address) {
  return lines_[scrambled(address / kLineBytes, program_) >> (64 - kLineBits)];
}

void JumpPredictor::start_run(std::size_t index) {
  static constexpr auto kPowers = [] {
    std::array<std::uint64_t, kHistories.size()> powers{};
    std::ranges::transform(kHistories, powers.begin(), path_base_to_the);
    return powers;
  }();
  for (usable_tables_ = 0; usable_tables_ < kHistories.size() && kHistories[usable_tables_] <= index;
       ++usable_tables_) {
    histories_[usable_tables_] = path_[index] - (path_[index - kHistories[usable_tables_]] * kPowers[usable_tables_]);
  }
}

/// As in a TAGE predictor, the longest history that has been right before decides, and a miss adds a longer one.
JumpPredictor::Outcome JumpPredictor::predict_in_context(std::uint64_t key, Outcome usual, Outcome outcome) {
  std::array<Prediction*, kHistories.size()> entries{};
  std::array<std::uint16_t, kHistories.size()> tags{};
  Outcome predicted = usual;
  std::size_t longer = 0;  // the first table after the last that knows the context
  for (std::size_t table = 0; table < usable_tables_; ++table) {
    const std::uint64_t context = scrambled(histories_[table], key);
    entries[table] = &contexts_[(table << kContextBits) + (context >> (64 - kContextBits))];
    tags[table] = tag_of(context);
    if (entries[table]->tag != tags[table]) continue;
    if (entries[table]->confidence > 0) predicted = entries[table]->outcome;
    learn_outcome(*entries[table], outcome, kMaxContextConfidence);
    longer = table + 1;
  }
  if (predicted == outcome) return predicted;
  for (std::size_t table = longer; table < usable_tables_; ++table) {
    if (entries[table]->confidence == 0) {
      *entries[table] = {tags[table], outcome};
      break;
    }
    --entries[table]->confidence;
  }
  return predicted;
}

JumpPredictor::Jump& JumpPredictor::run_jump(std::uint64_t address, Outcome outcome) {
  const std::uint64_t key = scrambled(address, program_);
  Jump& jump = jumps_[key >> (64 - kJumpBits)];
  // A CPU has seen the jump many times before, so meeting it is no miss.
  if (jump.usual.tag != tag_of(key)) return jump = {.usual = {tag_of(key), outcome}};
  jump.varies = jump.varies || outcome != jump.usual.outcome;
  if (jump.varies && predict_in_context(key, jump.usual.outcome, outcome) != outcome) {
    jump.unreported = static_cast<std::uint16_t>(std::min(jump.unreported + weight_of_miss_, UINT8_MAX * kWhole));
  }
  learn_outcome(jump.usual, outcome, kMaxUsualConfidence);
  return jump;
}

void JumpPredictor::pass(std::uint64_t start, std::uint64_t end) {
  if (end <= start) return;
  if (end - start > kMaxRunBytes) start = end - kMaxRunBytes;
  for (std::uint64_t number = start / kLineBytes; number <= (end - 1) / kLineBytes; ++number) {
    const Line& line = line_of(number * kLineBytes);
    if (line.key != (number ^ program_)) continue;
    for (std::uint64_t bits = line.jumps; bits != 0; bits &= bits - 1) {
      const std::uint64_t address = (number * kLineBytes) + std::countr_zero(bits);
      if (address >= start && address < end) run_jump(address, 0);
    }
  }
}

std::vector<std::uint8_t> JumpPredictor::mispredictions_in(std::uint64_t program, const TraceHeader& header,
                                                           std::span<const TraceBranch> branches) {
  // A CPU knows the history before the trace, and this does not. So misses at its start are not counted, and the rest
  // of the trace stands for them.
  const std::size_t warm_up = std::min((branches.size() + 1) / 2, kHistories.back());
  const auto weight =
      static_cast<unsigned>(kWhole * branches.size() / std::max<std::size_t>(branches.size() - warm_up, 1));
  program_ = program;
  path_.assign(1, 0);
  std::vector<std::uint8_t> misses;
  misses.reserve(branches.size());
  std::uint64_t start = header.first;
  for (const TraceBranch& branch : branches) {
    weight_of_miss_ = misses.size() < warm_up ? 0 : weight;
    start_run(misses.size());
    pass(start, branch.from);
    Line& line = line_of(branch.from);
    if (const std::uint64_t key = (branch.from / kLineBytes) ^ program_; line.key != key) line = {key};
    line.jumps |= std::uint64_t{1} << (branch.from % kLineBytes);

    const std::uint64_t hash = scrambled(branch.to, branch.from);
    Jump& jump = run_jump(branch.from, static_cast<Outcome>((hash >> 32) % UINT8_MAX) + 1);
    misses.push_back(static_cast<std::uint8_t>(jump.unreported / kWhole));
    jump.unreported %= kWhole;
    path_.push_back((path_.back() * kPathBase) + (hash ^ (hash >> 29)));
    start = branch.to;
  }
  return misses;
}

}  // namespace cfgprof
