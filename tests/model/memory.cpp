#include "model/memory.hpp"

#include <algorithm>

namespace heddle::model {
namespace {

template <typename Array>
void raise_to(Array& target, const Array& other) {
  for (std::size_t index = 0; index < target.size(); ++index) target[index] = std::max(target[index], other[index]);
}

bool acquires(std::memory_order order) {
  return order != std::memory_order_relaxed && order != std::memory_order_release;
}

bool releases(std::memory_order order) {
  return order != std::memory_order_relaxed && order != std::memory_order_acquire;
}

}  // namespace

void Memory::Knowledge::learn(const Knowledge& other) {
  raise_to(view, other.view);
  raise_to(clock, other.clock);
}

void Memory::reset() {
  threads_ = {};
  cells_ = 0;
  seen_by_accesses_ = {};
  seen_before_fences_ = {};
}

bool Memory::enrol(Cell& cell) {
  if (cell.number >= 0) return true;
  if (cells_ == kMostCells) return false;
  cell.number = cells_++;
  histories_[cell.number].assign(1, {cell.initial, {}});
  return true;
}

void Memory::synchronize(int from, int to) { threads_[to].now.learn(threads_[from].now); }

Memory::Version Memory::oldest_readable(int thread, const Cell& cell, std::memory_order order) const {
  const Version own = threads_[thread].now.view[cell.number];
  if (order != std::memory_order_seq_cst) return own;
  return std::max({own, seen_by_accesses_[cell.number], seen_before_fences_[cell.number]});
}

void Memory::read(int thread, const Cell& cell, Version version, std::memory_order order) {
  ThreadState& state = threads_[thread];
  state.now.view[cell.number] = version;
  (acquires(order) ? state.now : state.at_next_fence).learn(histories_[cell.number][version].released);
  if (order == std::memory_order_seq_cst) seen_by_accesses_[cell.number] = version;
}

void Memory::write(int thread, const Cell& cell, std::uint64_t value, std::memory_order order, bool modifies) {
  ThreadState& state = threads_[thread];
  std::vector<Message>& history = histories_[cell.number];
  state.now.view[cell.number] = static_cast<Version>(history.size());
  Message message{value, releases(order) ? state.now : state.at_last_fence};
  if (modifies) message.released.learn(history.back().released);
  history.push_back(message);
  if (order == std::memory_order_seq_cst) seen_by_accesses_[cell.number] = newest(cell);
}

void Memory::fence(int thread) {
  ThreadState& state = threads_[thread];
  state.now.learn(state.at_next_fence);
  raise_to(state.now.view, seen_by_accesses_);
  raise_to(state.now.view, seen_before_fences_);
  seen_before_fences_ = state.now.view;
  state.at_last_fence = state.now;
}

int Memory::unordered_with(int thread, const Clock& accesses) const {
  for (int other = 0; other < kMostThreads; ++other) {
    if (accesses[other] > threads_[thread].now.clock[other]) return other;
  }
  return -1;
}

int Memory::read_plain(int thread, AccessLog& log) {
  log.reads[thread] = ++threads_[thread].now.clock[thread];
  return unordered_with(thread, log.writes);
}

int Memory::write_plain(int thread, AccessLog& log) {
  log.writes[thread] = ++threads_[thread].now.clock[thread];
  return std::max(unordered_with(thread, log.writes), unordered_with(thread, log.reads));
}

}  // namespace heddle::model
