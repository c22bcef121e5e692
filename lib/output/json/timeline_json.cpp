#include "output/json/documents.h"
#include "output/json/json_writer.h"

namespace cfgprof {
namespace {

void write_instruction(JsonWriter& json, const TimelineInstruction& instruction) {
  const Waits waits = instruction.average_waits();
  json.field("address", instruction.address);
  json.field("text", instruction.text);
  json.key("waits").object([&] {
    json.field("in_queue", waits.in_queue);
    json.field("while_ready", waits.while_ready);
    json.field("until_retired", waits.until_retired);
  });
  json.key("iterations").objects(instruction.iterations, [&](const Stages& stages) {
    json.field("dispatched", stages.dispatched);
    json.field("ready", stages.ready);
    json.field("issued", stages.issued);
    json.field("executed", stages.executed);
    json.field("retired", stages.retired);
  });
}

}  // namespace

std::string timeline_json(const Cfg& function, const Timeline& timeline) {
  return versioned_json([&](JsonWriter& json) {
    json.field("function", function.name);
    json.field("simulated_cpu", timeline.cpu.name);
    json.field("cpu_origin", timeline.cpu.origin);
    json.field("loop", timeline.is_loop);
    json.field("ipc", timeline.instructions_per_cycle);
    json.field("cycles_per_iteration", timeline.cycles_per_iteration);
    json.field("left_out", timeline.left_out);
    json.key("instructions").objects(timeline.instructions, [&](const TimelineInstruction& each) {
      write_instruction(json, each);
    });
  });
}

}  // namespace cfgprof
