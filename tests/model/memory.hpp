// The C++20 memory model, in terms of views. Each atomic keeps all the values that it has had, and each thread knows,
// for each atomic, the oldest of those that it may still read. Releases and acquires pass that knowledge on.
//
// It allows store buffering, reordered messages, and readers who disagree on the order of two writes. It leaves out
// only what needs an effect to come before its cause in the schedule: a load that sees a later store, and stores to
// one atomic, or sequentially consistent operations, that take effect in another order than they ran.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <vector>

namespace heddle::model {

inline constexpr int kMostThreads = 5;  ///< With the scenario's own.
inline constexpr int kMostCells = 32;

/// An atomic variable. It gets a number on first use.
struct Cell {
  std::uint64_t initial = 0;
  int number = -1;
};

/// For each thread, the last of its steps that is known to have happened.
using Clock = std::array<std::uint16_t, kMostThreads>;

/// When each thread last touched a plain variable.
struct AccessLog {
  Clock reads{};
  Clock writes{};
};

class Memory {
 public:
  /// An index into a cell's values.
  using Version = std::uint16_t;

  void reset();

  /// False if there are too many cells.
  bool enrol(Cell& cell);

  /// `to` learns all that `from` has done and seen, as when a thread starts or is joined.
  void synchronize(int from, int to);

  Version oldest_readable(int thread, const Cell& cell, std::memory_order order) const;
  Version newest(const Cell& cell) const { return static_cast<Version>(histories_[cell.number].size() - 1); }
  std::uint64_t value(const Cell& cell, Version version) const { return histories_[cell.number][version].value; }

  void read(int thread, const Cell& cell, Version version, std::memory_order order);
  /// A write that is part of a read-modify-write carries on the release sequence of the value that it replaces.
  void write(int thread, const Cell& cell, std::uint64_t value, std::memory_order order, bool modifies);
  void fence(int thread);

  /// These give a thread whose access races with this one, or -1.
  int read_plain(int thread, AccessLog& log);
  int write_plain(int thread, AccessLog& log);

 private:
  using View = std::array<Version, kMostCells>;

  struct Knowledge {
    View view{};
    Clock clock{};
    void learn(const Knowledge& other);
  };
  struct Message {
    std::uint64_t value;
    Knowledge released;
  };
  struct ThreadState {
    Knowledge now;
    Knowledge at_last_fence;  ///< What even a relaxed store releases.
    Knowledge at_next_fence;  ///< What relaxed loads have seen, and a fence will acquire.
  };

  int unordered_with(int thread, const Clock& accesses) const;

  std::array<std::vector<Message>, kMostCells> histories_;
  std::array<ThreadState, kMostThreads> threads_;
  int cells_ = 0;
  // The schedule is the single order of sequentially consistent operations. That order limits which values they may
  // read, but makes nothing happen before anything else, and such an access is not a fence.
  View seen_by_accesses_{};
  View seen_before_fences_{};
};

}  // namespace heddle::model
