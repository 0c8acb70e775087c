#include "audit/extra_names.hpp"

#include <climits>
#include <cstddef>

#include "audit/process.hpp"

namespace heddle::audit {
namespace {

// As in glibc's include/link.h and ldsodefs.h.
struct NameNode {
  const char* name;
  NameNode* next;
  int is_static;
};
struct PrivateLinkMap {
  link_map common;
  link_map* real;
  Lmid_t name_space;
  NameNode* names;
};

struct ExtraName {
  NameNode node;
  char text[PATH_MAX];
};
constinit ExtraName extra_names[32] = {};
constinit std::size_t used = 0;

}  // namespace

void add_name(link_map& object, std::string_view name) {
  const auto& map = reinterpret_cast<const PrivateLinkMap&>(object);
  if (map.real != &object || !is_readable(map.names) || used == std::size(extra_names) || name.size() >= PATH_MAX)
    return;
  ExtraName& extra = extra_names[used++];
  join(extra.text, {name});
  extra.node = {extra.text, map.names->next, /*is_static=*/1};
  // Release: pairs with the loader's acquire when it binds a symbol lazily, which takes no lock.
  __atomic_store_n(&map.names->next, &extra.node, __ATOMIC_RELEASE);
}

}  // namespace heddle::audit
