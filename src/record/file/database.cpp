#include "record/file/database.hpp"

#include <endian.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <set>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "os/file.hpp"
#include "os/report.hpp"
#include "record/file/hash.hpp"
#include "record/file/path.hpp"
#include "record/problem.hpp"

namespace heddle::record {
namespace {

/// The start of an SQLite file. Numbers are big-endian.
struct FileHeader {
  char magic[16];
  std::uint16_t page_size;  ///< 1 means 65,536.
  std::uint8_t unused_before_pages[10];
  std::uint32_t pages;
  std::uint8_t unused_before_version[28];
  std::uint32_t user_version;
  std::uint32_t incremental_vacuum;
  std::uint32_t application_id;
};
static_assert(offsetof(FileHeader, application_id) == 68);

std::set<std::string> schema() {
  std::set<std::string> statements;
  for_each_table([&]<typename Row>(const Row&) {
    const bool has_compound_key = std::string_view(Row::kKey).contains(',');
    statements.insert(format("CREATE TABLE %s(%s, checksum INTEGER, PRIMARY KEY(%s))%s", Row::kTable, Row::kColumns,
                             Row::kKey, has_compound_key ? " WITHOUT ROWID" : ""));
  });
  return statements;
}

/// SQLite would say only "malformed", and it tidies up after the writers of other programs' databases too.
void check_file_header(const std::string& path) {
  const char* const name = path.c_str();
  const os::File file(::open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (file.descriptor() < 0 || fstat(file.descriptor(), &status) != 0) {
    throw Problem(format("cannot read '%s': %s", name, std::strerror(errno)));
  }
  if (!S_ISREG(status.st_mode)) throw Problem(format("'%s' is not a recording: it is not a plain file", name));
  if (status.st_size == 0) throw Problem(format("'%s' is not a recording: it is empty", name));
  FileHeader header{};
  const bool is_whole = pread(file.descriptor(), &header, sizeof header, 0) == sizeof header;
  const bool is_sqlite = std::memcmp(header.magic, "SQLite format 3", sizeof header.magic) == 0;
  if (!is_sqlite || (is_whole && be32toh(header.application_id) != kApplicationId)) {
    throw Problem(format("'%s' is not a Heddle recording", name));
  }
  if (is_whole && be32toh(header.user_version) != kFormatVersion) {
    throw Problem(format("'%s' has format version %u, and this Heddle reads version %u\n  hint: use a newer Heddle",
                         name, be32toh(header.user_version), kFormatVersion));
  }
  const std::uint64_t page_size = be16toh(header.page_size) == 1 ? 65536 : be16toh(header.page_size);
  const bool is_short = static_cast<std::uint64_t>(status.st_size) < page_size * be32toh(header.pages);
  // A writer that was killed inside a commit leaves such a header, and a journal that undoes it.
  if (!is_whole || (is_short && access(journal_of(path).c_str(), F_OK) != 0)) {
    throw Problem(format("'%s' is truncated: it ends after %s bytes", name, with_commas(status.st_size).c_str()));
  }
}

template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

/// Each cell's bytes are hashed with the hash of those before as the seed.
template <typename Cells>
std::uint64_t checksum_of(const char* table, const Cells& cells) {
  std::uint64_t sum = hash64(std::as_bytes(std::span(std::string_view(table))), 0);
  for (const auto& cell : cells) {
    const ByteView bytes =
        std::visit(Overloaded{[](std::string* text) { return std::as_bytes(std::span(*text)); },
                              [](ByteView* blob) { return *blob; },
                              [](auto* number) { return ByteView(std::as_bytes(std::span(number, 1))); }},
                   cell);
    sum = hash64(bytes, sum);
  }
  return sum;
}

/// A file's text gets printed, and must not be able to give the terminal orders.
void make_printable(std::string& text) {
  std::ranges::replace_if(
      text, [](unsigned char letter) { return (letter < ' ' && letter != '\n') || letter == 0x7f; }, '?');
}

/// A busy program leaves only short gaps between its transactions, which SQLite's ever longer pauses would miss.
int wait_for_writer(void* /*context*/, int /*earlier_tries*/) {
  sqlite3_sleep(1);
  return 1;
}

/// Heddle's own readers soon let go, but another program may hold the file for ever.
int wait_for_readers(void* /*context*/, int earlier_tries) {
  constexpr int kPauseMs = 10;
  constexpr int kQuietMs = 1000;
  if (earlier_tries == kQuietMs / kPauseMs) os::note("the program waits until its recording is no longer being read");
  sqlite3_sleep(kPauseMs);
  return 1;
}

using Resetting = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_reset)>;

}  // namespace

void Database::Closer::operator()(sqlite3* connection) const { sqlite3_close_v2(connection); }
void Database::Closer::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

// To SQLite some bare names are not files.
Database::Database(const std::string& path) : path_(path.starts_with('/') ? path : "./" + path) { connect(); }

/// It opens for reading alone where it may not write.
void Database::connect() {
  const int code =
      sqlite3_open_v2(path_.c_str(), std::out_ptr(connection_), SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  check(code);
  sqlite3_busy_handler(connection_.get(), wait_for_writer, nullptr);
}

bool Database::is_open_as(int descriptor) const {
  struct stat status{};
  return fstat(descriptor, &status) == 0 &&
         identity_ == std::pair<std::uint64_t, std::uint64_t>(status.st_dev, status.st_ino);
}

void Database::prepare_for_writing() {
  // SQLite does not tell its descriptor.
  const long limit = sysconf(_SC_OPEN_MAX);
  for (descriptor_ = 0; !is_open_as(descriptor_); ++descriptor_) {
    if (descriptor_ >= limit) throw Problem("another file has taken its name");
  }
  sqlite3_busy_handler(connection_.get(), wait_for_readers, nullptr);
  // What a process has written survives it, so only a power cut could call for the wait for the disk.
  execute("PRAGMA synchronous = OFF; PRAGMA secure_delete = OFF");
}

void Database::begin_writing() {
  if (!is_open_as(descriptor_)) {
    // The number may be a file of the program's by now, so SQLite must neither write to it nor close it.
    statements_.clear();
    sqlite3_db_release_memory(connection_.release());
    connect();
    prepare_for_writing();
  }
  execute("BEGIN");
}

Database Database::create(const std::string& path) {
  struct stat status{};
  if (const os::File file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
      file.descriptor() < 0 || fstat(file.descriptor(), &status) != 0) {
    if (errno == EEXIST) throw NameTaken(std::strerror(errno));
    throw Problem(std::strerror(errno));
  }
  try {
    Database database(path);
    // SQLite settles for reading if its first attempt fails, for whatever reason.
    if (sqlite3_db_readonly(database.connection_.get(), "main") != 0) throw Problem(std::strerror(errno));
    database.identity_ = {status.st_dev, status.st_ino};
    database.prepare_for_writing();
    database.execute(format("PRAGMA page_size = 8192; BEGIN; PRAGMA application_id = %u; PRAGMA user_version = %u",
                            kApplicationId, kFormatVersion)
                         .c_str());
    for (const std::string& statement : schema()) database.execute(statement.c_str());
    return database;
  } catch (...) {
    remove_recording(path);  // It would be empty, and stand in the way of the next run.
    throw;
  }
}

Database Database::open(const std::string& path) {
  check_file_header(path);
  Database database(path);
  sqlite3* const connection = database.connection_.get();
  sqlite3_db_config(connection, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
  sqlite3_db_config(connection, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
  database.execute("PRAGMA query_only = ON; PRAGMA cell_size_check = ON; BEGIN");
  database.check_schema();
  return database;
}

/// With no view, trigger or computed column, a query runs nothing that the file supplies.
void Database::check_schema() {
  std::set<std::string> found;
  run("SELECT ifnull(sql, '') FROM sqlite_master", {},
      [&](sqlite3_stmt* row) { found.emplace(reinterpret_cast<const char*>(sqlite3_column_text(row, 0))); });
  if (found != schema()) throw Damage("its tables are not those of a recording");
}

void Database::check(int code) const {
  if (code == SQLITE_OK || code == SQLITE_DONE) return;
  const std::string message = sqlite3_errmsg(connection_.get());
  const int system_error = sqlite3_system_errno(connection_.get());
  if (sqlite3_extended_errcode(connection_.get()) == SQLITE_READONLY_ROLLBACK) {
    throw Problem(
        "the recording was cut off in a launch, and undoing that needs leave to write\n"
        "  hint: copy it and its '-journal' file to a folder of your own");
  }
  // When it cannot create a file, SQLite tries to read it, and then reports only that failure.
  if (code == SQLITE_CANTOPEN && system_error == ENOENT)
    throw Problem("its journal cannot be created: the disk is full, or the folder is read-only");
  switch (code) {
    case SQLITE_FULL: throw Problem("the disk is full");
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN: throw Problem(system_error != 0 ? std::strerror(system_error) : message);
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
    case SQLITE_TOOBIG:
    case SQLITE_ERROR: throw Damage(message);
    default: throw Problem(message);
  }
}

void Database::execute(const char* sql) { check(sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr)); }

sqlite3_stmt* Database::prepare(const std::string& sql) {
  auto& statement = statements_[sql];
  if (statement == nullptr)
    check(sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, std::out_ptr(statement), nullptr));
  return statement.get();
}

void Database::run(const std::string& sql, Parameters parameters, FunctionRef<void(sqlite3_stmt*)> visit) {
  const Resetting statement(prepare(sql), sqlite3_reset);
  int index = 0;
  for (const std::uint64_t parameter : parameters) {
    check(sqlite3_bind_int64(statement.get(), ++index, static_cast<sqlite3_int64>(parameter)));
  }
  int code = 0;
  while ((code = sqlite3_step(statement.get())) == SQLITE_ROW) visit(statement.get());
  check(code);
}

std::optional<std::uint64_t> Database::number(const char* sql, Parameters parameters) {
  std::optional<std::uint64_t> result;
  run(sql, parameters, [&](sqlite3_stmt* row) {
    if (sqlite3_column_type(row, 0) != SQLITE_NULL) result = sqlite3_column_int64(row, 0);
  });
  return result;
}

std::uint64_t Database::insert(const char* table, Cells cells) {
  std::string sql = std::string("INSERT OR REPLACE INTO ") + table + " VALUES(";
  for (std::size_t count = 0; count < cells.size(); ++count) sql += "?,";
  const Resetting statement(prepare(sql + "?)"), sqlite3_reset);
  sqlite3_stmt* const row = statement.get();
  int index = 0;
  const Overloaded bind{
      [&](std::string* text) {
        return sqlite3_bind_text64(row, ++index, text->data(), text->size(), SQLITE_STATIC, SQLITE_UTF8);
      },
      [&](ByteView* blob) { return sqlite3_bind_blob64(row, ++index, blob->data(), blob->size(), SQLITE_STATIC); },
      [&](auto* number) { return sqlite3_bind_int64(row, ++index, static_cast<sqlite3_int64>(*number)); }};
  for (const Cell& cell : cells) check(std::visit(bind, cell));
  std::uint64_t checksum = checksum_of(table, cells);
  check(bind(&checksum));
  check(sqlite3_step(row));
  return checksum;
}

void Database::select(const char* table, std::string_view clauses, Parameters parameters, Cells cells,
                      FunctionRef<void(std::uint64_t)> visit) {
  run(std::string("SELECT * FROM ") + table + " " + std::string(clauses), parameters, [&](sqlite3_stmt* row) {
    int index = 0;
    const auto next_blob = [&] {
      const auto* bytes = static_cast<const std::byte*>(sqlite3_column_blob(row, index));
      return ByteView(bytes, sqlite3_column_bytes(row, index++));
    };
    const Overloaded read{
        [&](std::string* text) { *text = as_text(next_blob()); }, [&](ByteView* blob) { *blob = next_blob(); },
        [&]<typename Number>(Number* number) { *number = static_cast<Number>(sqlite3_column_int64(row, index++)); }};
    for (const Cell& cell : cells) std::visit(read, cell);
    std::uint64_t checksum = 0;
    read(&checksum);
    if (checksum != checksum_of(table, cells))
      throw Damage(format("a row of the table '%s' fails its checksum", table));
    for (const Cell& cell : cells) {
      if (const auto* text = std::get_if<std::string*>(&cell)) make_printable(**text);
    }
    visit(checksum);
  });
}

}  // namespace heddle::record
