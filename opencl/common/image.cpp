#include "image.hpp"

#include <fmt/core.h>
#include <zlib.h>
#include <nlohmann/json.hpp>

namespace bkma::opencl {

// NOLINTBEGIN: the macros' own code.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(parameter, space, bytes, name, type, qualifiers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(kernel_signature, name, attributes, parameters, required_group)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(image, kind, architecture, assembler_level, prints, kernels)
// NOLINTEND

namespace {

std::string first_line_for(std::string_view rest) {
  const auto checksum = crc32_z(0, reinterpret_cast<const Bytef*>(rest.data()), rest.size());
  return fmt::format("bkma-opencl 1 {:08x}\n", checksum);
}

}  // namespace

std::string to_binary(const image& compiled) {
  const std::string rest = nlohmann::json(compiled).dump() + '\n' + compiled.code;
  return first_line_for(rest) + rest;
}

std::optional<image> from_binary(std::string_view binary) try {
  const std::string_view rest = binary.substr(binary.find('\n') + 1);
  if (!binary.starts_with(first_line_for(rest))) return std::nullopt;
  const std::size_t description = rest.find('\n');
  auto found = nlohmann::json::parse(rest.substr(0, description)).get<image>();
  found.code = rest.substr(description + 1);
  return found;
} catch (const nlohmann::json::exception&) {
  return std::nullopt;
}

}  // namespace bkma::opencl
