#pragma once

#include <cstddef>
#include <string>

namespace heddle::offload {

/// Where a construct stands, as the compiler spells it: ";file;function;line;column;;". May be null.
struct Site {
  const char* text = nullptr;
};

/// An item of a clause, as the compiler spells it under -g: ";name;file;line;column;;". A bare name also serves.
/// May be null.
struct Name {
  const char* text = nullptr;
};

/// False when the program was built without -g.
bool is_known(Site site);

/// "solver.c:41 in update_cells", or "an unknown line".
std::string describe(Site site);

/// "'flux[0:250]'", or nothing.
std::string describe(Name name);

/// "'flux[0:250]' (2,000 bytes at 0x7ffc1000)", or "2,000 bytes at 0x7ffc1000".
std::string describe(Name name, const void* address, std::size_t size);

/// "1 byte", "2,000 bytes".
std::string describe_size(std::size_t size);

/// The end of a message: the line of the construct, `details` (whole lines, may be empty), and what to do.
std::string explain(Site site, const std::string& details, const char* hint);

}  // namespace heddle::offload
