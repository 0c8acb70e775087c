// Random damage to a recording would only ever meet its checksums. So an input is a list of edits to the rows of a real
// recording, which is then written with checksums that fit, as a faulty writer would.

#include <unistd.h>

#include <cstring>
#include <deque>

#include "check.h"
#include "parsers.hpp"
#include "record/difference.hpp"
#include "record/problem.hpp"
#include "recordings/request.hpp"

namespace heddle::fuzz {
namespace {

using namespace record;

class Reader {
 public:
  explicit Reader(std::string_view input) : rest_(input) {}

  bool at_end() const { return rest_.empty(); }

  std::string_view bytes(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::uint64_t number(std::size_t width) {
    std::uint64_t value = 0;
    bytes(width).copy(reinterpret_cast<char*>(&value), width);
    return value;
  }

  std::string_view text() { return bytes(number(1)); }

 private:
  std::string_view rest_;
};

/// Gives each cell the edits that name its number. Most keep a number near what it was, or make it an edge case.
class Editor {
 public:
  Editor(std::string_view input, std::size_t cells) {
    for (Reader reader(input); !reader.at_end() && cells != 0;) {
      const std::size_t cell = reader.number(2) % cells;
      edits_[cell] = reader.bytes(reader.number(1) % 24 + 1);
    }
  }

  std::size_t cells_seen() const { return next_; }

  template <typename Cell>
  void visit(Cell& cell) {
    if (const auto found = edits_.find(next_++); found != edits_.end()) edit(cell, Reader(found->second));
  }

 private:
  template <typename Number>
  static void edit(Number& cell, Reader reader) {
    const auto old = static_cast<std::uint64_t>(cell);
    const std::uint64_t how = reader.number(1) % 5;
    const std::uint64_t value = reader.number(8);
    const std::uint64_t choices[] = {value, value % 8, old + static_cast<std::int8_t>(value),
                                     (std::uint64_t{1} << value % 64) - (value >> 6 & 1), 0 - value % 256};
    cell = static_cast<Number>(choices[how]);
  }

  static void edit(std::string& cell, Reader reader) {
    const std::size_t at = reader.number(1) % (cell.size() + 1);
    const std::size_t removed = reader.number(1);
    cell.replace(at, removed, reader.bytes(SIZE_MAX));
  }

  void edit(ByteView& cell, Reader reader) {
    static Decompressor expand(kMostCodeBytes);
    static Compressor compress(1);
    const ByteView plain = expand(cell);
    std::string text(reinterpret_cast<const char*>(plain.data()), plain.size());
    edit(text, reader);
    const ByteView frame = compress(std::as_bytes(std::span(text)));
    cell = blobs_.emplace_back(frame.begin(), frame.end());
  }

  std::map<std::size_t, std::string_view> edits_;
  std::size_t next_ = 0;
  std::deque<Bytes> blobs_;
};

void write_edited(Editor& editor, const char* path) {
  static Database original = Database::open("original.heddle");
  unlink(path);
  Database copy = Database::create(path);
  for_each_table([&]<typename Row>(const Row&) {
    original.select<Row>("", {}, [&](Row row, std::uint64_t) {
      std::uint64_t is_dropped = 0;
      editor.visit(is_dropped);
      std::apply([&](auto&... cells) { (editor.visit(cells), ...); }, row.fields());
      if (is_dropped == 0) copy.insert(row);
    });
  });
  copy.execute("COMMIT");
}

bool succeeds(int (*subcommand)(const recordings::Request&), std::vector<std::string> words) {
  try {
    return subcommand(recordings::Request(std::move(words))) == 0;
  } catch (const Problem&) {
    return false;
  }
}

}  // namespace

void pieces(std::string_view input) {
  Reader reader(input);
  const std::string_view first = reader.text();
  const std::string_view rest = reader.bytes(SIZE_MAX);
  try {
    Bytes memory(100);
    apply_difference({std::as_bytes(std::span(first)), std::as_bytes(std::span(rest))}, memory);
    EXPECT(memory.size() <= kChunkBytes);
  } catch (const Damage&) {  // NOLINT(bugprone-empty-catch): a refusal is a good end.
  }
  try {
    const Type type = Type::parse("type", Reader(input).number(1), input.substr(input.empty() ? 0 : 1));
    EXPECT(type.is_valid() && Type::parse("again", type.size, type.layout()).layout() == type.layout());
  } catch (const Damage&) {  // NOLINT(bugprone-empty-catch)
  }
}

/// Works in the current folder, which has the original.
void recordings(std::string_view input) {
  static const std::size_t cells = [] {
    Editor counter({}, 0);
    write_edited(counter, "edited.heddle");
    EXPECT(succeeds(recordings::diff, {"diff", "--", "original.heddle", "edited.heddle"}));
    return counter.cells_seen();
  }();
  Reader reader(input);
  const std::uint64_t choice = reader.number(1);
  const std::string launch = "--launch=" + std::to_string(choice / 8 % 4 + 1);
  Editor editor(reader.bytes(SIZE_MAX), cells);
  write_edited(editor, "edited.heddle");
  switch (choice % 8) {
    case 0: succeeds(recordings::inspect, {"inspect", "--", "edited.heddle"}); break;
    case 1: succeeds(recordings::inspect, {"inspect", "--json=1", "--", "edited.heddle"}); break;
    case 2: succeeds(recordings::inspect, {"inspect", launch, "--", "edited.heddle"}); break;
    case 3: succeeds(recordings::inspect, {"inspect", launch, "--json=1", "--", "edited.heddle"}); break;
    case 4: succeeds(recordings::diff, {"diff", launch, "--", "edited.heddle"}); break;
    case 5: succeeds(recordings::diff, {"diff", launch, "--raw=1", "--", "edited.heddle"}); break;
    case 6: succeeds(recordings::diff, {"diff", launch, "--json=1", "--", "original.heddle", "edited.heddle"}); break;
    default:
      unlink("part.heddle");
      if (succeeds(recordings::extract, {"extract", launch, "--output=part.heddle", "--", "edited.heddle"})) {
        EXPECT(succeeds(recordings::inspect, {"inspect", "--", "part.heddle"}));
      }
  }
}

}  // namespace heddle::fuzz
