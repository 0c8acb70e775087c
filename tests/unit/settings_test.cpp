#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <random>

#include "config/display.hpp"
#include "config/setting_table.hpp"
#include "os/resources.hpp"

namespace heddle::config {
namespace {

/// The settings on a machine with eight processors.
struct Derived {
  explicit Derived(std::vector<std::string> assignments, std::optional<int> quota = {}) {
    Machine machine{.quota = quota, .default_stack_size = 8 << 20};
    for (int processor = 0; processor < 8; ++processor) machine.mask.add(processor);
    settings = derive_settings(std::move(assignments), machine, complaints);
  }

  SettingInForce operator[](std::string_view name) const {
    const std::vector<SettingInForce> entries = settings_in_force(settings);
    return *std::ranges::find(entries, name, &SettingInForce::name);
  }

  std::vector<Complaint> complaints;
  Settings settings;
};

struct Case {
  const char* name;
  const char* typed;
  const char* meant;
};

TEST(Settings, MeanWhatTheyLookLike) {
  const Case cases[] = {
      {"OMP_NUM_THREADS", " 4\r", "4"},
      {"OMP_NUM_THREADS", "\"4\"", "4"},
      {"OMP_NUM_THREADS", "4 , 3,", "4,3"},
      {"OMP_NUM_THREADS", "010", "10"},
      {"OMP_NUM_THREADS", "", "8"},
      {"OMP_NUM_THREADS", " \r", "8"},
      {"OMP_DYNAMIC", "Yes", "TRUE"},
      {"OMP_CANCELLATION", ".TRUE.", "TRUE"},
      {"OMP_NESTED", "0", "FALSE"},
      {"OMP_MAX_ACTIVE_LEVELS", "2147483647", "255"},
      {"OMP_STACKSIZE", "16 m", "16M"},
      {"OMP_STACKSIZE", "20000", "20000K"},
      {"OMP_STACKSIZE", "1.5GB", "1536M"},
      {"KMP_STACKSIZE", "2000500b", "2000500B"},
      {"OMP_SCHEDULE", "Monotonic : Dynamic , 4", "MONOTONIC:DYNAMIC,4"},
      {"OMP_SCHEDULE", "nonmonotonic:guided", "GUIDED"},
      {"OMP_WAIT_POLICY", "passive\r\n", "PASSIVE"},
      {"OMP_DEFAULT_DEVICE", "initial", "-1"},
      {"KMP_BLOCKTIME", "0", "0ms"},
      {"KMP_BLOCKTIME", "50 US", "50us"},
      {"KMP_BLOCKTIME", "Infinite", "infinite"},
      {"GOMP_SPINCOUNT", "300k", "300000"},
      {"KMP_LIBRARY", "TurnAround", "turnaround"},
      {"OMP_AFFINITY_FORMAT", " %n: \r", " %n: "},
      {"OMP_ALLOCATOR", "omp_large_cap_mem_space: alignment=16, pinned=TRUE, sync_hint=private",
       "omp_large_cap_mem_space:alignment=16,pinned=true"},
      {"OMP_PLACES", "{0:2}:3:2", "{0:2},{2:2},{4:2}"},
      {"OMP_PLACES", "{ 0-2, 5 }, 7", "{0:3,5},{7}"},
      {"OMP_PLACES", "{6,7}:3:-2,!{4,5}", "{6:2},{2:2}"},
      {"OMP_PLACES", "{0:4,!1},4:2", "{0,2:2},{4},{5}"},
      {"GOMP_CPU_AFFINITY", "0 3,1-2 4-7:2", "0 3 1 2 4 6"},
  };
  for (const auto& [name, typed, meant] : cases) {
    const Derived derived({std::string(name) + "=" + typed});
    EXPECT_EQ(derived[name].value, meant) << name << "=" << typed;
    EXPECT_TRUE(derived.complaints.empty()) << name << "=" << typed;
  }
}

TEST(Settings, ABadValueChangesNothingAndGetsOneComplaint) {
  const Case cases[] = {
      {"OMP_NUM_THREADS", "abc", "using 8"},
      {"OMP_NUM_THREADS", "0", "using 8"},
      {"OMP_NUM_THREADS", "4,x", "using 8"},
      {"OMP_NUM_THREADS", "4 4", "using 8"},
      {"OMP_NUM_THREADS", "1000000", "using 8"},
      {"OMP_NUM_THREADS", "99999999999999999999999", "using 8"},
      {"OMP_STACKSIZE", "9999999T", "using 8M"},
      {"OMP_STACKSIZE", "-1", "using 8M"},
      {"OMP_STACKSIZE", "16 q", "using 8M"},
      {"OMP_DYNAMIC", "10", "using FALSE"},
      {"OMP_SCHEDULE", "dynamic,-1", "using STATIC"},
      {"OMP_TARGET_OFFLOAD", "disable", "using DEFAULT"},
      {"OMP_PROC_BIND", "spread,true", "using FALSE"},
      {"OMP_ALLOCATOR", "omp_default_mem_space:alignment=3", "using omp_default_mem_alloc"},
      {"OMP_PLACES", "{0}:2000000000", "ignoring it"},
      {"OMP_PLACES", "{0:8192}:8192", "ignoring it"},
      {"OMP_PLACES", "{0,1", "ignoring it"},
      {"OMP_PLACES", "{20},{21}", "threads are not bound"},
      {"KMP_AFFINITY", "explicit", "ignoring it"},
      {"KMP_HW_SUBSET", "1s,2s", "ignoring it"},
      {"HEDDLE_RANK", "4294967296", "ignoring it"},
  };
  const TaskControls unset = Derived({}).settings.initial_controls;
  for (const auto& [name, typed, outcome] : cases) {
    const Derived derived({std::string(name) + "=" + typed});
    ASSERT_EQ(derived.complaints.size(), 1U) << name << "=" << typed;
    EXPECT_EQ(derived.complaints[0].variable, name);
    EXPECT_TRUE(derived.complaints[0].message.ends_with(outcome)) << derived.complaints[0].message;
    EXPECT_EQ(derived.settings.initial_controls, unset) << name << "=" << typed;
  }
}

TEST(Settings, ActOnEachOtherAndSayWhereTheyCameFrom) {
  const Derived lists({"OMP_NUM_THREADS=4,2", "KMP_STACKSIZE=32m", "OMP_STACKSIZE=16m", "OMP_DYNAMIC=false"});
  EXPECT_EQ(lists["OMP_MAX_ACTIVE_LEVELS"].value, "255");
  EXPECT_EQ(lists["OMP_MAX_ACTIVE_LEVELS"].origin, "OMP_NUM_THREADS");
  EXPECT_EQ(lists["OMP_STACKSIZE"].value, "32M");
  EXPECT_EQ(lists["OMP_STACKSIZE"].origin, "KMP_STACKSIZE");
  EXPECT_EQ(lists["OMP_DYNAMIC"].origin, "OMP_DYNAMIC");
  EXPECT_EQ(lists["OMP_SCHEDULE"].origin, "default");

  EXPECT_EQ(Derived({"OMP_NUM_THREADS=4,2", "OMP_NESTED=false"})["OMP_MAX_ACTIVE_LEVELS"].value, "1");
  EXPECT_EQ(Derived({"OMP_PLACES={0},{1}"})["OMP_PROC_BIND"].value, "TRUE");
  EXPECT_EQ(Derived({"OMP_PLACES={0},{1}", "OMP_PROC_BIND=false"})["OMP_PROC_BIND"].value, "FALSE");
  EXPECT_EQ(Derived({"OMP_PROC_BIND=spread", "KMP_AFFINITY=disabled"})["OMP_PROC_BIND"].value, "FALSE");
  EXPECT_EQ(Derived({"OMP_NUM_TEAMS_ALL=3", "OMP_NUM_TEAMS_DEV=4"}).settings.num_teams, 3U);
  EXPECT_EQ(Derived({"OMP_NUM_TEAMS_ALL=3", "OMP_NUM_TEAMS=5"}).settings.num_teams, 5U);
}

TEST(Settings, TheDefaultTeamKeepsWithinTheQuota) {
  EXPECT_EQ(Derived({}, 3)["OMP_NUM_THREADS"].value, "3");
  EXPECT_EQ(Derived({}, 3).settings.processors, 8U);
  EXPECT_EQ(Derived({}, 30)["OMP_NUM_THREADS"].value, "8");
  EXPECT_EQ(Derived({"OMP_NUM_THREADS=6"}, 3)["OMP_NUM_THREADS"].value, "6");
}

TEST(Settings, APrivilegedProcessTakesNoPaths) {
  const std::vector<std::string> assignments{"OMP_TOOL_LIBRARIES=./tool.so", "OMP_NUM_THREADS=3"};
  std::vector<Complaint> complaints;
  const Settings privileged = derive_settings(assignments, {.privileged = true}, complaints);
  EXPECT_EQ(privileged.tool_libraries, "");
  EXPECT_EQ(privileged.initial_controls.num_threads, 3U);
  EXPECT_EQ(Derived(assignments).settings.tool_libraries, "./tool.so");
}

TEST(Settings, WhatIsShownReadsBackTheSame) {
  const char* tokens[] = {"0", "1", "3", "7", ",", ",", ":", "{", "}", "!", "-", " ", "m", "true", "guided", "close"};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  int accepted = 0;
  for (int round = 0; round < 20'000; ++round) {
    const Setting& row = setting_table()[random() % setting_table().size()];
    std::string text = std::string(row.name) + "=";
    for (unsigned count = 1 + random() % 5; count > 0; --count) text += tokens[random() % std::size(tokens)];
    // These need hwloc, which place_test.cpp covers.
    if (text.starts_with("OMP_PROC_BIND") || text.starts_with("KMP_HW_SUBSET")) continue;
    const Derived first({text});
    const std::string shown = row.show(first.settings);
    if (!first.complaints.empty() || shown == row.show(Derived({}).settings)) continue;
    ++accepted;
    EXPECT_EQ(row.show(Derived({std::string(row.name) + "=" + shown}).settings), shown) << text;
  }
  EXPECT_GT(accepted, 500);
}

TEST(Settings, AreAllInTheManual) {
  std::ifstream file(HEDDLE_DOCS_DIR "/settings.md");
  const std::string manual(std::istreambuf_iterator<char>(file), {});
  for (const Setting& row : setting_table()) {
    EXPECT_TRUE(manual.contains(std::string("`") + row.name + "`")) << row.name;
    EXPECT_TRUE(kInitialsOfSettings.contains(row.name[0])) << "never read: " << row.name;
  }
}

std::optional<int> quota_with(std::initializer_list<std::pair<const char*, const char*>> files) {
  const std::filesystem::path root = testing::TempDir() + "heddle-cgroup-" + std::to_string(getpid());
  for (const auto& [path, text] : files) {
    std::filesystem::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text << '\n';
  }
  const std::optional<int> quota = os::cgroup_processor_quota(root);
  std::filesystem::remove_all(root);
  return quota;
}

TEST(CgroupQuota, IsTheTightestOnThePathRoundedUp) {
  EXPECT_EQ(quota_with({}), std::nullopt);
  EXPECT_EQ(quota_with({{"proc/self/cgroup", "0::/"}, {"sys/fs/cgroup/cpu.max", "max 100000"}}), std::nullopt);
  EXPECT_EQ(quota_with({{"proc/self/cgroup", "0::/"}, {"sys/fs/cgroup/cpu.max", "10000 100000"}}), 1);
  EXPECT_EQ(quota_with({{"proc/self/cgroup", "0::/pod/a:b/step"},
                        {"sys/fs/cgroup/pod/cpu.max", "250000 100000"},
                        {"sys/fs/cgroup/pod/a:b/cpu.max", "800000 100000"},
                        {"sys/fs/cgroup/pod/a:b/step/cpu.max", "max 100000"}}),
            3);
  // Version 1, in a container that has only its own branch mounted.
  EXPECT_EQ(quota_with({{"proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/f00/job\n0::/"},
                        {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1"},
                        {"sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "100000"},
                        {"sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "50000"}}),
            2);
}

}  // namespace
}  // namespace heddle::config
