#include "model/checker.hpp"

// The plain context switch, as a failed execution's threads are dropped and must not be unwound.
#include <boost/context/detail/fcontext.hpp>

#include <algorithm>
#include <cinttypes>
#include <memory>
#include <utility>
#include <vector>

#include "base/text.hpp"

namespace heddle::model {
namespace {

namespace context = boost::context::detail;

constexpr std::size_t kStackBytes = std::size_t{256} * 1024;
constexpr std::size_t kMostSteps = 5000;
constexpr std::size_t kStepsShown = 100;
constexpr int kScenario = 0;           // The thread that runs the scenario itself.
constexpr int kDriver = kMostThreads;  // The caller of `explore`.

/// A depth-first walk over all sequences of choices.
class Choices {
 public:
  /// A number below `options`: the same as last time, until the execution reaches its new branch.
  int choose(int options) {
    if (options == 1) return 0;
    if (depth_ == path_.size()) path_.push_back({0, options});
    return path_[depth_++].taken;
  }

  /// Prepares the next execution. False if there is none.
  bool advance() {
    depth_ = 0;
    while (!path_.empty() && ++path_.back().taken == path_.back().options) path_.pop_back();
    return !path_.empty();
  }

 private:
  struct Choice {
    int taken;
    int options;
  };
  std::vector<Choice> path_;
  std::size_t depth_ = 0;
};

struct Step {
  int thread;
  const char* action;
  std::uint64_t value;
  Site site;
};

struct Fiber {
  enum class State : std::uint8_t { kEnded, kReady, kAsleep, kSettling, kJoining };
  State state = State::kEnded;
  bool yielding = false;
  const Cell* asleep_on = nullptr;
  context::fcontext_t context = nullptr;
};

/// A few threads' numbers.
struct Threads {
  std::array<int, kMostThreads> numbers;
  int count = 0;
};

class Explorer {
 public:
  Explorer(FunctionRef<void()> scenario, Bounds bounds, const std::optional<Site>& weakened)
      : scenario_(scenario), bounds_(bounds), weakened_(weakened) {}

  Verdict explore() {
    do {
      memory_.reset();
      steps_.clear();
      fibers_ = {};
      left_ = bounds_;
      ticks_ = 0;
      start(kScenario);
      switch_to(kScenario);
      ++verdict_.executions;
    } while (verdict_.failure.empty() && choices_.advance());
    return verdict_;
  }

  void run_threads(int count, FunctionRef<void(int)> body) {
    if (count >= kMostThreads) fail("too many threads");
    body_ = &body;
    for (int thread = 1; thread <= count; ++thread) {
      memory_.synchronize(kScenario, thread);
      start(thread);
    }
    block(Fiber::State::kJoining);
    for (int thread = 1; thread <= count; ++thread) memory_.synchronize(thread, kScenario);
  }

  /// Gives the processor away until some other thread makes this one ready. Who gets it is a free choice.
  void block(Fiber::State state) {
    fibers_[current_].state = state;
    Threads next = threads_in(Fiber::State::kReady);
    if (next.count == 0) next = threads_in(Fiber::State::kSettling);
    if (next.count == 0) {
      const Threads asleep = threads_in(Fiber::State::kAsleep);
      if (asleep.count != 0) fail(format("lost wake-up: thread %d sleeps for ever", asleep.numbers[0]));
      next = {{kScenario}, 1};
    }
    const int thread = next.numbers[choices_.choose(next.count)];
    fibers_[thread].state = Fiber::State::kReady;
    switch_to(thread);
  }

  std::uint64_t load(Cell& cell, std::memory_order order, Site site) {
    begin_step(&cell);
    order = effective(order, site);
    const Memory::Version newest = memory_.newest(cell);
    const int age = surprise(newest - memory_.oldest_readable(current_, cell, order));
    return read(cell, static_cast<Memory::Version>(newest - age), order, site);
  }

  void store(Cell& cell, std::uint64_t value, std::memory_order order, Site site) {
    begin_step(&cell);
    write(cell, value, effective(order, site), /*modifies=*/false, site);
  }

  std::uint64_t modify(Cell& cell, FunctionRef<std::uint64_t(std::uint64_t)> change, std::memory_order order,
                       Site site) {
    begin_step(&cell);
    order = effective(order, site);
    const std::uint64_t old = read(cell, memory_.newest(cell), order, site);
    write(cell, change(old), order, /*modifies=*/true, site);
    return old;
  }

