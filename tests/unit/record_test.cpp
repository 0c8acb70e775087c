#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>
#include <random>

#include "os/written_pages.hpp"
#include "record/arena.hpp"
#include "record/difference.hpp"
#include "record/file/recording.hpp"
#include "record/file/writer.hpp"
#include "record/problem.hpp"
#include "record/wording.hpp"

namespace heddle::record {
namespace {

using Random = std::mt19937_64;

Random seeded(unsigned seed) { return Random(seed); }

Bytes random_bytes(Random& random, std::size_t size) {
  Bytes bytes(size);
  for (std::byte& byte : bytes) byte = static_cast<std::byte>(random());
  return bytes;
}

void flip(Random& random, Bytes& bytes, Range range) {
  for (std::size_t at = range.begin; at < std::min<std::size_t>(range.end, bytes.size()); ++at) {
    bytes[at] ^= static_cast<std::byte>(1 + random() % 255);
  }
}

std::uint64_t count_differing(const Bytes& left, const Bytes& right) {
  std::uint64_t count = 0;
  for (std::size_t at = 0; at < left.size(); ++at) count += left[at] != right[at] ? 1 : 0;
  return count;
}

/// In turn: nothing, the first byte, the last, all, a run across `edge`, and scattered runs.
void change(Random& random, Bytes& bytes, int round, std::size_t edge) {
  switch (round % 6) {
    case 0: return;
    case 1: return flip(random, bytes, {0, 1});
    case 2: return flip(random, bytes, Range::of(bytes.size() - 1, 1));
    case 3: return flip(random, bytes, {0, bytes.size()});
    case 4: return flip(random, bytes, {edge - random() % 20 % (edge + 1), edge + random() % 20});
    default:
      for (int run = 0; run < 50; ++run) flip(random, bytes, Range::of(random() % bytes.size(), 1 + random() % 12));
  }
}

TEST(Difference, ApplyingItGivesTheLaterMemory) {
  Random random = seeded(1);
  DifferenceEncoder encoder;
  for (int round = 0; round < 3000; ++round) {
    const Bytes before = random_bytes(random, 1 + random() % (round % 5 == 0 ? 10'000 : 100));
    Bytes after = before;
    change(random, after, round, before.size() / 2);
    std::vector<Range> runs;
    ASSERT_EQ(find_runs(before, after, 0, runs), count_differing(before, after)) << "round " << round;
    for (const Range run : runs) {
      ASSERT_TRUE(before[run.begin] != after[run.begin] && before[run.end - 1] != after[run.end - 1]);
    }
    Bytes rebuilt = before;
    apply_difference(encoder.encode(runs, after), rebuilt);
    ASSERT_TRUE(rebuilt == after) << "round " << round;
  }
}

// A file that was made to deceive has right checksums.
TEST(Difference, AnyBytesAreAppliedWithinAChunkOrRefused) {
  Random random = seeded(2);
  int refused = 0;
  for (int round = 0; round < 20'000; ++round) {
    const Bytes runs = random_bytes(random, 1 + random() % 6);
    const Bytes values(random() % 128);
    Bytes memory;
    try {
      apply_difference({runs, values}, memory);
    } catch (const Damage&) {
      ++refused;
    }
    ASSERT_LE(memory.size(), kChunkBytes);
  }
  EXPECT_GT(refused, 0);
}

TEST(Type, ImpossibleLayoutsAreRefused) {
  EXPECT_EQ(Type::parse("P", 24, "0 i1 1 .a\n8 f8 2 .b\n").fields[1].name, ".b");
  for (const char* layout : {"", "0 f8 4 \n", "0 f2 1 \n", "0 i3 1 \n", "0 x4 1 \n", "0 i4 0 \n", "4 i4 1 \n0 i4 1 \n",
                             "0 i8 2305843009213693953 \n", "0 i4 1 \nrest"}) {
    EXPECT_THROW(Type::parse("P", 24, layout), Damage) << layout;
  }
}

TEST(KernelName, IsReadFromAnyCompilersSymbol) {
  EXPECT_EQ(describe_kernel("__omp_offloading_fe00_55e079__ZN1CIdE4stepEv_l3"), "C<double>::step:3");
  EXPECT_EQ(describe_kernel("__omp_offloading_1_2_solve_l2_level_l41_1"), "solve_l2_level:41");
  EXPECT_EQ(describe_kernel("__omp_offloading_1_2__QMgridPrelax_l7"), "relax:7");
  EXPECT_EQ(describe_kernel("bare"), "bare");
}

TEST(Arena, BlocksNeverOverlapAndFreedAddressesComeBack) {
  Random random = seeded(3);
  Arena arena(0);
  RangeSet taken;
  std::vector<Range> blocks;
  const auto extend = [&](Range more) { return more.begin == arena.extent().end ? Status() : Error{"a gap"}; };
  for (int round = 0; round < 20'000; ++round) {
    if (blocks.size() > random() % 200) {
      std::swap(blocks[random() % blocks.size()], blocks.back());
      arena.release(blocks.back());
      taken.remove(blocks.back());
      blocks.pop_back();
      continue;
    }
    const std::uint64_t size = std::uint64_t{1 + random() % 5} << random() % 22;
    const Range block = require(arena.allocate(size, extend));
    ASSERT_TRUE(block.size() >= size && arena.extent().intersection(block) == block);
    ASSERT_EQ(block.begin % std::clamp<std::uint64_t>(size & -size, 64, 4096), 0U);
    taken.for_each_in(block, [](Range) { FAIL() << "two blocks overlap"; });
    taken.add(blocks.emplace_back(block));
  }
  for (const Range block : blocks) arena.release(block);
  const Range all = arena.extent();
  EXPECT_TRUE(require(arena.allocate(all.size(), extend)) == all);
  EXPECT_FALSE(arena.allocate(UINT64_MAX, extend));
}

TEST(WrittenPages, AreThoseWrittenSinceTheLastQuestion) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  constexpr std::size_t kPages = 2000;
  void* const memory = mmap(nullptr, kPages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const std::span bytes(static_cast<std::byte*>(memory), kPages * page);
  const os::WrittenPages written;
  if (!written.watch(bytes)) GTEST_SKIP() << "this system does not track written pages";
  const auto count = [&] {
    std::size_t total = 0;
    EXPECT_TRUE(written.collect(bytes, [&](std::span<std::byte> pages) { total += pages.size() / page; }));
    return total;
  };
  std::ranges::fill(bytes, std::byte{1});
  EXPECT_EQ(count(), kPages);
  EXPECT_EQ(count(), 0U);
  for (std::size_t index = 0; index < kPages; index += 2) bytes[index * page] = std::byte{2};
  EXPECT_EQ(count(), kPages / 2);
  munmap(memory, bytes.size());
}

/// Records one block, which starts just below the edge of a chunk.
class RecordingFile : public testing::Test {
 protected:
  static constexpr std::uint64_t kBelowEdge = 5000;
  static constexpr std::uint64_t kAddress = kArenas.begin + kChunkBytes - kBelowEdge;

  ~RecordingFile() override { std::filesystem::remove(path_); }

  void record(Bytes& memory, FunctionRef<void()> kernel) {
    writer_.begin_launch(++launches_);
    if (launches_ == 1) {
      const Id image = writer_.add_region({.kind = RegionKind::kImage, .code = writer_.add_code({memory})});
      writer_.add_region({.address = kAddress, .size = memory.size()});
      writer_.add_kernel({.image = image});
    }
    const auto show = [&](Mirror& mirror) { mirror.update(kAddress, memory); };
    writer_.store_input({.kernel = 1}, {}, show);
    kernel();
    writer_.store_result(0, show);
  }

  const std::string path_ = testing::TempDir() + "record-test-" + std::to_string(getpid()) + ".heddle";
  Writer writer_{path_, "test", ""};
  std::uint64_t launches_ = 0;
};

TEST_F(RecordingFile, GivesBackTheMemoryOfEveryStepInAnyOrder) {
  Random random = seeded(4);
  Bytes memory = random_bytes(random, 3 * kBelowEdge);
  std::vector<std::pair<Bytes, Bytes>> truth;
  for (int round = 0; round < 300; ++round) {
    // The host changes some memory too, and now and then brings back an old content.
    change(random, memory, round % 7 == 0 ? 5 : 0, kBelowEdge);
    if (round % 50 == 49) memory = truth[random() % truth.size()].first;
    const Bytes before = memory;
    // After a while the changes stay small, so that chains grow until they are cut.
    record(memory, [&] { change(random, memory, round < 100 ? round : 4, kBelowEdge); });
    truth.emplace_back(before, memory);
  }

  Recording recording(path_);
  std::vector<Launch> launches = recording.launches();
  ASSERT_EQ(launches.size(), truth.size());
  std::ranges::shuffle(launches, random);
  for (const Launch& launch : launches) {
    const auto& [before, after] = truth[launch.number - 1];
    recording.read(recording.before(launch), kAddress, memory);
    ASSERT_TRUE(memory == before) << "launch " << launch.number;
    recording.read(recording.after(launch), kAddress, memory);
    ASSERT_TRUE(memory == after) << "launch " << launch.number;
    ASSERT_EQ(launch.result.value_or(ResultRow{}).changed_bytes, count_differing(before, after));
  }
}

TEST_F(RecordingFile, GrowsByWhatChangedAndNotByWhatItHasSeen) {
  Random random = seeded(5);
  const Bytes first = random_bytes(random, 2 * kChunkBytes);
  Bytes memory = first;
  record(memory, [] {});
  const std::uint64_t start = std::filesystem::file_size(path_);
  constexpr std::uint64_t kChanged = 200'000;
  for (int round = 0; round < 10; ++round) {
    record(memory, [&] { flip(random, memory, Range::of(random() % kChunkBytes, kChanged)); });
  }
  record(memory, [&] { memory = first; });
  EXPECT_LT(std::filesystem::file_size(path_) - start, 11 * kChanged);
}

}  // namespace
}  // namespace heddle::record
