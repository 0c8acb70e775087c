#include "record/labels.hpp"

#include "debug/source.hpp"

namespace heddle::record {

Label& Labels::find(offload::Name name, offload::Site site, bool is_target) {
  Label*& label = by_address_[{name.text, site.text, is_target}];
  if (label != nullptr) return *label;
  offload::Declaration declared = offload::declaration_of(name);
  if (is_target && !declared.name.empty()) declared.name += "[:]";
  const std::string place = offload::is_known(site) ? offload::describe(site) : "";
  const std::string object = debug::locate(reinterpret_cast<std::uintptr_t>(name.text)).object;
  label = &labels_.emplace_back(Label{{declared.name, declared.file, declared.line, object, place}, place});
  return *label;
}

const Label::Typing& Labels::typing(Label& label, const std::string& kernel, Writer& writer) {
  const auto [typing, is_new] = label.by_kernel.try_emplace(kernel);
  if (is_new && !label.mention.expression.empty()) {
    if (const auto found = types_.find(label.mention, kernel))
      typing->second = {writer.add_type(found->type), found->stem};
  }
  return typing->second;
}

}  // namespace heddle::record
