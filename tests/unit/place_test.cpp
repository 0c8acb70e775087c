#include <dlfcn.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "config/place_list.hpp"
#include "config/places.hpp"

namespace heddle::config {
namespace {

// Numbered as Linux does it: the second threads of all cores come after the first ones.
constexpr const char* kTwoSockets = "pack:2 l3:2 [numa] core:2 pu:2(indexes=core:l3:pack)";

Topology synthetic(const char* description) {
  void* library = dlopen(HEDDLE_HWLOC_MODULE, RTLD_NOW);
  const auto* module = static_cast<const TopologyModule*>(dlsym(library, "heddle_topology_module"));
  Topology topology;
  setenv("HWLOC_SYNTHETIC", description, 1);
  EXPECT_TRUE(module->walk([&](const HardwareThread& thread) { topology.push_back(thread); }));
  unsetenv("HWLOC_SYNTHETIC");
  return topology;
}

/// The places, separated by spaces, and then any complaint.
std::string places(const Topology& topology, const std::map<std::string, std::string>& variables, int first = 0) {
  Settings settings;
  for (int processor = first; processor < std::ssize(topology); ++processor) settings.machine.mask.add(processor);
  for (const Setting& row : setting_table()) {
    if (variables.contains(row.name) && !row.read(variables.at(row.name), settings)) return "refused";
  }
  std::vector<Complaint> complaints;
  resolve_places(settings, [&] { return Result<Topology>(topology); }, complaints);
  std::string text;
  for (const os::CpuSet& place : settings.places) text += (text.empty() ? "" : " ") + place.to_string();
  for (const Complaint& complaint : complaints) text += complaint.variable + " " + complaint.message;
  return text;
}

class PlaceList : public testing::Test {
  void SetUp() override {
    if (std::string_view(HEDDLE_HWLOC_MODULE).empty()) GTEST_SKIP() << "built without hwloc";
  }
};

TEST_F(PlaceList, AbstractNamesFollowTheMachine) {
  const Topology machine = synthetic(kTwoSockets);
  EXPECT_EQ(places(machine, {{"OMP_PLACES", "threads(4)"}}), "0 8 1 9");
  EXPECT_EQ(places(machine, {{"OMP_PLACES", " Cores ( 3 : 2 )"}}), "0,8 2,10 4,12");
  EXPECT_EQ(places(machine, {{"OMP_PLACES", "ll_caches"}}), "0-1,8-9 2-3,10-11 4-5,12-13 6-7,14-15");
  EXPECT_EQ(places(machine, {{"OMP_PLACES", "numa_domains(2)"}}), "0-1,8-9 2-3,10-11");
  EXPECT_EQ(places(machine, {{"OMP_PLACES", "sockets"}}), "0-3,8-11 4-7,12-15");
  EXPECT_EQ(places(machine, {{"OMP_PROC_BIND", "close"}}), "0,8 1,9 2,10 3,11 4,12 5,13 6,14 7,15");
  EXPECT_EQ(places(machine, {{"OMP_PLACES", "sockets"}}, 12), "12-15");
  EXPECT_EQ(places(synthetic("pack:2 core:128 pu:2"), {{"OMP_PLACES", "cores(2:255)"}}), "0-1 510-511");
}

TEST_F(PlaceList, KmpAffinityOrdersTheThreads) {
  const Topology machine = synthetic("pack:2 core:2 pu:2");
  const auto order = [&](const char* value) { return places(machine, {{"KMP_AFFINITY", value}}); };
  EXPECT_EQ(order("granularity=fine,compact"), "0 1 2 3 4 5 6 7");
  EXPECT_EQ(order("granularity=fine,compact,1,0"), "0 2 4 6 1 3 5 7");
  EXPECT_EQ(order("granularity=fine,compact,0,3"), "3 4 5 6 7 0 1 2");
  EXPECT_EQ(order("scatter, granularity=thread"), "0 4 2 6 1 5 3 7");
  EXPECT_EQ(order("compact"), "0-1 0-1 2-3 2-3 4-5 4-5 6-7 6-7");
  EXPECT_EQ(order("granularity=fine,proclist=[3,0-1,{4,6}],explicit"), "3 0 1 4,6");
  EXPECT_EQ(order("proclist=[3],explicit"), "2-3");
  EXPECT_EQ(order("none"), "");
  EXPECT_EQ(places(machine, {{"KMP_AFFINITY", "norespect"}, {"OMP_PLACES", "sockets"}}, 6), "0-3 4-7");
}

TEST_F(PlaceList, HardwareSubsetNarrowsTheMachine) {
  Topology machine = synthetic(kTwoSockets);
  const auto subset = [&](const char* value) { return places(machine, {{"KMP_HW_SUBSET", value}}); };
  EXPECT_EQ(subset("1T"), "0-7");
  EXPECT_EQ(subset("1t, 2c@1, 1s@1"), "5-6");
  EXPECT_EQ(subset("1n,1c"), "0,4,8,12");
  EXPECT_EQ(subset(":3t@1"), "1,8-9");
  EXPECT_EQ(subset("1s@5"), "KMP_HW_SUBSET leaves no processor; using all of 0-15");
  EXPECT_EQ(places(machine, {{"KMP_HW_SUBSET", "1s,2c"}, {"OMP_PLACES", "cores"}}), "0,8 1,9");

  for (HardwareThread& thread : machine) thread.efficiency = thread.processor % 8 < 2 ? 1 : 0;
  EXPECT_EQ(subset("*c:intel_core,1t"), "0-1");
  EXPECT_EQ(subset("1s,1c:eff1&1c:eff0@1,1t"), "0,3");
}

/// Each member's place, and its partition if that differs from the primary's.
std::string team(Placement primary, ProcBind policy, std::uint32_t size) {
  std::string text;
  for (std::uint32_t index = 0; index < size; ++index) {
    const Placement member = place_thread(primary, policy, size, index);
    text += (index == 0 ? "" : " ") + std::to_string(member.place);
    if (member.partition_count == primary.partition_count) continue;
    text += "(" + std::to_string(member.partition_first) + "+" + std::to_string(member.partition_count) + ")";
  }
  return text;
}

TEST(PlaceThread, FollowsTheSpecification) {
  EXPECT_EQ(team({2, 0, 8}, ProcBind::kPrimary, 3), "2 2 2");
  EXPECT_EQ(team({6, 4, 4}, ProcBind::kClose, 3), "6 7 4");
  EXPECT_EQ(team({1, 0, 3}, ProcBind::kClose, 7), "1 1 1 2 2 0 0");
  EXPECT_EQ(team({0, 0, 3}, ProcBind::kTrue, 5), "0 1 2 0 1");
  EXPECT_EQ(team({4, 0, 8}, ProcBind::kSpread, 3), "4(3+3) 6(6+2) 0(0+3)");
  EXPECT_EQ(team({5, 4, 2}, ProcBind::kSpread, 3), "5(5+1) 5(5+1) 4(4+1)");
  EXPECT_EQ(team({-1, 0, 8}, ProcBind::kSpread, 2), "-1 -1");
}

TEST(PlaceThread, SpreadCoversThePartitionEvenly) {
  for (std::uint16_t count = 1; count <= 20; ++count) {
    for (std::uint32_t size = 1; size <= 45; ++size) {
      const Placement primary{static_cast<std::int16_t>(3 + size % count), 3, count};
      EXPECT_EQ(place_thread(primary, ProcBind::kSpread, size, 0).place, primary.place);
      std::vector<std::uint32_t> owners(count);
      for (std::uint32_t index = 0; index < size; ++index) {
        const auto [place, first, length] = place_thread(primary, ProcBind::kSpread, size, index);
        EXPECT_TRUE(place >= first && place < first + length);
        for (int offset = 0; offset < length; ++offset) ++owners.at(first - 3 + offset);
      }
      EXPECT_EQ(std::ranges::min(owners), std::max(size / count, 1U));
      EXPECT_EQ(std::ranges::max(owners), (size + count - 1) / count);
    }
  }
}

}  // namespace
}  // namespace heddle::config