  std::uint64_t compare_exchange(Cell& cell, std::uint64_t expected, std::uint64_t desired, std::memory_order success,
                                 std::memory_order failure, Site site) {
    begin_step(&cell);
    success = effective(success, site);
    failure = effective(failure, site);
    // One that fails is a mere load, and may fail on an old value.
    Memory::Version version = memory_.newest(cell);
    const auto older =
        static_cast<Memory::Version>(version - surprise(version - memory_.oldest_readable(current_, cell, failure)));
    if (memory_.value(cell, older) != expected) version = older;
    if (memory_.value(cell, version) != expected) return read(cell, version, failure, site);
    read(cell, version, success, site);
    write(cell, desired, success, /*modifies=*/true, site);
    return expected;
  }

  void fence(Site site) {
    begin_step(nullptr);
    if (effective(std::memory_order_seq_cst, site) != std::memory_order_seq_cst) return;
    memory_.fence(current_);
    steps_.push_back({current_, "fences", 0, site});
  }

  // The kernel compares with the newest value. Neither this nor `wake` is trusted to order anything.
  void sleep_while(Cell& cell, std::uint64_t expected, Site site) {
    begin_step(&cell);
    if (memory_.value(cell, memory_.newest(cell)) != expected || surprise(1) == 1) return;
    steps_.push_back({current_, "sleeps on", expected, site});
    fibers_[current_].asleep_on = &cell;
    block(Fiber::State::kAsleep);
  }

  void wake(const Cell& cell, int count, Site site) {
    begin_step(nullptr);
    for (; count > 0; --count) {
      const Threads asleep = threads_in(Fiber::State::kAsleep, &cell);
      if (asleep.count == 0) return;
      const int thread = asleep.numbers[count >= asleep.count ? 0 : choices_.choose(asleep.count)];
      fibers_[thread].state = Fiber::State::kReady;
      steps_.push_back({current_, "wakes thread", static_cast<std::uint64_t>(thread), site});
    }
  }

  void yield() { fibers_[current_].yielding = true; }
  std::uint64_t tick() { return ++ticks_; }

  void note_access(AccessLog& log, bool writes) {
    const int other = writes ? memory_.write_plain(current_, log) : memory_.read_plain(current_, log);
    if (other < 0) return;
    fail(format("data race: thread %d %s unordered with thread %d", current_, writes ? "writes" : "reads", other));
  }

  void fail(const std::string& what) {
    verdict_.failure = what;
    for (std::size_t index = steps_.size() - std::min(steps_.size(), kStepsShown); index < steps_.size(); ++index) {
      const Step& step = steps_[index];
      verdict_.failure +=
          format("\n  thread %d %s %#" PRIx64 " at %s", step.thread, step.action, step.value, step.site.text().c_str());
    }
    switch_to(kDriver);
  }

  static inline Explorer* active = nullptr;

 private:
  /// In turn from the current thread, which comes first if it is one of them.
  Threads threads_in(Fiber::State state, const Cell* asleep_on = nullptr) const {
    Threads found;
    for (int turn = 0; turn < kMostThreads; ++turn) {
      const int thread = (current_ + turn) % kMostThreads;
      if (fibers_[thread].state == state && (asleep_on == nullptr || fibers_[thread].asleep_on == asleep_on)) {
        found.numbers[found.count++] = thread;
      }
    }
    return found;
  }

  /// Zero, or while the budget lasts, any number up to `alternatives`.
  int deviate(int& budget, int alternatives) {
    const int choice = budget > 0 ? choices_.choose(alternatives + 1) : 0;
    if (choice != 0) --budget;
    return choice;
  }
  int surprise(int alternatives) { return deviate(left_.surprises, alternatives); }

  /// The moment before each operation at which another thread may take over. After a yield, the next in turn does.
  void begin_step(Cell* cell) {
    if (steps_.size() > kMostSteps) fail("livelock: the execution does not end");
    const Threads ready = threads_in(Fiber::State::kReady);
    const int usual = std::exchange(fibers_[current_].yielding, false) ? 1 : 0;
    switch_to(ready.numbers[(usual + deviate(left_.preemptions, ready.count - 1)) % ready.count]);
    if (cell != nullptr && !memory_.enrol(*cell)) fail("too many atomics");
  }

