// This machine's cards, and the state of their drivers.
#pragma once

#include "finding.hpp"
#include "workshop.hpp"

namespace bkma::cli::doctor {

enum class vendor : std::uint8_t { nvidia, amd, intel };

struct card {
  doctor::vendor vendor;
  std::string name;
  /// Empty if it has none.
  std::string driver;
  /// NVIDIA's, as in 90; otherwise 0.
  int capability = 0;
};

struct machine {
  std::vector<card> cards;
  /// What stands between a program and that vendor's cards. Empty if nothing does.
  std::optional<diagnosis> nvidia_fault;
  std::optional<diagnosis> amd_fault;

  bool has(vendor maker) const;
  /// Of the first NVIDIA card, or 80 if that is unknown.
  int capability() const;
};

machine survey(workshop& shop);

/// What follows `key` and a space, on each line of `output` that starts with them.
std::vector<std::string> answers(const std::string& output, const std::string& key);

}  // namespace bkma::cli::doctor
