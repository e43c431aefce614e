// A step of the user's own, which was compiled at run time. Its work is put together as bytes.
#pragma once

#include "buffer.hpp"
#include "card_kernels.hpp"

#include <bkma/jit/outline.hpp>

namespace bkma::python {

/// What the compiler has made of a step.
struct compiled_step {
  /// `image` has the bytes of a `jit::image`. This is for a card, whose kernels come later.
  compiled_step(std::string work_spelling, std::span<const std::byte> image);

  /// Loads a step's library for the CPU. It stays loaded as long as the process.
  static compiled_step load(const std::string& path);

  std::string spelling;
  detail::jit::outline outline;
  std::vector<std::byte> default_operator;
  detail::cpu::kernel_entries cpu;
};

/// A `boundary` of a type that is known only by its bytes.
struct untyped_boundary {
  void write_to(std::byte* place) const;

  boundary_mode mode;
  std::string value;
};

struct own_operand {
  detail::role kind;
  /// Its number among the operands in the outline.
  int slot;
  /// Empty for scratch.
  std::optional<buffer> array;
  /// The plan owns a copy of the array, which is on the host.
  bool is_copied = false;
  /// Set for `neighbours`.
  std::optional<untyped_boundary> outside = std::nullopt;
  index scratch_count = 0;
  index scratch_element_bytes = 0;
};

struct own_step {
  /// The type is told from all others by the step's address, so the step must not move.
  work_type type() const;

  /// Adds the step to the binder's trip, and returns its operator's bytes there.
  std::span<std::byte> bind(detail::trip_binder& binder, const detail::kernel_set* alone,
                            index working_bytes) const;

  compiled_step compiled;
  /// The bytes that a traced operator starts with.
  std::string numbers;
  /// Set for a map.
  std::optional<untyped_boundary> outside;
  std::vector<own_operand> operands;
  /// Its offset and its width, if the operator is a `window_at_run_time`.
  std::optional<std::pair<index, index>> window;
  /// Replaces the points of the operator's `fades`.
  std::optional<index> fades;
};

}  // namespace bkma::python
