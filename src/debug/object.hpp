#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/result.hpp"

struct Dwarf;
struct Dwfl;
struct Dwfl_Module;

/// Debug information, read with elfutils.
namespace heddle::debug {

/// A function call, or one that was inlined.
struct Frame {
  std::string function;  ///< Empty if not known.
  std::string file;      ///< Empty without debug information.
  int line = 0;
  int column = 0;
};

struct Symbol {
  std::string name;  ///< Demangled.
  std::uint64_t offset;
  std::uint64_t size;
};

/// Names that are neither C++'s nor Flang's stay as they are.
std::string demangle(const char* symbol);

/// An ELF file, with the addresses that it was linked at. For one thread at a time.
class Object {
 public:
  /// Also finds debug information in a separate file.
  static Result<std::unique_ptr<Object>> open(const std::string& name);

  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  ~Object();

  /// Innermost first, and never empty.
  std::vector<Frame> frames_at(std::uint64_t address) const;
  /// The function or variable that holds the address.
  std::optional<Symbol> symbol_at(std::uint64_t address) const;

  /// Null without debug information.
  Dwarf* dwarf() const;

 private:
  Object(Dwfl* session, Dwfl_Module* module) : session_(session), module_(module) {}

  Dwfl* session_;
  Dwfl_Module* module_;
};

}  // namespace heddle::debug
