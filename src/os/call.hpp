#pragma once

#include <cstddef>
#include <span>

namespace heddle::os {

/// A compiler-made function whose parameters are all the size of a pointer.
using AnyFunction = void (*)();

extern "C" void heddle_call(AnyFunction function, void* const* arguments, std::size_t count);

/// Calls `function` with any number of arguments.
inline void call(AnyFunction function, std::span<void* const> arguments) {
  heddle_call(function, arguments.data(), arguments.size());
}

}  // namespace heddle::os
