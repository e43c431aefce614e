#include "command.hpp"

#include "common/failure.hpp"
#include "numbers.hpp"

#include <bkma/core/view.hpp>

#include <fmt/core.h>

namespace bkma::cli {

void common_flags::report(const queue& on, const json& facts, const std::string& text) const {
  if (!as_json)
    return fmt::print("Device:    {}: {}\n{}", to_string(on.backend()), on.name(), text);
  json all{{"device", to_string(on.backend())}, {"device_name", on.name()}};
  all.update(facts);
  fmt::print("{}\n", json_text(all, 2));
}

std::string json_text(const json& facts, int indent) {
  return facts.dump(indent, ' ', false, json::error_handler_t::replace);
}

void tell_user(const std::string& line) { std::fputs((line + "\n").c_str(), stderr); }

void exit_with(int status) {
  if (status != 0) throw CLI::RuntimeError(status);
}

CLI::App* add_subcommand(CLI::App& parent, const std::string& name, const std::string& purpose,
                         bool& as_json) {
  CLI::App* command = parent.add_subcommand(name, purpose);
  command->set_version_flag("--version", "bkma " BKMA_VERSION);
  command->add_flag("--json", as_json, "Print one JSON object instead of text");
  return command;
}

CLI::App* add_subcommand(CLI::App& parent, const std::string& name, const std::string& purpose,
                         common_flags& flags) {
  CLI::App* command = add_subcommand(parent, name, purpose, flags.as_json);
  command->add_option("--device", flags.device,
                      "auto, gpu, cpu[:THREADS], cuda[:INDEX], hip[:INDEX], omp[:INDEX] or "
                      "sycl[:gpu|:cpu|:INDEX]; auto by default");
  return command;
}

dims parse_shape(const std::string& text) {
  if (std::ranges::count(text, ',') != 2)
    apps::fail("--shape is '{}', but must be three sizes: n0,n1,n2", text);
  dims shape;
  std::istringstream sizes(text + ",");
  for (std::string size; std::getline(sizes, size, ',');) {
    shape.push_back(parse_count(fmt::format("--shape's n{}", shape.rank()), trimmed(size)));
  }
  // A view refuses a shape whose size overflows.
  return view<double>(nullptr, shape).shape();
}

}  // namespace bkma::cli
