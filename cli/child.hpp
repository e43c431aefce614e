// Starts other programs. No shell sees their arguments.
#pragma once

#include <spawn.h>

#include <map>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

namespace bkma::cli {

using arguments = std::vector<std::string>;
using variables = std::map<std::string, std::string>;

struct cannot_start : std::system_error {
  using std::system_error::system_error;
};

std::optional<std::string> environment_variable(const char* name);

/// The child has this process's environment, with `changes`.
pid_t start_child(arguments command, const variables& changes,
                  const posix_spawn_file_actions_t* files, const posix_spawnattr_t* attributes);

/// Runs a program on this process's own streams, passes on the signals that are sent here, and
/// returns its exit status as a shell would.
int run_in_foreground(const arguments& command, const variables& changes);

/// As a user would type it.
std::string command_line(const arguments& command);

}  // namespace bkma::cli
