#pragma once

#include <deque>
#include <map>
#include <string>

#include "offload/source.hpp"
#include "record/file/writer.hpp"
#include "record/variable_types.hpp"

namespace heddle::record {

/// What the source says of a variable, copied out of a program that may be unloaded.
struct Label {
  struct Typing {
    Id type = 0;
    std::string stem;
  };

  Mention mention;
  std::string site;
  std::map<std::string, Typing> by_kernel;  ///< Those looked up so far.
};

/// A clause that runs a million times is read, and looked up in the debug information, once.
class Labels {
 public:
  /// Lasts for good.
  Label& of(offload::Name name, offload::Site site) { return find(name, site, false); }
  /// For what a pointer points to.
  Label& of_target(offload::Name pointer, offload::Site site) { return find(pointer, site, true); }
  /// Once a library has gone, another may have other text at the same addresses.
  void forget_addresses() { by_address_.clear(); }
  /// For a new file, which has none of the types.
  void forget_file() {
    for (Label& label : labels_) label.by_kernel.clear();
  }

  const Label::Typing& typing(Label& label, const std::string& kernel, Writer& writer);

 private:
  Label& find(offload::Name name, offload::Site site, bool is_target);

  std::deque<Label> labels_;
  std::map<std::tuple<const char*, const char*, bool>, Label*> by_address_;
  VariableTypes types_;
};

}  // namespace heddle::record
