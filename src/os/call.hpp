#pragma once

#include <cstddef>
#include <span>

namespace heddle::os {

/// A compiler-made function whose parameters are all the size of a pointer.
using AnyFunction = void (*)();

extern "C" void heddle_call(AnyFunction function, void* const* arguments, std::size_t count, void** frame);

/// Calls `function` with any number of arguments. First it sets `frame` to the canonical address of the calling frame.
inline void call(AnyFunction function, std::span<void* const> arguments, void*& frame) {
  heddle_call(function, arguments.data(), arguments.size(), &frame);
}

inline void call(AnyFunction function, std::span<void* const> arguments) {
  void* frame;
  call(function, arguments, frame);
}

}  // namespace heddle::os
