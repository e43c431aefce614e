#include "own_step.hpp"

#include <bkma/ops/built_in.hpp>

#include <dlfcn.h>

namespace bkma::python {
namespace {

using detail::jit::operator_alignment;
using jit_outline = detail::jit::outline;

constexpr index operator_in_image = detail::round_up(sizeof(jit_outline), operator_alignment);

/// All array operands are laid out as this one is.
using any_array_operand = detail::array_operand<const void, detail::role::point_value>;

/// The bytes of a work, which live as long as the plan.
std::byte* room_for_work(detail::call_builder& call, index bytes) {
  struct alignas(operator_alignment) block {
    std::byte bytes[operator_alignment];
  };
  const auto blocks = static_cast<std::size_t>(detail::divide_up(bytes, sizeof(block)));
  return reinterpret_cast<std::byte*>(call.objects().make<std::vector<block>>(blocks).data());
}

detail::footprint footprint_of(const own_operand& operand, const buffer& array,
                               detail::call_builder& call) {
  view<std::byte> values = array.first_bytes();
  if (operand.is_copied) {
    recipe passes(call);
    void* table = const_cast<void*>(detail::library_table_of(passes, array.copied_words()));
    values = {static_cast<std::byte*>(table), array.shape()};
  }
  detail::footprint seen = detail::footprint("", values).with_elements_of(array.element_bytes());
  seen.written = detail::is_output(operand.kind);
  return seen;
}

}  // namespace

compiled_step::compiled_step(std::string work_spelling, std::span<const std::byte> image)
    : spelling(std::move(work_spelling)) {
  std::memcpy(static_cast<void*>(&outline), image.data(), sizeof outline);
  const auto op =
      image.subspan(operator_in_image, static_cast<std::size_t>(outline.operator_bytes));
  default_operator.assign(op.begin(), op.end());
}

compiled_step compiled_step::load(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    detail::fail(error_kind::device, "cannot load a compiled operator: ",
                 dlerror(),  // NOLINT(concurrency-mt-unsafe): glibc has one for each thread.
                 "; if programs may not run from that folder, set TMPDIR to another");
  }
  const auto* image = static_cast<const std::byte*>(dlsym(library, "bkma_image"));
  const index bytes =
      operator_in_image + reinterpret_cast<const jit_outline*>(image)->operator_bytes;
  compiled_step step("", {image, static_cast<std::size_t>(bytes)});
  step.cpu = *static_cast<const detail::cpu::kernel_entries*>(dlsym(library, "bkma_entries"));
  return step;
}

void untyped_boundary::write_to(std::byte* place) const {
  std::memcpy(place, &mode, sizeof mode);
  // The value is aligned to its size, or to 16 bytes.
  std::ranges::copy(std::as_bytes(std::span(value)),
                    place + std::min<std::size_t>(value.size(), 16));
}

work_type own_step::type() const {
  return {this, compiled.spelling, compiled.outline.work_bytes, compiled.outline.work_alignment};
}

std::span<std::byte> own_step::bind(detail::trip_binder& binder, const detail::kernel_set* alone,
                                    index working_bytes) const {
  const jit_outline& layout = compiled.outline;
  detail::step_needs needs = layout.needs;
  std::byte* work = room_for_work(binder.call(), layout.work_bytes);
  std::ranges::copy(compiled.default_operator, work + layout.operator_at);
  std::byte* own_numbers = work + layout.operator_at;
  if (window) {
    if (!layout.takes_window)
      detail::refuse("window is given, but the operator's first base is not window_at_run_time");
    const auto [offset, width] = *window;
    const detail::jit::window_at_run_time sizes{std::max(-offset, offset + width - 1), width,
                                                offset};
    own_numbers = std::ranges::copy(std::as_bytes(std::span(&sizes, 1)), own_numbers).out;
    needs.reach = sizes.reach;
    needs.width = width;
    needs.offset = offset;
  }
  if (fades && layout.fades) {
    needs.fades = {*fades};
    std::memcpy(work + layout.fades_at, &needs.fades, sizeof needs.fades);
  }
  std::ranges::copy(std::as_bytes(std::span(numbers)), own_numbers);
  if (outside) {
    outside->write_to(work);
    needs.outside = outside->mode;
  }

  binder.begin_step(needs.reduces);
  detail::plain_list<detail::bound_step::address> addresses;
  int point_operands = 0;
  for (const own_operand& operand : operands) {
    const index at = layout.operands_at[operand.slot];
    if (!operand.array) {
      const detail::scratch_operand<std::byte> bound{
          binder.bind_scratch(operand.scratch_count, operand.scratch_element_bytes),
          operand.scratch_count};
      std::memcpy(work + at, &bound, sizeof bound);
      continue;
    }
    const detail::footprint array = footprint_of(operand, *operand.array, binder.call());
    const detail::operand_layout placed = binder.bind_array(array, operand.kind);
    const any_array_operand bound{array.data, placed.lines, placed.stride, placed.length};
    std::memcpy(work + at, &bound, sizeof bound);
    addresses.push_back({at, 0});
    if (operand.outside)
      operand.outside->write_to(work + at + detail::round_up(sizeof bound, array.alignment));
    if (operand.kind < detail::role::point_value) continue;
    const int number = point_operands++;
    if (needs.kind == detail::pattern::sweep && operand.kind == detail::role::point_value &&
        !operand.outside && number < detail::most_staged_operands)
      needs.operands[number].lies_at(array.element_bytes, placed.lines, placed.stride);
  }

  detail::bound_step& step = binder.end_step(needs);
  step.type = this;
  step.bytes = work;
  step.size = layout.work_bytes;
  step.addresses = addresses;
  step.kernels = alone;
  detail::check_and_complete(step.needs, working_bytes);
  return {own_numbers, numbers.size()};
}

}  // namespace bkma::python
