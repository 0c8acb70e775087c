#pragma once

#include <string>

#include "base/function_ref.hpp"
#include "base/result.hpp"

namespace heddle::os {

/// The folder that holds the file which this code was loaded from, with links resolved.
std::string own_directory();

/// Whether the address is in the file which this code was loaded from.
bool is_own_code(const void* address);

/// Keeps other threads from forking while `load` runs, which loads, unloads or lists libraries. A child would find
/// the loader locked, or halfway through a change.
void between_forks(FunctionRef<void()> load);

/// For the runtime: loads `heddle/NAME.so` from beside it, for good, and gives the address of `symbol` there.
Result<void*> load_module(const char* name, const char* symbol);

}  // namespace heddle::os
