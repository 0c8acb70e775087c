#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "base/function_ref.hpp"
#include "record/file/rows.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace heddle::record {

/// An SQLite file with the tables of rows.hpp. Every row is written with a checksum, and none is read without it.
class Database {
 public:
  /// For its owner alone, and only if there is no such file. The first transaction is left open.
  static Database create(const std::string& path);
  /// Refuses all but a whole recording of this format version. A transaction is left open, in which it reads as it
  /// was when opened, and which holds up any writer.
  static Database open(const std::string& path);

  /// Starts a transaction in one that was created here, even if the program has closed its descriptor since the last.
  void begin_writing();
  void execute(const char* sql);

  /// Replaces any row with the same key. Gives the checksum.
  template <typename Row>
  std::uint64_t insert(Row row) {
    return insert(Row::kTable, cells_of(row));
  }

  using Parameters = std::initializer_list<std::uint64_t>;

  /// Calls `visit(row, checksum)` for what `clauses` ("WHERE id = ?") selects. A row's blobs last for that call, which
  /// must not make the same selection.
  template <typename Row, typename Visitor>
  void select(std::string_view clauses, Parameters parameters, Visitor&& visit) {
    Row row;
    select(Row::kTable, clauses, parameters, cells_of(row), [&](std::uint64_t checksum) { visit(row, checksum); });
  }

  /// For rows without blobs.
  template <typename Row>
  std::optional<Row> find(std::string_view clauses, Parameters parameters) {
    std::optional<Row> found;
    select<Row>(clauses, parameters, [&](const Row& row, std::uint64_t) { found = row; });
    return found;
  }

  /// The one number that a query gives, unchecked.
  std::optional<std::uint64_t> number(const char* sql, Parameters parameters);

 private:
  using Cell = std::variant<std::uint64_t*, RegionKind*, std::string*, ByteView*>;
  using Cells = std::span<const Cell>;

  struct Closer {
    void operator()(sqlite3* connection) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  template <typename Row>
  static auto cells_of(Row& row) {
    return std::apply([](auto&... fields) { return std::array{Cell(&fields)...}; }, row.fields());
  }

  explicit Database(const std::string& path);
  void connect();
  void prepare_for_writing();
  bool is_open_as(int descriptor) const;
  void check_schema();
  std::uint64_t insert(const char* table, Cells cells);
  void select(const char* table, std::string_view clauses, Parameters parameters, Cells cells,
              FunctionRef<void(std::uint64_t)> visit);
  void run(const std::string& sql, Parameters parameters, FunctionRef<void(sqlite3_stmt*)> visit);
  sqlite3_stmt* prepare(const std::string& sql);
  void check(int code) const;

  std::string path_;
  /// For a writer: the file's device and inode, and the connection's descriptor.
  std::pair<std::uint64_t, std::uint64_t> identity_;
  int descriptor_ = -1;
  std::unique_ptr<sqlite3, Closer> connection_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, Closer>> statements_;
};

}  // namespace heddle::record
