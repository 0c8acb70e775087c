#pragma once

#include <expected>
#include <memory>
#include <string>
#include <utility>

namespace heddle {

/// Why something failed, in words for the user: what happened and, where known, what to do.
struct Error {
  std::string message;
};

/// A value, or the reason that there is none.
template <typename T>
class [[nodiscard]] Result : public std::expected<T, Error> {
 public:
  Result(T value) : std::expected<T, Error>(std::in_place, std::move(value)) {}
  Result(Error error) : std::expected<T, Error>(std::unexpect, std::move(error)) {}
};

/// Success, which costs one null pointer, or the reason for a failure.
class [[nodiscard]] Status {
 public:
  Status() = default;
  Status(Error error) : error_(std::make_unique<Error>(std::move(error))) {}

  explicit operator bool() const { return error_ == nullptr; }
  const Error& error() const { return *error_; }

 private:
  std::unique_ptr<Error> error_;
};

}  // namespace heddle
