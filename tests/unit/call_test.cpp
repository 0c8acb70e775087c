#include "os/call.hpp"

#include <gtest/gtest.h>

#include <cstdint>
#include <utility>
#include <vector>

namespace heddle::os {
namespace {

std::vector<void*> received;
bool stack_was_aligned;

template <std::size_t>
using Pointer = void*;

template <std::size_t... kIndex>
void receive(Pointer<kIndex>... arguments) {
  received = {arguments...};
  stack_was_aligned = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) % 16 == 0;
}

template <std::size_t... kIndex>
void expect_all_arrive(std::index_sequence<kIndex...>) {
  const std::vector<void*> sent{reinterpret_cast<void*>(kIndex + 100)...};
  call(reinterpret_cast<AnyFunction>(&receive<kIndex...>), sent);
  EXPECT_EQ(received, sent);
  EXPECT_TRUE(stack_was_aligned) << sent.size() << " arguments";
}

TEST(Call, PassesAnyNumberOfArgumentsOnAnAlignedStack) {
  []<std::size_t... kCount>(std::index_sequence<kCount...>) {
    (expect_all_arrive(std::make_index_sequence<kCount>()), ...);
  }(std::index_sequence<0, 1, 5, 6, 7, 8, 9, 10, 33>());
}

}  // namespace
}  // namespace heddle::os
