// What a detector reports of a collision.
#pragma once

#include "../physics/event.hpp"
#include "../physics/model.hpp"

#include <string>
#include <variant>
#include <vector>

namespace bkma::mem {

enum class object_kind : std::uint8_t { electron, muon, tau, b_jet, light_jet };

struct object {
  object_kind kind;
  int charge;
  momentum p;
};

struct observation {
  std::vector<object> objects;
  momentum missing{};
  /// If not empty, why it cannot be weighed.
  std::string problem;
  /// What the event counts for in its sample. It may be negative.
  double generator_weight = 1;
};

/// The objects that pass the cuts, or why they are the wrong ones. A reason holds no comma.
std::variant<event, std::string> select(const observation& seen, const model& given);

}  // namespace bkma::mem
