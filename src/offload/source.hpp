#pragma once

#include <cstddef>
#include <cstring>
#include <string>

namespace heddle::offload {

/// Where a construct stands, as the compiler spells it: ";file;function;line;column;;". May be null.
struct Site {
  const char* text = nullptr;
};

/// An item of a clause, as the compiler spells it under -g: ";name;file;line;column;;", or from Flang
/// ";file;name;line;column;;". A bare name also serves. May be null.
struct Name {
  const char* text = nullptr;
};

/// Empty or zero where the compiler does not say.
struct Declaration {
  std::string name;
  std::string file;
  int line = 0;
};

Declaration declaration_of(Name name);
/// Its name is the function's.
Declaration declaration_of(Site site);

/// Quick enough for a launch.
inline bool is_known(Name name) { return name.text != nullptr && std::strstr(name.text, ";unknown;") == nullptr; }

/// Whether there is a line.
bool is_known(Site site);

/// A region's site as far as the name of its kernel tells, for compilers that pass none. The text lasts for ever.
Site site_from_kernel_name(const char* name);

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
