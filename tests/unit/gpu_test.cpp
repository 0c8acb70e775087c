#include <gtest/gtest.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <random>

#include "config/setting_table.hpp"
#include "device/gpu/disk_cache.hpp"
#include "device/gpu/launch_shape.hpp"

namespace heddle::device::gpu {
namespace {

TEST(LaunchShape, KeepsEveryLimitAndMeetsWhatTheProgramAsksFor) {
  std::mt19937_64 random(8);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  const auto zero_or_up_to = [&](std::uint64_t most) { return random() % 2 == 0 ? 0 : 1 + random() % most; };
  for (int round = 0; round < 20000; ++round) {
    const Launch launch{.teams = static_cast<std::uint32_t>(zero_or_up_to(100000)),
                        .thread_limit = static_cast<std::uint32_t>(zero_or_up_to(2000)),
                        .trip_count = zero_or_up_to(UINT64_MAX >> random() % 64)};
    const KernelEnvironment kernel{.mode = static_cast<ExecutionMode>(1 + random() % 3),
                                   .max_threads = static_cast<std::int32_t>(zero_or_up_to(1024)),
                                   .max_teams = -static_cast<std::int32_t>(random() % 2),
                                   .reduction_bytes = static_cast<std::int32_t>(zero_or_up_to(1 << 20))};
    const KernelLimits limits{.max_threads = static_cast<std::uint32_t>(32 * (1 + random() % 32)),
                              .resident_threads = static_cast<std::uint32_t>(zero_or_up_to(300000))};
    const Shape shape = choose_shape(launch, kernel, limits);

    const std::uint32_t most =
        std::min<std::uint32_t>(limits.max_threads, kernel.max_threads ? kernel.max_threads : 1024);
    ASSERT_GE(shape.threads, 1U);
    ASSERT_LE(shape.threads, most);
    ASSERT_TRUE(launch.thread_limit == 0 || shape.threads == std::min(launch.thread_limit, most));
    ASSERT_GE(shape.teams, 1U);
    ASSERT_LE(shape.teams, std::uint32_t{INT32_MAX});
    ASSERT_TRUE(launch.teams == 0 || shape.teams == launch.teams);
    ASSERT_TRUE(launch.teams != 0 || std::uint64_t{shape.teams} * kernel.reduction_bytes <= 64 << 20);
  }
}

TEST(LaunchShape, AddsAWarpForTheMainThreadOfLlvmsRuntime) {
  const KernelEnvironment kernel{.mode = ExecutionMode::kGeneric};
  EXPECT_EQ(choose_shape({.thread_limit = 5}, kernel, {.needs_main_warp = true}).threads, 37U);
  EXPECT_EQ(choose_shape({.thread_limit = 1024}, kernel, {.needs_main_warp = true}).threads, 1024U);
}

TEST(DiskCache, DropsTheEntryUnusedForLongestAndNothingElse) {
  namespace fs = std::filesystem;
  const fs::path folder = fs::path(testing::TempDir()) / ("heddle-cache-" + std::to_string(getpid()));
  const DiskCache cache(folder, 2500);
  const auto key = [](std::string_view part) { return DiskCache::make_key({&part, 1}); };
  const std::string content(1000, 'x');

  cache.store(key("used"), content);
  cache.store(key("unused"), content);
  fs::copy_file(folder / key("used"), folder / "notes.txt");
  for (const auto& [name, hours] : {std::pair{"used", 2}, {"unused", 1}}) {
    fs::last_write_time(folder / key(name), fs::file_time_type::clock::now() - std::chrono::hours(hours));
  }
  EXPECT_EQ(cache.find(key("used")), content);
  cache.store(key("new"), content);

  EXPECT_EQ(cache.find(key("used")), content);
  EXPECT_EQ(cache.find(key("new")), content);
  EXPECT_EQ(cache.find(key("unused")), std::nullopt);
  EXPECT_TRUE(fs::exists(folder / "notes.txt"));
  fs::remove_all(folder);
}

TEST(TraceSettings, ReadListsAsPeopleTypeThem) {
  const auto categories = [](std::vector<std::string> assignments, std::size_t expected_complaints) {
    config::Machine machine{.default_stack_size = 8 << 20};
    machine.mask.add(0);
    std::vector<config::Complaint> complaints;
    const config::Settings settings = config::derive_settings(std::move(assignments), machine, complaints);
    EXPECT_EQ(complaints.size(), expected_complaints);
    return static_cast<TraceCategory>(settings.gpu.trace_categories);
  };
  std::uint32_t bit = 0;
  for (const TraceCategory category : {TraceCategory::kCalls, TraceCategory::kParallel, TraceCategory::kLoops,
                                       TraceCategory::kSync, TraceCategory::kTasks, TraceCategory::kMemory}) {
    EXPECT_EQ(categories({std::string("HEDDLE_DEVICE_TRACE=") + config::kTraceCategoryNames[bit++]}, 0), category);
  }
  EXPECT_EQ(categories({"HEDDLE_DEVICE_TRACE=\" Calls , MEMORY,\""}, 0), TraceCategory{33});
  EXPECT_EQ(categories({"LIBOMPTARGET_DEVICE_RTL_DEBUG=10"}, 0), TraceCategory{33});
  EXPECT_EQ(categories({"HEDDLE_DEVICE_TRACE=calls,bogus"}, 1), TraceCategory{0});
}

}  // namespace
}  // namespace heddle::device::gpu
