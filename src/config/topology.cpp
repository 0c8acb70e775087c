#include "config/topology.hpp"

#include "os/module.hpp"

namespace heddle::config {

Result<const TopologyModule*> topology_module() {
  const Result<void*> module = os::load_module("hwloc", "heddle_topology_module");
  if (!module) return module.error();
  return static_cast<const TopologyModule*>(*module);
}

Result<Topology> read_topology() {
  const Result<const TopologyModule*> module = topology_module();
  if (!module) return module.error();
  Topology topology;
  const auto add = [&](const HardwareThread& thread) { topology.push_back(thread); };
  bool is_examined = false;
  os::between_forks([&] { is_examined = (*module)->walk(add); });
  if (!is_examined) return Error{"hwloc cannot examine this machine"};
  return topology;
}

}  // namespace heddle::config
