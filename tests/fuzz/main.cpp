// libFuzzer's entry points. FUZZ_PARSER says which parser gets the inputs.

#include <cstdint>
#include <cstring>
#include <utility>

#include "check.h"
#include "parsers.hpp"

namespace {

void (*parse)(std::string_view);

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  using namespace heddle::fuzz;
  const char* wanted = std::getenv("FUZZ_PARSER");
  const std::pair<const char*, decltype(parse)> parsers[] = {{"settings", settings}, {"places", places},
                                                             {"names", names},       {"images", images},
                                                             {"programs", programs}, {"suppressions", suppressions},
                                                             {"pieces", pieces},     {"recordings", recordings}};
  for (const auto& [name, function] : parsers) {
    if (wanted != nullptr && std::strcmp(wanted, name) == 0) parse = function;
  }
  EXPECT(parse != nullptr);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  parse({reinterpret_cast<const char*>(data), size});
  return 0;
}
