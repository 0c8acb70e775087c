#pragma once

#include <memory>

#include "record/range.hpp"

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

namespace heddle::record {

/// Makes zstd frames. Each result lasts until the next call.
class Compressor {
 public:
  explicit Compressor(int level);
  ByteView operator()(ByteView bytes);

 private:
  int level_;
  std::shared_ptr<ZSTD_CCtx_s> context_;
  Bytes buffer_;
};

/// Each result lasts until the next call. Throws `Damage` at a frame that is bad, or holds more than `most_bytes`.
class Decompressor {
 public:
  explicit Decompressor(std::size_t most_bytes);
  ByteView operator()(ByteView frame);

 private:
  std::size_t most_bytes_;
  std::shared_ptr<ZSTD_DCtx_s> context_;
  Bytes buffer_;
};

}  // namespace heddle::record
