#include "offload/programs.hpp"

#include <algorithm>
#include <memory>
#include <mutex>
#include <string_view>

#include "base/text.hpp"
#include "core/fork_safety.hpp"
#include "events/target.hpp"
#include "offload/info.hpp"
#include "os/loaded_code.hpp"
#include "os/report.hpp"

namespace heddle::offload {
namespace {

using Reader = sync::ReadMostlyLock::Reader;

bool may_refer_to(const MapItem& item, HostRange globals) {
  if (item.has(MapFlags::kByValue)) return false;
  return globals.contains(item.base) || globals.contains(item.begin) || globals.overlaps(item.range());
}

/// Kernels reach a `link` variable, and under unified memory any variable, through such a pointer.
bool is_reference(const Symbol& variable) { return std::string_view(variable.name).ends_with("_decl_tgt_ref_ptr"); }

void announce_image(events::Edge edge, int device, device::Program program, std::span<const std::byte> bytes) {
  if (events::TargetListener* listener = events::target_listener())
    listener->image(edge, device, static_cast<std::uintptr_t>(program), bytes);
}

}  // namespace

Programs::Programs(NumberedDevice device, DataEnvironment& data) : device_(device), data_(data) {
  core::hold_across_fork(lock_.writers_mutex());
  core::hold_across_fork(data.writers_mutex());
}

void Programs::add(const Library& library) {
  const std::lock_guard writer(lock_);
  Module& module = modules_.emplace_back();
  module.library = &library;
  for (const Symbol& global : library.globals) {
    const HostRange range = HostRange::of(global.address, global.size);
    module.awaited = module.awaited.empty() ? range : module.awaited.hull(range);
  }
  if (!module.awaited.empty()) awaited_count_.fetch_add(1, std::memory_order_relaxed);
}

void Programs::remove(const Library& library) {
  std::list<Module> leaving;
  {
    const std::lock_guard writer(lock_);
    const auto module = std::ranges::find(modules_, &library, &Module::library);
    if (module == modules_.end()) return;
    stop_awaiting(*module);
    for (const Symbol& kernel : library.kernels) kernels_.erase(kernel.address);
    leaving.splice(leaving.end(), modules_, module);
  }
  const Module& module = leaving.front();
  // This fails only for a variable that a region holds while the program exits.
  for (const HostAddress address : module.mapped)
    static_cast<void>(data_.disassociate(address, Mapping::Owner::kImage));
  const auto extent = os::extent_of_object_at(library.identity);
  data_.forget_text_in(HostRange::of(host_address(extent.data()), extent.size()));
  if (!module.program) return;
  announce_image(events::Edge::kEnd, device_.number, *module.program, {});
  device_.device.unload(*module.program);
}

void Programs::forget_other_threads() {
  lock_.forget_readers();
  // A load that another thread had begun is taken up by the next use. Mapping a variable again changes nothing.
  for (Module& module : modules_) {
    std::construct_at(&module.loading);
    if (!module.is_ready) std::construct_at(&module.mapped);
  }
}

void Programs::stop_awaiting(Module& module) {
  if (module.awaited.empty()) return;
  module.awaited = {};
  // Release: pairs with the acquire in `load_globals_for`.
  awaited_count_.fetch_sub(1, std::memory_order_release);
}

Programs::Kernel Programs::find_kernel(HostAddress address, Site site) {
  Module* owner = nullptr;
  const Symbol* symbol = nullptr;
  {
    const Reader reader(lock_);
    for (auto module = modules_.begin(); module != modules_.end() && symbol == nullptr; ++module) {
      owner = &*module;
      symbol = module->library->find_kernel(address);
    }
  }
  if (symbol == nullptr) {
    os::fatal("%s has no device code for a target region%s", os::name_of_object_at(to_pointer(address)).c_str(),
              explain(site, "", "link it with the offloading flags that it was compiled with").c_str());
  }
  const Result<device::Kernel> handle = device_.device.find_kernel(load(*owner, site), symbol->name);
  if (!handle) {
    os::fatal("cannot find the kernel %s on %s: %s%s", symbol->name, describe(device_).c_str(),
              handle.error().message.c_str(),
              explain(site, "", "compile every file with the same offloading flags").c_str());
  }
  const std::lock_guard writer(lock_);
  return kernels_
      .try_emplace(address, *handle, symbol->name, is_known(site) ? site : site_from_kernel_name(symbol->name))
      .first->second;
}

void Programs::load_awaited(std::span<const MapItem> items, Site site) {
  SmallVector<Module*, 4> needed;
  {
    const Reader reader(lock_);
    for (Module& module : modules_) {
      const auto refers = [&](const MapItem& item) { return may_refer_to(item, module.awaited); };
      if (!module.awaited.empty() && std::ranges::any_of(items, refers)) needed.push_back(&module);
    }
  }
  for (Module* module : needed) load(*module, site);
}

device::Program Programs::load(Module& module, Site site) {
  const std::lock_guard guard(module.loading);
  if (!module.program) module.program = load_image(*module.library, site);
  const device::Program program = *module.program;
  if (module.is_ready) return program;
  map_globals(module, program, site);
  const std::lock_guard writer(lock_);
  module.is_ready = true;
  stop_awaiting(module);
  return program;
}

device::Program Programs::load_image(const Library& library, Site site) {
  const device::Image& image = choose_image(library, site);
  const Result<device::Program> program = device_.device.load(image, device_.number);
  if (!program) {
    os::fatal("cannot load the device code of %s on %s: %s%s", os::name_of_object_at(library.identity).c_str(),
              describe(device_).c_str(), program.error().message.c_str(), explain(site, "", nullptr).c_str());
  }
  announce_image(events::Edge::kBegin, device_.number, *program, image.bytes);
  return *program;
}

const device::Image& Programs::choose_image(const Library& library, Site site) const {
  std::string refusal;
  for (const device::Image& image : library.images) {
    const Status accepted = device_.device.accepts(image);
    if (accepted) return image;
    refusal = ": " + accepted.error().message;
  }
  os::fatal("%s, which %s cannot run%s%s", library.describe_images().c_str(), describe(device_).c_str(),
            refusal.c_str(),
            explain(site, "", "build all parts of the program for the same device, as with 'heddle cc --offload=...'")
                .c_str());
}

void Programs::map_globals(Module& module, device::Program program, Site site) {
  Stream stream(device_, site);
  for (const Symbol& symbol : module.library->globals) {
    // The optimiser drops variables that no kernel can reach. They get mapped like any other data.
    const Result<device::Global> global = device_.device.find_global(program, symbol.name);
    if (!global) continue;
    if (global->size < symbol.size) {
      os::fatal("'%s' takes %s on the host but %s on %s%s", symbol.name, describe_size(symbol.size).c_str(),
                describe_size(global->size).c_str(), describe(device_).c_str(),
                explain(site, "", "give a 'declare target' variable the same type on both sides").c_str());
    }
    HostRange range = HostRange::of(symbol.address, symbol.size);
    DeviceAddress address = global->address;
    if (symbol.kind == Symbol::Kind::kIndirectFunction) {
      // The image's variable holds the function's address.
      range = HostRange::of(symbol.address, 1);
      stream.copy_to_host(&address, global->address, sizeof address);
      stream.finish();
    } else if (data_.shares_host_memory() && is_reference(symbol)) {
      stream.copy_to_device(address, to_pointer(symbol.address), symbol.size);
    }
    // A variable that several libraries define is mapped to the copy in the first.
    if (data_.associate(range, address, Mapping::Owner::kImage, {symbol.name})) module.mapped.push_back(range.begin);
  }
}

}  // namespace heddle::offload
