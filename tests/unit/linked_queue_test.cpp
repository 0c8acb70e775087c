#include "base/linked_queue.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>
#include <vector>

namespace heddle {
namespace {

struct Item {
  Item* next;
  unsigned colour;
};

TEST(LinkedQueue, TakesTheOldestWantedItemAsAVectorWould) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  std::array<Item, 6> items{};
  LinkedQueue<Item, &Item::next> queue;
  std::vector<Item*> model;
  for (int step = 0; step < 10'000; ++step) {
    const unsigned colour = random() % 3;
    if (Item& item = items[random() % items.size()]; !std::ranges::contains(model, &item)) {
      item.colour = colour;
      queue.push(item);
      model.push_back(&item);
      continue;
    }
    const auto oldest = std::ranges::find(model, colour, &Item::colour);
    ASSERT_EQ(queue.take([&](const Item& each) { return each.colour == colour; }),
              oldest != model.end() ? *oldest : nullptr);
    if (oldest != model.end()) model.erase(oldest);
    ASSERT_EQ(queue.empty(), model.empty());
  }
}

}  // namespace
}  // namespace heddle
