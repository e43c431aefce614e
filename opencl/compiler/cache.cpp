#include "cache.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>
#include <llvm/Support/CachePruning.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/raw_ostream.h>

namespace bkma::opencl {
namespace {

std::filesystem::path chosen_folder() {
  const auto given = llvm::sys::Process::GetEnv("BKMA_OPENCL_CACHE");
  if (given && !given->empty()) return *given == "off" ? "" : std::filesystem::absolute(*given);
  llvm::SmallString<128> users;
  if (!llvm::sys::path::cache_directory(users)) return {};
  return std::filesystem::path(users.c_str()) / "bkma/opencl";
}

void write_whole(const std::filesystem::path& file, std::string_view bytes) {
  llvm::consumeError(llvm::writeToOutput(file.string(), [bytes](llvm::raw_ostream& stream) {
    stream << bytes;
    stream.flush();
    // A stream that is destroyed with an error, as on a full disk, ends the process.
    auto& output = static_cast<llvm::raw_fd_ostream&>(stream);
    const std::error_code problem = output.error();
    output.clear_error();
    return llvm::errorCodeToError(problem);
  }));
}

}  // namespace

cache::cache() : folder_(chosen_folder()) {
  if (llvm::sys::fs::create_directories(folder_.string(), true, llvm::sys::fs::owner_all))
    folder_.clear();
}

std::filesystem::path cache::place_for(std::string_view hashed, const char* extension) const {
  if (folder_.empty()) return {};
  const auto hash = llvm::BLAKE3::hash<16>(llvm::arrayRefFromStringRef(hashed));
  // LLVM prunes only files with this prefix, so a user's own are safe in the folder.
  return folder_ / ("llvmcache-" + llvm::toHex(hash, true) + extension);
}

std::filesystem::path cache::place_for_source(std::string_view source) const {
  return place_for(source, ".cl");
}

void cache::keep_source(std::string_view source) const {
  if (!folder_.empty()) write_whole(place_for_source(source), source);
}

std::optional<image> cache::find(std::string_view inputs) const {
  // Read rather than mapped, since the file may be cut short meanwhile.
  const auto entry = llvm::MemoryBuffer::getFileAsStream(place_for(inputs, ".bin").string());
  if (!entry) return std::nullopt;
  return from_binary((*entry)->getBuffer());
}

void cache::keep(std::string_view inputs, const image& made) const {
  if (folder_.empty()) return;
  write_whole(place_for(inputs, ".bin"), to_binary(made));
  llvm::CachePruningPolicy policy;
  policy.Expiration = std::chrono::days(30);
  policy.MaxSizeBytes = std::uint64_t{1} << 30U;
  policy.MaxSizePercentageOfAvailableSpace = 0;
  llvm::pruneCache(folder_.string(), policy);
}

}  // namespace bkma::opencl
