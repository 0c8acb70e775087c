#include "record/file/compression.hpp"

#include <zstd.h>

#include "record/problem.hpp"

namespace heddle::record {

Compressor::Compressor(int level) : level_(level), context_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  if (context_ == nullptr) throw Problem("out of memory");
}

ByteView Compressor::operator()(ByteView bytes) {
  buffer_.resize(std::max(buffer_.size(), ZSTD_compressBound(bytes.size())));
  const std::size_t size =
      ZSTD_compressCCtx(context_.get(), buffer_.data(), buffer_.size(), bytes.data(), bytes.size(), level_);
  if (ZSTD_isError(size) != 0) throw Problem(ZSTD_getErrorName(size));
  return {buffer_.data(), size};
}

Decompressor::Decompressor(std::size_t most_bytes)
    : most_bytes_(most_bytes), context_(ZSTD_createDCtx(), ZSTD_freeDCtx) {
  if (context_ == nullptr) throw Problem("out of memory");
}

ByteView Decompressor::operator()(ByteView frame) {
  // zstd's marks for a bad or an unknown size are the two largest numbers.
  const unsigned long long size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > most_bytes_) throw Damage("compressed data states an impossible size");
  buffer_.resize(std::max<std::size_t>(buffer_.size(), size));
  if (ZSTD_decompressDCtx(context_.get(), buffer_.data(), size, frame.data(), frame.size()) != size) {
    throw Damage("compressed data cannot be expanded");
  }
  return {buffer_.data(), static_cast<std::size_t>(size)};
}

}  // namespace heddle::record
