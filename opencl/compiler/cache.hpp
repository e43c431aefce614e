// Executables on disk, by the hash of all that they are made from. An entry appears by an atomic
// rename and has a checksum, so processes share the folder with no lock. It is only an aid: what
// cannot be read is compiled again, and what cannot be written is not kept.
#pragma once

#include <common/image.hpp>

#include <filesystem>

namespace bkma::opencl {

class cache {
 public:
  cache();

  /// Where a source that came from no file will be kept. Empty if there is no cache.
  std::filesystem::path place_for_source(std::string_view source) const;
  void keep_source(std::string_view source) const;

  std::optional<image> find(std::string_view inputs) const;
  void keep(std::string_view inputs, const image& made) const;

 private:
  std::filesystem::path place_for(std::string_view hashed, const char* extension) const;

  std::filesystem::path folder_;
};

}  // namespace bkma::opencl
