#pragma once

namespace heddle::os {

/// In modules and tools, a `new` that fails ends the program with an error, as it does in the runtime: an exception
/// would unwind through the runtime's locks into the program. While one of these lives, it throws on that thread
/// instead.
class CatchingOutOfMemory {
 public:
  CatchingOutOfMemory();
  CatchingOutOfMemory(const CatchingOutOfMemory&) = delete;
  CatchingOutOfMemory& operator=(const CatchingOutOfMemory&) = delete;
  ~CatchingOutOfMemory();
};

}  // namespace heddle::os
