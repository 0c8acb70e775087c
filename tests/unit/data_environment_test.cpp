// Random constructs on the real data environment and on a plain model of the specification's rules, compared after
// each.

#include "offload/data_environment.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <list>
#include <map>
#include <random>
#include <set>
#include <vector>

namespace heddle::offload {
namespace {

using enum MapFlags;
using Word = std::uintptr_t;
constexpr Word kFresh = 0xa5a5a5a5a5a5a5a5;

/// Delivers to the host only at `finish`, as a GPU may, and checks that every copy stays inside a live block.
class StrictDevice final : public device::Device {
 public:
  std::size_t live_blocks() const { return blocks_.size(); }

  Result<DeviceAddress> allocate(std::size_t size, device::MemoryKind) override {
    void* block = std::memset(operator new(size, kAlignment), kFresh & 0xff, size);
    blocks_[device_address(block)] = size;
    return device_address(block);
  }
  void release(DeviceAddress address, std::size_t size, device::MemoryKind) override {
    EXPECT_TRUE(pending_.empty());
    EXPECT_EQ(blocks_[address], size);
    blocks_.erase(address);
    operator delete(to_pointer(address), kAlignment);
  }
  Status copy_to_device(device::Queue, DeviceAddress destination, const void* source, std::size_t size) override {
    std::memcpy(checked(destination, size), source, size);
    return {};
  }
  Status copy_to_host(device::Queue, void* destination, DeviceAddress source, std::size_t size) override {
    pending_.push_back({destination, checked(source, size), size});
    return {};
  }
  Status finish(device::Queue) override {
    for (const Pending& copy : std::exchange(pending_, {})) std::memcpy(copy.destination, copy.source, copy.size);
    return {};
  }
  Result<device::Queue> open_queue() override { return device::Queue{}; }
  device::Description describe() const override { return {.kind = "strict"}; }

  Status accepts(const device::Image&) const override { std::abort(); }
  Result<device::Program> load(const device::Image&, int) override { std::abort(); }
  void unload(device::Program) override { std::abort(); }
  Result<device::Kernel> find_kernel(device::Program, const char*) override { std::abort(); }
  Result<device::Global> find_global(device::Program, const char*) override { std::abort(); }
  Status copy_within(device::Queue, DeviceAddress, DeviceAddress, std::size_t) override { std::abort(); }
  Status launch(device::Queue, const device::Launch&) override { std::abort(); }

 private:
  static constexpr std::align_val_t kAlignment{64};

  struct Pending {
    void* destination;
    const void* source;
    std::size_t size;
  };

  void* checked(DeviceAddress address, std::size_t size) {
    const auto [start, length] = *std::prev(blocks_.upper_bound(address));
    EXPECT_LE(address + static_cast<std::ptrdiff_t>(size), start + static_cast<std::ptrdiff_t>(length));
    return to_pointer(address);
  }

  std::map<DeviceAddress, std::size_t> blocks_;
  std::vector<Pending> pending_;
};

/// Words `begin` to `end` of the host's memory. With `kAttach`, word `pointer` points to `begin`.
struct Section {
  bool has(MapFlags wanted) const { return (flags & wanted) != kNone; }

  std::size_t begin, end;
  MapFlags flags;
  std::size_t pointer = 0;
};

/// The rules, word by word, with no regard for speed.
class Model {
 public:
  struct Entry {
    std::size_t begin, end;
    int references = 0, holds = 0;
    bool is_new = true;
  };

  explicit Model(const std::vector<Word>& initial) : host(initial), device(initial.size()) {}

  /// `address_of` gives a mapped word's address on the device. False if the construct is an error.
  bool enter(const std::vector<Section>& sections, const std::function<Word(std::size_t)>& address_of) {
    const auto is_error = [&](const Section& section) { return extends(section) || misses_present(section); };
    if (std::ranges::any_of(sections, is_error)) return false;
    std::vector<Section> missing;
    std::ranges::copy_if(sections, std::back_inserter(missing), [&](const Section& section) {
      return section.begin != section.end && find(section) == nullptr;
    });
    for (const Section& section : missing) create(section);
    for (const Section& section : sections) {
      const Entry* entry = find(section);
      if (entry != nullptr && section.has(kTo) && (entry->is_new || section.has(kAlways)))
        copy(section, *entry, host, device);
    }
    for (const Section& section : sections) {
      const Entry* target = find(section);
      const Entry* holder = find({section.pointer, section.pointer + 1});
      if (!section.has(kAttach) || target == nullptr || holder == nullptr) continue;
      if (!target->is_new && !holder->is_new && !section.has(kAlways)) continue;
      // Attaching again to the same place does not undo what a kernel stored there.
      const Word value = address_of(section.begin);
      if (std::exchange(attached[section.pointer], value) != value) device[section.pointer] = value;
    }
    for (Entry& entry : entries) {
      if (const auto flags = flags_on(entry, sections)) ++((*flags & kHold) != kNone ? entry.holds : entry.references);
      entry.is_new = false;
    }
    return true;
  }

