#include "storage/ship/shipper.h"

#include <poll.h>

#include <algorithm>
#include <random>

#include "base/clocks.h"
#include "base/log.h"
#include "storage/clickhouse/tables.h"
#include "storage/ship/shipment_sender.h"
#include "storage/ship/spool.h"

namespace cfgprof {
namespace {

using namespace std::chrono_literals;

constexpr Nanoseconds kFirstShipmentDelay = 30s;  // soon, so that a new host can be seen to work
constexpr Nanoseconds kMinRetryDelay = 2s;
constexpr Nanoseconds kMaxRetryDelay = 5min;
constexpr Nanoseconds kMaxTimeToStop = 3s;

/// Logs a repeated job's failure when its kind changes, and logs when the job succeeds again.
class FailureLog {
 public:
  FailureLog(std::string failing, std::string recovered)
      : failing_(std::move(failing)), recovered_(std::move(recovered)) {}

  template <typename T>
  void note(const Result<T>& outcome) {
    if (outcome) {
      if (std::exchange(last_kind_, std::nullopt)) log_note(recovered_);
      return;
    }
    const std::pair kind(outcome.error().system_code, outcome.error().protocol_code);
    if (std::exchange(last_kind_, kind) != kind) log_warning("{}: {}", failing_, outcome.error().message);
  }

 private:
  std::string failing_;
  std::string recovered_;
  std::optional<std::pair<int, std::error_code>> last_kind_;
};

/// Watches the descriptor that tells the shipper to stop, and the grace period that follows.
class StopRequest {
 public:
  explicit StopRequest(int descriptor) : descriptor_(descriptor) {}

  /// Sleeps until the request comes or the timeout ends. True if the request has come.
  bool wait(Nanoseconds timeout) {
    pollfd watched{.fd = descriptor_, .events = POLLIN};
    const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(std::max(timeout, 0ns)).count();
    if (!deadline_ && ::poll(&watched, 1, static_cast<int>(milliseconds)) > 0)
      deadline_ = monotonic_time() + kMaxTimeToStop;
    return deadline_.has_value();
  }
  bool time_is_up() { return wait(0s) && monotonic_time() > *deadline_; }

 private:
  int descriptor_;
  std::optional<Nanoseconds> deadline_;
};

/// The shipper's loop: packs flushes at each interval, and sends them with exponential back-off.
class Shipper {
 public:
  Shipper(Spool& spool, ClickHouseClient& client, const ShippingSettings& settings, StopRequest& stop)
      : spool_(spool), client_(client), settings_(settings), stop_(stop) {}

  void run() {
    Nanoseconds next_packing = monotonic_time() + jittered(std::min(settings_.interval, kFirstShipmentDelay));
    std::optional<Nanoseconds> next_sending = monotonic_time();
    while (!stop_.wait(std::min(next_packing, next_sending.value_or(next_packing)) - monotonic_time())) {
      if (monotonic_time() >= next_packing) {
        pack();
        next_packing = monotonic_time() + jittered(settings_.interval);
        if (!next_sending) next_sending = monotonic_time();
      }
      if (next_sending && monotonic_time() >= *next_sending) next_sending = send_until(next_packing);
    }
    pack();
    send_until(Nanoseconds::max());
  }

 private:
  /// Jitter spreads the load of hosts that start together, or that lose the server together.
  Nanoseconds jittered(Nanoseconds mean) {
    return Nanoseconds(std::uniform_int_distribution(mean.count() * 3 / 4, mean.count() * 5 / 4)(random_));
  }

  void pack() {
    const Result<std::uint64_t> lost =
        spool_.pack_flushes().and_then([&] { return spool_.drop_over_size(settings_.max_spool_bytes); });
    packing_.note(lost);
    if (lost.value_or(0) > 0 && !std::exchange(has_warned_of_loss_, true)) {
      log_warning("more than {} bytes wait for {}, so the oldest samples will not be shipped",
                  settings_.max_spool_bytes, client_.name());
    }
  }

  /// Sends until the time `pause`. Returns when to send again; absent if nothing is left.
  std::optional<Nanoseconds> send_until(Nanoseconds pause) {
    Result<bool> more = check_tables(client_).map([](int) { return true; });
    while (more == true) {
      more = spool_.send_oldest([&](const EncodedInsert& insert) { return sender_.send(insert); });
      if (!more) sender_.expect_repeats();
      if (monotonic_time() >= pause || stop_.time_is_up()) break;
    }
    sending_.note(more);
    if (!more) {
      spool_.forget_uploaded_functions();
      retry_delay_ = std::clamp(2 * retry_delay_, std::min(kMinRetryDelay, settings_.interval),
                                std::min(kMaxRetryDelay, 8 * settings_.interval));
      return monotonic_time() + jittered(retry_delay_);
    }
    retry_delay_ = 0s;
    has_warned_of_loss_ = false;
    // A failed upload must not delay samples, so it is retried only with the next shipment.
    Result<bool> more_functions = true;
    while (more_functions == true) more_functions = spool_.upload_pending_functions(client_, settings_.upload_code);
    naming_.note(more_functions);
    Result<bool> more_code = true;
    while (more_code == true) more_code = spool_.upload_pending_code(settings_.upload_code ? &client_ : nullptr);
    uploading_.note(more_code);
    return *more ? std::optional(monotonic_time()) : std::nullopt;
  }

  Spool& spool_;
  ClickHouseClient& client_;
  ShipmentSender sender_{client_};
  const ShippingSettings& settings_;
  StopRequest& stop_;
  std::mt19937_64 random_{std::random_device()()};
  Nanoseconds retry_delay_{};
  bool has_warned_of_loss_ = false;
  FailureLog packing_{"samples cannot be packed for shipping", "samples are packed for shipping again"};
  FailureLog sending_{"samples wait to be shipped", "samples are shipped again"};
  FailureLog naming_{"the names of kernel and JIT functions wait to be uploaded", "names are uploaded again"};
  FailureLog uploading_{"code waits to be uploaded", "code is uploaded again"};
};

}  // namespace

Result<> set_shipping(const std::string& database, bool on) {
  ASSIGN_OR_RETURN(Spool spool, Spool::open(database));
  RETURN_IF_ERROR(spool.switch_shipping(on));
  if (on) return {};
  ASSIGN_OR_RETURN(const std::uint64_t waiting, spool.waiting_samples());
  if (waiting > 0) {
    log_warning(
        "{} samples in {} wait to be shipped, but no ClickHouse URL is configured; they are kept until one is, or "
        "until retention deletes them",
        waiting, database);
  }
  return {};
}

Result<> run_shipper(const std::string& database, const ShippingSettings& settings, int stop) {
  StopRequest request(stop);
  ASSIGN_OR_RETURN(const auto client, ClickHouseClient::open(settings.server, [&] { return request.time_is_up(); }));
  ASSIGN_OR_RETURN(Spool spool, Spool::open(database));
  Shipper(spool, *client, settings, request).run();
  return {};
}

}  // namespace cfgprof