  std::memory_order effective(std::memory_order order, Site site) {
    if (order == std::memory_order_relaxed) return order;
    if (!weakened_) {
      verdict_.ordered_sites.insert(site);
    } else if (site == *weakened_) {
      return order == std::memory_order_seq_cst ? std::memory_order_acq_rel : std::memory_order_relaxed;
    }
    return order;
  }

  std::uint64_t read(const Cell& cell, Memory::Version version, std::memory_order order, Site site) {
    memory_.read(current_, cell, version, order);
    const std::uint64_t value = memory_.value(cell, version);
    steps_.push_back({current_, version == memory_.newest(cell) ? "reads" : "reads the old value", value, site});
    return value;
  }

  void write(const Cell& cell, std::uint64_t value, std::memory_order order, bool modifies, Site site) {
    memory_.write(current_, cell, value, order, modifies);
    steps_.push_back({current_, "writes", value, site});
  }

  void start(int thread) {
    fibers_[thread] = {.state = Fiber::State::kReady};
    fibers_[thread].context = context::make_fcontext(&stacks_[(thread + 1) * kStackBytes], kStackBytes, enter);
  }

  static void enter(context::transfer_t from) {
    Explorer& self = *active;
    static_cast<Fiber*>(from.data)->context = from.fctx;
    if (self.current_ == kScenario) {
      self.scenario_();
      self.switch_to(kDriver);
    } else {
      (*self.body_)(self.current_ - 1);
      self.block(Fiber::State::kEnded);
    }
  }

  void switch_to(int thread) {
    if (thread == current_) return;
    Fiber& leaving = fibers_[std::exchange(current_, thread)];
    const context::transfer_t from = context::jump_fcontext(fibers_[thread].context, &leaving);
    static_cast<Fiber*>(from.data)->context = from.fctx;
  }

  FunctionRef<void()> scenario_;
  Bounds bounds_;
  std::optional<Site> weakened_;
  Choices choices_;
  Verdict verdict_;
  std::vector<char> stacks_ = std::vector<char>(kMostThreads * kStackBytes + 1);

  // Of the current execution.
  Memory memory_;
  std::array<Fiber, kMostThreads + 1> fibers_;
  std::vector<Step> steps_;
  const FunctionRef<void(int)>* body_ = nullptr;
  int current_ = kDriver;
  Bounds left_;
  std::uint64_t ticks_ = 0;
};

}  // namespace

std::string Site::text() const {
  const std::string_view path = file;
  return format("%s:%d in %s", file + (path.rfind('/') + 1), line, function);
}

Verdict explore(FunctionRef<void()> scenario, Bounds bounds, const std::optional<Site>& weakened) {
  const auto explorer = std::make_unique<Explorer>(scenario, bounds, weakened);
  Explorer::active = explorer.get();
  return explorer->explore();
}

void run_threads(int count, FunctionRef<void(int)> body) { Explorer::active->run_threads(count, body); }
void let_others_settle() { Explorer::active->block(Fiber::State::kSettling); }

void require(bool condition, const char* what, Site site) {
  if (!condition) Explorer::active->fail(format("not so: %s (%s)", what, site.text().c_str()));
}

std::uint64_t load(Cell& cell, std::memory_order order, Site site) { return Explorer::active->load(cell, order, site); }

void store(Cell& cell, std::uint64_t value, std::memory_order order, Site site) {
  Explorer::active->store(cell, value, order, site);
}

std::uint64_t modify(Cell& cell, FunctionRef<std::uint64_t(std::uint64_t)> change, std::memory_order order, Site site) {
  return Explorer::active->modify(cell, change, order, site);
}

std::uint64_t compare_exchange(Cell& cell, std::uint64_t expected, std::uint64_t desired, std::memory_order success,
                               std::memory_order failure, Site site) {
  return Explorer::active->compare_exchange(cell, expected, desired, success, failure, site);
}

void fence(Site site) { Explorer::active->fence(site); }
void sleep_while(Cell& cell, std::uint64_t expected, Site site) { Explorer::active->sleep_while(cell, expected, site); }
void wake(const Cell& cell, int count, Site site) { Explorer::active->wake(cell, count, site); }
void yield() { Explorer::active->yield(); }
std::uint64_t tick() { return Explorer::active->tick(); }
void note_read(AccessLog& log) { Explorer::active->note_access(log, /*writes=*/false); }
void note_write(AccessLog& log) { Explorer::active->note_access(log, /*writes=*/true); }

}  // namespace heddle::model