  bool exit(const std::vector<Section>& sections) {
    if (std::ranges::any_of(sections, [&](const Section& section) { return misses_present(section); })) return false;
    for (Entry& entry : entries) {
      const auto flags = flags_on(entry, sections);
      if (!flags) continue;
      int& count = (*flags & kHold) != kNone ? entry.holds : entry.references;
      count = (*flags & kDelete) != kNone ? 0 : std::max(count - 1, 0);
    }
    for (const Section& section : sections) {
      const Entry* entry = find(section);
      if (entry != nullptr && section.has(kFrom) && (has_ended(*entry) || section.has(kAlways)))
        copy(section, *entry, device, host);
    }
    entries.remove_if(has_ended);
    std::erase_if(attached, [&](const auto& pair) { return find({pair.first, pair.first + 1}) == nullptr; });
    return true;
  }

  bool update(const std::vector<Section>& sections) {
    if (std::ranges::any_of(sections, [&](const Section& section) { return misses_present(section); })) return false;
    for (const Section& section : sections) {
      if (const Entry* entry = find(section); entry != nullptr && section.has(kTo)) copy(section, *entry, host, device);
    }
    for (const Section& section : sections) {
      if (const Entry* entry = find(section); entry != nullptr && section.has(kFrom))
        copy(section, *entry, device, host);
    }
    return true;
  }

  /// The lowest entry that the section overlaps, or with no length points into.
  const Entry* find(const Section& section) const {
    const Entry* found = nullptr;
    for (const Entry& entry : entries) {
      const bool overlaps = section.begin < entry.end && entry.begin < std::max(section.end, section.begin + 1);
      if (overlaps && (found == nullptr || entry.begin < found->begin)) found = &entry;
    }
    return found;
  }

  bool extends(const Section& section) const {
    const Entry* entry = find(section);
    return entry != nullptr && !section.has(kImplicit) && (section.begin < entry->begin || section.end > entry->end);
  }

  std::vector<Word> host, device;
  std::list<Entry> entries;
  std::map<std::size_t, Word> attached;

 private:
  static bool has_ended(const Entry& entry) { return entry.references + entry.holds == 0; }
  bool misses_present(const Section& section) const { return section.has(kPresent) && find(section) == nullptr; }

  void create(Section section) {
    entries.remove_if([&](const Entry& entry) {
      if (entry.end <= section.begin || section.end <= entry.begin) return false;
      section = {std::min(section.begin, entry.begin), std::max(section.end, entry.end)};
      return true;
    });
    entries.push_back({section.begin, section.end});
    for (std::size_t word = section.begin; word < section.end; ++word) device[word] = kFresh;
  }

  void copy(const Section& section, const Entry& entry, const std::vector<Word>& from, std::vector<Word>& to) {
    for (std::size_t word = std::max(section.begin, entry.begin); word < std::min(section.end, entry.end); ++word) {
      if (!attached.contains(word)) to[word] = from[word];
    }
  }

  std::optional<MapFlags> flags_on(const Entry& entry, const std::vector<Section>& sections) const {
    std::optional<MapFlags> flags;
    for (const Section& section : sections) {
      if (!section.has(kAttach) && find(section) == &entry) flags = flags.value_or(kNone) | section.flags;
    }
    return flags;
  }
};

class Trial {
 public:
  static constexpr std::size_t kCells = 40;

  /// Sections start and end at multiples of `cell_words`.
  Trial(unsigned seed, std::size_t cell_words)
      : random_(seed), cell_words_(cell_words), host_(kCells * cell_words), model_(host_) {}

  void step() {
    scribble();
    const std::size_t kind = below(5) / 2;
    const std::vector<Section> sections = random_sections(kind);
    std::vector<MapItem> items;
    std::ranges::transform(sections, std::back_inserter(items),
                           [&](const Section& section) { return item_for(section); });
    Stream stream({device_, 0}, {});
    if (kind == kEnter) {
      const bool succeeded = static_cast<bool>(real_.enter(items, stream));
      ASSERT_EQ(succeeded,
                model_.enter(sections, [&](std::size_t word) { return reinterpret_cast<Word>(on_device(word)); }));
      if (succeeded) expect_translations(sections, items);
      failures_ += succeeded ? 0 : 1;
    } else if (kind == kExit) {
      ASSERT_EQ(static_cast<bool>(real_.exit(items, stream)), model_.exit(sections));
    } else {
      ASSERT_EQ(static_cast<bool>(real_.update(items, stream)), model_.update(sections));
    }
    compare();
  }

