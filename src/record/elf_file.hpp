#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "device/device.hpp"
#include "record/range.hpp"

struct Elf;

namespace heddle::record {

/// A program, a library or a cpu image, in memory that outlives this. Other bytes have no sections and no symbols.
class ElfFile {
 public:
  struct Symbol {
    Range range;               ///< From where the file is loaded.
    bool is_exported = false;  ///< A device can find it.
    bool is_variable = false;  ///< The source declares it, and code may write to it.
  };

  explicit ElfFile(ByteView bytes);

  ByteView section(std::string_view name) const;

  /// Functions and objects. Where several have one name, the later ones get "#2" and so on.
  std::map<std::string, Symbol> symbols() const;

  /// The addresses that a device has given to this image. Empty if it exports nothing.
  Range extent_on(device::Device& device, device::Program program) const;

  /// A copy that asks only for the libraries whose versioned symbols it uses. An image is linked with all of its
  /// program's libraries, which another machine may lack.
  Bytes without_spare_libraries() const;

 private:
  ByteView bytes_;
  std::shared_ptr<Elf> elf_;
};

}  // namespace heddle::record
