#pragma once

#include <map>
#include <string>

namespace driver_double {

struct KernelFacts {
  int max_threads = 1024;
  int parameters = 0;
};

/// What the host can see of a module.
struct ModuleFacts {
  std::map<std::string, KernelFacts> kernels;
  std::map<std::string, std::string> variables;  ///< Their first bytes, with zeros for addresses.
  int capability = 0;                            ///< That PTX asks for.
};

ModuleFacts read_ptx(const std::string& ptx);
ModuleFacts read_cubin(const char* cubin);

}  // namespace driver_double
