#include "command.hpp"

#include "numbers.hpp"

#include <fmt/core.h>

namespace bkma::cli {

void common_flags::report(const queue& on, const json& facts, const std::string& text) const {
  if (!as_json)
    return fmt::print("Device:    {}: {}\n{}", to_string(on.backend()), on.name(), text);
  json all{{"device", to_string(on.backend())}, {"device_name", on.name()}};
  all.update(facts);
  fmt::print("{}\n", all.dump(2));
}

CLI::App* add_subcommand(CLI::App& parent, const std::string& name, const std::string& purpose,
                         common_flags& flags) {
  CLI::App* command = parent.add_subcommand(name, purpose);
  command->set_version_flag("--version", "bkma " BKMA_VERSION);
  command->add_option("--device", flags.device,
                      detail::concat(detail::device_choices, "; auto by default"));
  command->add_flag("--json", flags.as_json, "Print one JSON object instead of text");
  return command;
}

dims parse_shape(const std::string& text) {
  if (std::ranges::count(text, ',') != 2)
    detail::refuse("--shape is '", text, "', but must be three sizes: n0,n1,n2");
  dims shape;
  std::istringstream sizes(text + ",");
  for (std::string size; std::getline(sizes, size, ',');) {
    shape.push_back(parse_count(detail::concat("--shape's n", shape.rank()), trimmed(size)));
  }
  detail::checked_size(shape, sizeof(double));
  return shape;
}

}  // namespace bkma::cli
