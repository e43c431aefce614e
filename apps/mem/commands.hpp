// What each command of bkma-mem does, and prints.
#pragma once

#include "weighing.hpp"

namespace bkma::mem {

struct command_line {
  std::string config;
  std::vector<std::string> entries;
  std::string device = "auto";
  bool as_json = false;
  /// Every command takes its `output` and `overwrite` from here.
  weighing files;

  hypothesis generated = tth;
  std::int64_t count = 1000;
  std::uint64_t seed = 0;

  std::string signal;
  std::vector<std::string> backgrounds;
};

void weigh_command(const command_line& given, const ranks& all);
void generate_command(const command_line& given);
void plot_command(const command_line& given);

}  // namespace bkma::mem
