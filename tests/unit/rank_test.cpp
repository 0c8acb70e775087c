#include "os/rank.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "os/output_path.hpp"

namespace heddle::os {
namespace {

/// Variables that are set for as long as this lives.
class Launched {
 public:
  Launched(std::initializer_list<std::pair<const char*, const char*>> variables) : variables_(variables) {
    for (const auto& [name, value] : variables_) setenv(name, value, 1);
  }
  Launched(const Launched&) = delete;
  Launched& operator=(const Launched&) = delete;
  ~Launched() {
    for (const auto& [name, value] : variables_) unsetenv(name);
  }

 private:
  std::vector<std::pair<const char*, const char*>> variables_;
};

std::optional<std::uint32_t> rank_with(const Launched&) { return rank(); }

TEST(Rank, ComesFromTheInnermostLauncher) {
  EXPECT_EQ(rank_with({}), std::nullopt);
  EXPECT_EQ(rank_with({{"OMPI_COMM_WORLD_RANK", "0"}, {"OMPI_COMM_WORLD_SIZE", "2"}}), 0U);
  EXPECT_EQ(rank_with({{"MV2_COMM_WORLD_RANK", "1"}, {"MV2_COMM_WORLD_SIZE", "2"}}), 1U);
  EXPECT_EQ(rank_with({{"FLUX_TASK_RANK", "2"}, {"FLUX_JOB_SIZE", "4"}}), 2U);
  EXPECT_EQ(rank_with({{"PALS_RANKID", "3"}}), 3U);
  EXPECT_EQ(rank_with({{"PMIX_RANK", "4"}}), 4U);

  const Launched step{{"SLURM_PROCID", "5"}, {"SLURM_STEP_NUM_TASKS", "8"}};
  EXPECT_EQ(rank(), 5U);
  EXPECT_EQ(rank_with({{"PMI_RANK", "60"}, {"PMI_SIZE", "64"}}), 60U);
  EXPECT_EQ(rank_with({{"HEDDLE_RANK", " 7\r\n"}}), 7U);
  EXPECT_EQ(rank_with({{"HEDDLE_RANK", "../7"}}), 5U);
}

TEST(Rank, IsAbsentInABatchScriptAndInAJobOfOne) {
  EXPECT_EQ(rank_with({{"SLURM_PROCID", "0"}, {"SLURM_NTASKS", "8"}}), std::nullopt);
  EXPECT_EQ(rank_with({{"SLURM_PROCID", "0"}, {"SLURM_STEP_NUM_TASKS", "1"}, {"PMIX_RANK", "0"}}), std::nullopt);
}

TEST(Rank, IsChosenByAList) {
  EXPECT_EQ(is_among_ranks("0"), true);
  EXPECT_EQ(is_among_ranks("1-"), false);
  const Launched job{{"HEDDLE_RANK", "12"}};
  for (const char* list : {"", "ALL", "12", "012", "0, 10 - 12", "-12", "12-", "3,12,", " 12\r\n"})
    EXPECT_EQ(is_among_ranks(list), true) << list;
  for (const char* list : {"0", "1,2", "0-11,13-"}) EXPECT_EQ(is_among_ranks(list), false) << list;
  for (const char* list : {"x", "1 2", "5-3", "1-2-3", "1,,2", ",", "99999999999999999999"})
    EXPECT_EQ(is_among_ranks(list), std::nullopt) << list;
}

TEST(OutputPath, HasTheRankInAJob) {
  const std::string process = std::to_string(getpid());
  EXPECT_EQ(output_path("a/run.json"), "a/run.json");
  EXPECT_EQ(output_path("%p%r/%r-%p"), "%p%r/0-" + process);
  const Launched job{{"HEDDLE_RANK", "3"}};
  EXPECT_EQ(output_path("a/run.json"), "a/run.rank3.json");
  EXPECT_EQ(output_path("a.b/run"), "a.b/run.rank3");
  EXPECT_EQ(output_path("%r/.run"), "%r/.run.rank3");
  EXPECT_EQ(output_path("run%r.%r"), "run3.3");
  EXPECT_EQ(output_path("run.%p.json"), "run." + process + ".rank3.json");
  EXPECT_EQ(spare_output_path("run.json", 1), "run.pid" + process + ".json");
  EXPECT_EQ(spare_output_path("run", 2), "run.pid" + process + "-2");
}

TEST(OutputPath, IsRecognisedForEachDescendant) {
  for (const char* pattern : {"a/run.json", "run", ".run", "run.%r", "%r0.x", "a.b.c"}) {
    for (const char* number : {"0", "1", "120"}) {
      const std::string path = (Launched{{"HEDDLE_RANK", number}}, output_path(pattern));
      for (const std::string& each : {path, spare_output_path(path, 1), spare_output_path(path, 12)}) {
        EXPECT_TRUE(is_output_of(pattern, each)) << pattern << " " << each;
        EXPECT_TRUE((Launched{{"HEDDLE_RANK", number}}, is_output_of(pattern, each))) << pattern << " " << each;
        EXPECT_FALSE((Launched{{"HEDDLE_RANK", "12"}}, is_output_of(pattern, each))) << pattern << " " << each;
      }
    }
  }
  for (const char* other : {"run.rank.x", "run.rank01.x", "run.ranks.x", "run.pid.x", "run.pid1.y", "run1.x", "run"})
    EXPECT_FALSE(is_output_of("run.x", other)) << other;
  EXPECT_FALSE(is_output_of("run.%p", "run.%p"));
}

}  // namespace
}  // namespace heddle::os
