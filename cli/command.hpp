// What the subcommands share: their common flags, and how they report.
#pragma once

#include <bkma/backend/queue.hpp>
#include <bkma/core/dims.hpp>

#include <CLI/App.hpp>
#include <nlohmann/json.hpp>

namespace bkma::cli {

using json = nlohmann::ordered_json;

struct common_flags {
  /// Empty unless given.
  std::string device;
  bool as_json = false;

  /// `otherwise` stands in for a missing --device.
  queue open_queue(const std::string& otherwise = "auto") const {
    return library_queue(device.empty() ? otherwise : device);
  }

  /// Prints `facts` or `text`, after the device that they are about.
  void report(const queue& on, const json& facts, const std::string& text) const;
};

/// Bytes that are not UTF-8, which another program may give, become U+FFFD.
std::string json_text(const json& facts, int indent = -1);

/// A line on standard error, which may be closed.
void tell_user(const std::string& line);

/// Ends a subcommand with this exit status.
void exit_with(int status);

CLI::App* add_subcommand(CLI::App& parent, const std::string& name, const std::string& purpose,
                         bool& as_json);

/// For those that work on a device.
CLI::App* add_subcommand(CLI::App& parent, const std::string& name, const std::string& purpose,
                         common_flags& flags);

/// Reads "n0,n1,n2".
dims parse_shape(const std::string& text);

void add_advect(CLI::App& parent);
void add_plan(CLI::App& parent);
void add_bench(CLI::App& parent);
void add_doctor(CLI::App& parent);
void add_roofline(CLI::App& parent);
void add_watch(CLI::App& parent, const std::vector<std::string>& program);

}  // namespace bkma::cli
