// Parallel regions and leagues, and what a team does besides loops.

#include "interpreter.hpp"

namespace random_program {
namespace {

/// The outermost regions mostly have the program's team size. Inner ones are small, as their numbers multiply.
int team_size(Site site, Dice& dice) {
  if (site.level > 0) return static_cast<int>(dice.from(1, 4));
  return dice.one_in(4) ? static_cast<int>(dice.from(1, omp_get_max_threads())) : omp_get_max_threads();
}

bool is_mine(Value key) { return key % omp_get_num_threads() == static_cast<Value>(omp_get_thread_num()); }

}  // namespace

Value Step::sections(Site site) {
  if (Dice(site.key).one_in(2)) {
    Value mine = 0;
#pragma omp sections nowait
    {
      mine += run(site.item(0));
#pragma omp section
      mine += run(site.item(1));
#pragma omp section
      mine += run(site.item(2));
    }
    return mine;
  }
  Value* sum = &sum_;
#pragma omp sections reduction(+ : sum[0 : 1])
  {
    sum[0] += run(site.item(0));
#pragma omp section
    sum[0] += run(site.item(1));
#pragma omp section
    sum[0] += run(site.item(2));
  }
  return part_of(sum_);
}

Value Step::single(Site site) {
  Dice dice(site.key);
  Value mine = 0;
  for (unsigned index = 0; index < site.count(); ++index) {
    switch (dice.below(4)) {
      case 0:
#pragma omp single nowait
        mine += run(site.item(index));
        break;
      case 1:
#pragma omp single
        slots_[index] += run(site.item(index));
        mine += part_of(slots_[index]);
        break;
      case 2: {
        Value copied = 0;
#pragma omp single copyprivate(copied)
        copied = run(site.item(index));
        mine += part_of(copied);
        break;
      }
      default: {
        const int chosen = static_cast<int>(dice.below(omp_get_num_threads()));
#pragma omp masked filter(chosen)
        mine += run(site.item(index));
      }
    }
  }
  return mine;
}

Value Step::barriers(Site site) {
  Value mine = 0;
  for (unsigned index = 0; index < site.count(); ++index) {
    if (is_mine(site.item(index).key)) slots_[index] = run(site.item(index));
#pragma omp barrier
    mine += part_of(slots_[index]);
  }
  return mine;
}

/// Tasks from one thread or from all, which only a barrier or the region's end waits for.
Value Step::tasks(Site site, Value* at_end) {
  Dice dice(site.key);
  const bool one_creator = dice.one_in(2);
  const bool has_barrier = dice.one_in(2);
  Value* slots = slots_.data();
  for (unsigned index = 0; index < site.count(); ++index) {
    if (!is_mine(one_creator ? site.key : site.item(index).key)) continue;
#pragma omp task
    {
      const Value value = run(site.item(index));
#pragma omp task if (value % 2 == 0)
      has_barrier ? void(slots[index] += value) : add_atomically(*at_end, value);
    }
  }
  if (!has_barrier) return 0;
#pragma omp barrier
  return part_of(sum_of(slots_));
}

Value Step::take(Site site, Value* at_end) {
  delay(site.key + omp_get_thread_num());
  switch (site.node->kind) {
    case Kind::kLoop:
    case Kind::kOrdered: return loop(site);
    case Kind::kDoacross: return doacross(site);
    case Kind::kCancelledLoop: return cancelled_loop(site);
    case Kind::kSections: return sections(site);
    case Kind::kBarriers: return barriers(site);
    case Kind::kTeamTasks: return tasks(site, at_end);
    default: return single(site);
  }
}

Value run_parallel(Site site) {
  Dice dice(site.key);
  const int wanted = team_size(site, dice);
  const int inherited = omp_get_max_threads();
  std::vector<Step> steps;
  steps.reserve(site.count());
  for (unsigned index = 0; index < site.count(); ++index) steps.emplace_back(site.item(index));
  Value sum = 0;
  Value at_end = 0;
  Value members = 0;
  int size = 0;
  const auto member = [&] {
    EXPECT_EQ(omp_get_max_threads(), inherited);
    if (omp_get_thread_num() == 0) size = omp_get_num_threads();
    add_atomically(members, Value{1} << omp_get_thread_num());
    Value mine = 0;
    for (unsigned index = 0; index < site.count(); ++index) {
      mine += steps[index].take(site.in_region().item(index), &at_end);
    }
    // The next region must not see this.
    omp_set_num_threads(inherited + 1);
    return mine;
  };
  switch (dice.below(4)) {
    case 0: {
      const bool active = !dice.one_in(4);
#pragma omp parallel num_threads(wanted) if (active)
      add_atomically(sum, member());
      EXPECT(active || size == 1);
      break;
    }
    case 1:
#pragma omp parallel num_threads(wanted) reduction(task, + : sum)
    {
      const Value mine = member();
#pragma omp task in_reduction(+ : sum)
      sum += mine;
    } break;
    case 2: {
      // More arguments than go with the signal that starts a worker.
      Value a = 1, b = 2, c = 3, d = 4, e = 5, f = 6;
#pragma omp parallel num_threads(wanted) proc_bind(spread) firstprivate(a, b, c) reduction(+ : sum)
      sum += member() + (a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f - 91);
      break;
    }
    default:
#pragma omp parallel num_threads(wanted) reduction(+ : sum)
      sum += member();
  }
  EXPECT(size >= 1 && size <= wanted);
  EXPECT_EQ(members, (Value{1} << size) - 1);
  EXPECT_EQ(omp_get_max_threads(), inherited);
  return sum + at_end;
}

Value run_parallel_loop(Site site) {
  Dice dice(site.key);
  const int wanted = team_size(site, dice);
  const unsigned chunk = dice.scaled(16);
  const Site inner = site.in_region();
  const int count = static_cast<int>(site.count());
  Value sum = 0;
  // GCC starts a team and its loop in one call only if the bounds are constant and there is no reduction.
  constexpr int kStripes = 37;
  const auto stripe = [&](int first) {
    for (int index = first; index < count; index += kStripes) add_atomically(sum, run(inner.item(index)));
  };
  int last = count - 1;
  switch (dice.below(6)) {
    case 0:
#pragma omp parallel for num_threads(wanted) schedule(dynamic, 2)
      for (int first = 0; first < kStripes; ++first) stripe(first);
      break;
    case 1:
#pragma omp parallel for num_threads(wanted) schedule(guided)
      for (int first = 0; first < kStripes; ++first) stripe(first);
      break;
    case 2:
#pragma omp parallel sections num_threads(wanted)
    {
      for (int first = 0; first < kStripes; first += 2) stripe(first);
#pragma omp section
      for (int first = 1; first < kStripes; first += 2) stripe(first);
    } break;
    case 3:
#pragma omp parallel for num_threads(wanted) schedule(dynamic, chunk) reduction(+ : sum) lastprivate(last)
      for (int index = 0; index < count; ++index) sum += run(inner.item(last = index));
      break;
    case 4: omp_set_schedule(static_cast<omp_sched_t>(dice.from(1, 4)), static_cast<int>(chunk));
#pragma omp parallel for num_threads(wanted) schedule(runtime) reduction(+ : sum) lastprivate(last)
      for (int index = 0; index < count; ++index) sum += run(inner.item(last = index));
      break;
    default:
#pragma omp parallel for num_threads(wanted) reduction(+ : sum) lastprivate(last)
      for (int index = 0; index < count; ++index) sum += run(inner.item(last = index));
  }
  if (count > 0) EXPECT_EQ(last, count - 1);
  return sum;
}

/// The items run first. Then one thread cancels the region, while the others run ahead to a barrier.
Value run_cancelled_region(Site site) {
  Dice dice(site.key);
  const int wanted = team_size(site, dice);
  const unsigned loops = dice.scaled(24) - 1;
  constexpr unsigned kIterations = 20;
  std::vector<Value> visits(std::size_t{loops} * kIterations);
  Value sum = 0;
  Value passed = 0;
#pragma omp parallel num_threads(wanted)
  {
#pragma omp for schedule(dynamic)
    for (unsigned index = 0; index < site.count(); ++index) add_atomically(sum, run(site.in_region().item(index)));
    if (is_mine(site.key)) {
      delay(site.key);
#pragma omp cancel parallel
    }
    for (unsigned loop = 0; loop < loops; ++loop) {
#pragma omp for schedule(dynamic) nowait
      for (unsigned index = 0; index < kIterations; ++index) {
#pragma omp task if (index % 4 == 0)
        ++visits[loop * kIterations + index];
      }
    }
#pragma omp barrier
    add_atomically(passed, 1);
  }
  EXPECT_EQ(passed == 0, omp_get_cancellation() != 0);
  for (const Value count : visits) EXPECT(count == 1 || (count == 0 && passed == 0));
  return sum;
}

Value run_league(Site site) {
  Dice dice(site.key);
  const unsigned teams = dice.scaled(12);
  const unsigned threads = dice.from(1, 3);
  const unsigned chunk = dice.scaled(16);
  const unsigned count = site.count();
  Value sum = 0;
  if (dice.one_in(2)) {
#pragma omp teams distribute parallel for num_teams(teams) thread_limit(threads) reduction(+ : sum)
    for (unsigned index = 0; index < count; ++index) sum += run(site.in_region().item(index));
  } else {
#pragma omp teams distribute parallel for num_teams(teams) thread_limit(threads) reduction(+ : sum) \
    dist_schedule(static, chunk) schedule(dynamic)
    for (unsigned index = 0; index < count; ++index) sum += run(site.in_region().item(index));
  }
  return sum;
}

}  // namespace random_program
