// What each construct must compute, with no OpenMP.

#include <numeric>

#include "program.hpp"

namespace random_program {
namespace {

Value graph(Model& model, Instance instance) {
  std::array<Value, kGraphCells> cells{};
  Value total = 0;
  for (unsigned index = 0; index < instance.count(); ++index) {
    const GraphTask task = plan_task(instance, index);
    Value value = task.form == GraphTask::Form::kTarget ? index : model.run(instance.item(index));
    for (const unsigned cell : task.in) value = mix(value, cells[cell]);
    for (const unsigned cell : task.inout) cells[cell] = mix(cells[cell], value);
    for (const unsigned cell : task.mutex) cells[cell] += value;
    for (const unsigned cell : task.set) cells[cell] += value;
    if (task.form == GraphTask::Form::kAllMemory) value = std::accumulate(cells.begin(), cells.end(), value, mix);
    if (task.form != GraphTask::Form::kTarget) total += value;
  }
  return std::accumulate(cells.begin(), cells.end(), total, mix);
}

Value doacross(Model& model, Instance instance) {
  std::array<Value, kDoacrossColumns + 1> row{};
  for (unsigned index = 0; index < instance.count(); ++index) {
    row[0] = model.run(instance.item(index));
    for (unsigned column = 1; column <= kDoacrossColumns; ++column) row[column] = mix(row[column], row[column - 1]);
  }
  return row.back();
}

Value maps(const Model& model, Instance instance) {
  using enum MapStep::Action;
  MappedArray host{};
  MappedArray separate{};
  MappedArray& device = model.has_device_memory ? separate : host;
  unsigned references[kMapParts] = {};
  Value key = instance.key;
  Value seen = 0;
  for (const MapStep& step : plan_maps(instance)) {
    key = mix(key, 0);
    unsigned& count = references[step.first / kPartLength];
    const auto each = [&](auto change) {
      for (unsigned at = step.first; at < step.first + step.length; ++at) change(host[at], device[at]);
    };
    const auto copy_in = [&] { each([](Value& original, Value& copy) { copy = original; }); };
    const auto copy_out = [&] { each([](Value& original, Value& copy) { original = copy; }); };
    const auto enter = [&](bool always) {
      if (count++ == 0 || always) copy_in();
    };
    const auto leave = [&](bool always) {
      if (count == 1 || (count > 1 && always)) copy_out();
      count -= count > 0;
    };
    switch (step.action) {
      case kEnter:
      case kEnterAlways: enter(step.action == kEnterAlways); break;
      case kEnterAlloc: ++count; break;
      case kExit:
      case kExitAlways: leave(step.action == kExitAlways); break;
      case kRelease: count -= count > 0; break;
      case kDelete: count = 0; break;
      case kUpdateTo:
        if (count > 0) copy_in();
        break;
      case kUpdateFrom:
        if (count > 0) copy_out();
        break;
      case kHostWrites: each([&](Value& original, Value&) { original = mix(original, key); }); break;
      case kKernelTo:
        enter(false);
        each([&](Value&, Value& copy) { seen = mix(seen, copy); });
        --count;
        break;
      default:
        enter(step.action == kKernelAlways);
        each([&](Value&, Value& copy) { copy = step.action == kKernelFrom ? key : mix(copy, key); });
        leave(step.action == kKernelAlways);
    }
  }
  return std::accumulate(host.begin(), host.end(), seen, mix);
}

}  // namespace

Value Model::run(Instance instance) {
  Value value = 0;
  switch (instance.node->kind) {
    case Kind::kLocked: effects.guarded[instance.key % kLocks] += instance.key; [[fallthrough]];
    case Kind::kLeaf: effects.leaves += instance.key; return instance.key;
    case Kind::kMaps: return maps(*this, instance);
    case Kind::kGraph: return graph(*this, instance);
    case Kind::kDoacross: return doacross(*this, instance);
    case Kind::kCancelledLoop: return run(instance.item(instance.key % instance.count()));
    case Kind::kTargetLoop:
      for (unsigned index = 0; index < instance.count(); ++index) value += mix(instance.key, index);
      return value;
    case Kind::kOrdered:
    case Kind::kCancelledGroup:
      for (unsigned index = 0; index < instance.count(); ++index) value = mix(value, run(instance.item(index)));
      return value;
    default:
      for (unsigned index = 0; index < instance.count(); ++index) value += run(instance.item(index));
      return value;
  }
}

}  // namespace random_program