  int failures() const { return failures_; }
  int steps_with_attachments() const { return steps_with_attachments_; }

 private:
  static constexpr std::size_t kEnter = 0, kExit = 1;

  std::size_t below(std::size_t limit) { return random_() % limit; }
  MapFlags maybe(MapFlags flags, std::size_t one_in) { return below(one_in) == 0 ? flags : kNone; }
  HostAddress at(std::size_t word) const { return host_address(host_.data() + word); }
  Word* on_device(std::size_t word) {
    return static_cast<Word*>(to_pointer(real_.find(at(word)).value_or(DeviceAddress::kNull)));
  }

  MapItem item_for(const Section& section) const {
    if (section.has(kAttach)) return {at(section.pointer), at(section.begin), sizeof(Word), section.flags};
    return {at(section.begin), at(section.begin), (section.end - section.begin) * sizeof(Word), section.flags};
  }

  std::vector<Section> random_sections(std::size_t kind) {
    std::vector<Section> sections;
    std::set<std::size_t> pointers;
    // Long constructs take another path through the locks.
    const bool is_long = below(30) == 0;
    for (std::size_t left = is_long ? 200 : 1 + below(4); left != 0; --left) {
      const std::size_t first = below(kCells - 5);
      Section section{first * cell_words_, (first + below(6)) * cell_words_};
      section.flags = maybe(kTo, 2) | maybe(kFrom, 2) | maybe(kAlways, 5) | maybe(kImplicit, 4) | maybe(kHold, 12) |
                      (is_long ? kNone : maybe(kPresent, 20)) | (kind == kExit ? maybe(kDelete, 6) : kNone);
      const std::size_t pointer = below(kCells) * cell_words_;
      if (kind == kEnter && below(4) == 0 && pointers.insert(pointer).second) {
        section = {section.begin, section.begin, kAttach | maybe(kAlways, 3), pointer};
        host_[pointer] = model_.host[pointer] = static_cast<Word>(at(section.begin));
      }
      // Outside `enter` an extension gets a warning, which a test of a whole program covers.
      if (!model_.extends(section) || (kind == kEnter && !is_long)) sections.push_back(section);
    }
    return sections;
  }

  /// What host code and kernels would do between constructs. Kernels leave attached pointers alone.
  void scribble() {
    for (std::size_t word = 0; word < host_.size(); word += 1 + below(cell_words_ * 2)) {
      host_[word] = model_.host[word] = random_();
      if (Word* copy = on_device(word); copy != nullptr && !model_.attached.contains(word))
        *copy = model_.device[word] = random_();
    }
  }

  void expect_translations(const std::vector<Section>& sections, const std::vector<MapItem>& items) {
    for (std::size_t index = 0; index < items.size(); ++index) {
      if (sections[index].has(kImplicit)) continue;
      const Word* copy = on_device(sections[index].begin);
      EXPECT_EQ(to_pointer(items[index].device_base), copy != nullptr ? copy : &host_[sections[index].begin]);
    }
  }

  void compare() {
    ASSERT_TRUE(host_ == model_.host);
    ASSERT_EQ(device_.live_blocks(), model_.entries.size());
    for (std::size_t word = 0; word < host_.size(); word += cell_words_) {
      const Word* copy = on_device(word);
      ASSERT_EQ(copy != nullptr, model_.find({word, word + 1}) != nullptr) << "word " << word;
      ASSERT_TRUE(copy == nullptr || std::equal(copy, copy + cell_words_, &model_.device[word])) << "word " << word;
    }
    steps_with_attachments_ += model_.attached.empty() ? 0 : 1;
  }

  std::mt19937_64 random_;
  std::size_t cell_words_;
  std::vector<Word> host_;
  Model model_;
  StrictDevice device_;
  DataEnvironment real_{{device_, 0}};
  int failures_ = 0;
  int steps_with_attachments_ = 0;
};

TEST(DataEnvironment, FollowsAModelOfTheSpecification) {
  int failures = 0;
  int steps_with_attachments = 0;
  for (unsigned seed = 0; seed < 120; ++seed) {
    // Large cells put pointers far enough apart for copies to be made in pieces.
    Trial trial(seed, seed % 8 == 0 ? 300 : 1);
    for (int step = 0; step < 200; ++step)
      ASSERT_NO_FATAL_FAILURE(trial.step()) << "seed " << seed << ", step " << step;
    failures += trial.failures();
    steps_with_attachments += trial.steps_with_attachments();
  }
  EXPECT_GT(failures, 100);
  EXPECT_GT(steps_with_attachments, 1000);
}

}  // namespace
}  // namespace heddle::offload
