#include "config/place_list.hpp"

#include <algorithm>
#include <optional>

#include "base/text.hpp"

namespace heddle::config {
namespace {

using os::CpuSet;
using Kind = PlaceRequest::Kind;

CpuSet processors_of(const Topology& topology) {
  CpuSet processors;
  for (const HardwareThread& thread : topology) processors.add(thread.processor);
  return processors;
}

/// For when hwloc is missing: each processor is a core, and they share everything else.
Topology flat_topology(const CpuSet& processors) {
  Topology topology;
  for (const int id : processors.members())
    topology.push_back({.processor = id, .units = {0, 0, 0, 0, 0, id, id, id, id}});
  return topology;
}

/// The processors of each unit at a level, in order.
std::vector<CpuSet> units_at(const Topology& topology, Level level) {
  std::vector<int> ids;
  std::vector<CpuSet> units;
  for (const HardwareThread& thread : topology) {
    const auto index = static_cast<std::size_t>(std::ranges::find(ids, thread.unit(level)) - ids.begin());
    if (index == ids.size()) {
      ids.push_back(thread.unit(level));
      units.emplace_back();
    }
    units[index].add(thread.processor);
  }
  return units;
}

/// For each thread, how many units at `level` come before its own within its unit at `parent`.
std::vector<int> ranks(const Topology& topology, std::optional<Level> parent, Level level) {
  std::vector<int> result(topology.size());
  for (std::size_t index = 1; index < topology.size(); ++index) {
    const auto changes = [&](Level at) { return topology[index].unit(at) != topology[index - 1].unit(at); };
    result[index] = parent && changes(*parent) ? 0 : result[index - 1] + (changes(level) ? 1 : 0);
  }
  return result;
}

CpuSet chosen_by(const SubsetTerm& term, Topology topology, std::optional<Level> parent) {
  if (term.efficiency && !topology.empty()) {
    const int fastest = std::ranges::max(topology, {}, &HardwareThread::efficiency).efficiency;
    const int wanted = *term.efficiency == SubsetTerm::kFastestCores ? fastest : *term.efficiency;
    std::erase_if(topology, [&](const HardwareThread& thread) { return thread.efficiency != wanted; });
  }
  const std::vector<int> rank = ranks(topology, parent, term.level);
  CpuSet chosen;
  for (std::size_t index = 0; index < topology.size(); ++index) {
    if (rank[index] >= term.offset && rank[index] - term.offset < term.count) chosen.add(topology[index].processor);
  }
  return chosen;
}

CpuSet hardware_subset(const Topology& topology, const std::vector<SubsetTerm>& terms) {
  // Which level lies inside which depends on the machine: a socket may hold several NUMA domains, or the reverse.
  std::vector<std::pair<std::size_t, Level>> levels;
  levels.reserve(terms.size());
  for (const SubsetTerm& term : terms) levels.emplace_back(units_at(topology, term.level).size(), term.level);
  std::ranges::sort(levels);

  CpuSet kept = processors_of(topology);
  std::optional<Level> parent;
  for (const auto& [unit_count, level] : levels) {
    if (level == parent) continue;
    CpuSet chosen;
    for (const SubsetTerm& term : terms) {
      if (term.level == level) chosen |= chosen_by(term, topology, parent);
    }
    kept &= chosen;
    parent = level;
  }
  return kept;
}

/// A place for each hardware thread, sorted by socket, core and thread, with the last `permute` of those first.
std::vector<CpuSet> in_compact_order(const Topology& topology, int permute) {
  const std::vector<int> sockets = ranks(topology, std::nullopt, Level::kSocket);
  const std::vector<int> cores = ranks(topology, Level::kSocket, Level::kCore);
  const std::vector<int> threads = ranks(topology, Level::kCore, Level::kThread);
  std::vector<std::array<int, 4>> keys;
  for (std::size_t index = 0; index < topology.size(); ++index) {
    std::array key{threads[index], cores[index], sockets[index], topology[index].processor};
    std::reverse(key.begin() + permute, key.end() - 1);
    keys.push_back(key);
  }
  std::ranges::sort(keys);
  std::vector<CpuSet> places;
  for (const auto& key : keys) places.emplace_back().add(key.back());
  return places;
}

/// Makes each place as large as the units at `level` that it touches.
void widen(std::vector<CpuSet>& places, const Topology& topology, Level level) {
  for (const CpuSet& unit : units_at(topology, level)) {
    const std::vector<int> members = unit.members();
    for (CpuSet& place : places) {
      if (std::ranges::any_of(members, [&](int processor) { return place.contains(processor); })) place |= unit;
    }
  }
}

std::vector<CpuSet> requested_places(const PlaceRequest& request, const Topology& topology, const CpuSet& allowed) {
  std::vector<CpuSet> places;
  if (request.kind == Kind::kUnits) {
    const std::vector<CpuSet> units = units_at(topology, request.level);
    for (std::size_t index = 0; index < units.size() && std::ssize(places) < request.count; index += request.stride) {
      places.push_back(units[index]);
    }
    return places;
  }
  places = request.kind == Kind::kListed ? request.listed : in_compact_order(topology, request.permute);
  for (CpuSet& place : places) place &= allowed;
  std::erase(places, CpuSet{});
  if (request.level != Level::kThread) widen(places, topology, request.level);
  if (!places.empty()) std::ranges::rotate(places, places.begin() + request.offset % std::ssize(places));
  return places;
}

/// The threads that the request may use.
Topology allowed_topology(Settings& settings, const Result<Topology>& found, std::vector<Complaint>& complaints) {
  PlaceRequest& request = settings.place_request;
  const CpuSet& mask = settings.machine.mask;
  Topology topology = found ? *found : Topology{};
  const auto keep = [&](const CpuSet& kept) {
    std::erase_if(topology, [&](const HardwareThread& thread) {
      return !CpuSet::can_hold(thread.processor) || !kept.contains(thread.processor);
    });
  };
  if (request.respect_mask) keep(mask);
  if (topology.empty()) {
    const std::string why = found ? "hwloc knows none of the available processors" : found.error().message;
    complaints.push_back({request.variable, "needs the topology, but " + why + "; taking each processor for a core"});
    topology = flat_topology(mask);
  }
  if (request.subset.empty()) return topology;
  if (const CpuSet subset = hardware_subset(topology, request.subset); !subset.empty()) {
    keep(subset);
  } else {
    complaints.push_back({"KMP_HW_SUBSET", "leaves no processor; using all of " + processors_of(topology).to_string()});
    request.subset.clear();
  }
  return topology;
}

}  // namespace

void resolve_places(Settings& settings, FunctionRef<Result<Topology>()> read, std::vector<Complaint>& complaints) {
  PlaceRequest& request = settings.place_request;
  const bool bind = !settings.bind_by_level.empty() && settings.bind_by_level.front() != ProcBind::kFalse;
  if (bind && request.kind == Kind::kNone) request.kind = Kind::kUnits;

  const bool by_number =
      request.kind == Kind::kNone || (request.kind == Kind::kListed && request.level == Level::kThread);
  Topology topology;
  CpuSet allowed = settings.machine.mask;
  if (!by_number || !request.subset.empty() || !request.respect_mask) {
    topology = allowed_topology(settings, read(), complaints);
    allowed = processors_of(topology);
  }
  settings.processors = static_cast<std::uint32_t>(allowed.count());

  if (!bind && allowed != settings.machine.mask) {
    // Threads that float must still keep to the subset.
    settings.places = {allowed};
    settings.bind_by_level = {ProcBind::kTrue};
    return;
  }
  if (request.kind == Kind::kNone) return;

  settings.places = requested_places(request, topology, allowed);
  if (settings.places.empty()) settings.bind_by_level.clear();
  if (request.kind == Kind::kListed && settings.places.size() < request.listed.size() && bind) {
    const std::string outcome =
        settings.places.empty() ? "threads are not bound" : format("using the other %zu", settings.places.size());
    complaints.push_back(
        {request.variable, format("has %zu of its %zu places outside the available processors (%s); %s",
                                  request.listed.size() - settings.places.size(), request.listed.size(),
                                  allowed.to_string().c_str(), outcome.c_str())});
  }
}

}  // namespace heddle::config
