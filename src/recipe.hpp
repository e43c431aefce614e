// A built-in operator as a list of passes, with the tables that they share.
#pragma once

#include <bkma/core/line_table.hpp>
#include <bkma/ops/built_in.hpp>
#include <bkma/pattern/for_each.hpp>

#include <functional>

namespace bkma::detail {

class recipe {
 public:
  template <class T>
  recipe(const call_context& call, const line_set<T>& lines)
      : call_(call), arguments_(footprints_of(lines)) {}

  const queue& on() const { return call_.on; }

  bool has_solo_teams() const { return !on().limits().gpu; }

  /// The fast memory that one item of a for_each should count on.
  index item_bytes(index wanted) const;

  /// Uninitialised memory that lives as long as the plan.
  template <class V>
  view<V> table(const dims& shape) {
    return {static_cast<V*>(allocate(checked_size(shape, sizeof(V)) * index{sizeof(V)})), shape};
  }

  /// A table that holds a copy of the values, whose size is a multiple of four bytes.
  template <class V>
  const V* upload_table(const std::vector<V>& values) {
    static_assert(sizeof(V) % 4 == 0);
    V* copy = table<V>({std::ssize(values)}).data();
    if (copy != nullptr) upload(copy, values.data(), std::ssize(values) * index{sizeof(V)});
    return copy;
  }

  /// Has an argument checked with the lines, before any pass runs.
  template <class V>
  void declare(const std::string& name, const view<V>& array) {
    arguments_.emplace_back(name, array);
  }

  /// The caller's own array if its elements are V, and else a table of them.
  template <class V>
  view<const V> read(const std::string& name, const coefficients& given);

  /// A pass that converts `from`, which has the shape of `to`.
  template <class V>
  void convert(const coefficients::any_view& from, const view<V>& to);

  /// A pass that makes a table. The caller's plan options do not apply to it.
  template <class Op, class... Operands>
  void prepare(index count, const Op& op, const Operands&... operands) {
    passes_.push_back(plan_steps<toolchain>(on(), items(count), {.scratch_budget = budget()},
                                            for_each_step(op, operands...))
                          .work);
  }

  struct line_shares {
    /// The lines that an item takes at a time, one for each member.
    index width;
    index items;
  };

  /// For a pass in which a member walks a whole line. The items are few, so that the pass costs
  /// little in a run that turns out not to need it.
  line_shares share_lines(index lines, index widest) const;

  /// A trip through the array.
  template <class T, class... Steps>
  void add(const line_set<T>& lines, const Steps&... steps) {
    plan_options options = call_.options;
    options.scratch_budget = budget();
    add(plan_steps<toolchain>(on(), lines, options, steps...).work);
  }

  /// Items whose scratch leaves the chip get an eighth of the array's size between them, or else
  /// what a few threads' buffers or one item need.
  template <class T>
  void limit_slots(index item_bytes, const line_set<T>& lines) {
    scratch_limit_ = std::max({lines.input().size() * index{sizeof(T)} / 8,
                               16 * tuning::kib * tuning::kib, item_bytes + 4 * tuning::kib});
  }

  /// Runs on the host after the passes are queued.
  void afterwards(std::function<void(device&)> action) { afterwards_ = std::move(action); }

  planned_call finish();

 private:
  void* allocate(index bytes);
  void upload(void* to, const void* from, index bytes) const;
  void add(std::unique_ptr<job> trip);
  index budget() const {
    return lesser(call_.options.scratch_budget - table_bytes_, scratch_limit_);
  }

  const call_context& call_;
  std::vector<footprint> arguments_;
  std::vector<std::unique_ptr<job>> passes_;
  std::vector<std::shared_ptr<void>> tables_;
  std::function<void(device&)> afterwards_;
  /// The pass that the summary describes.
  const job* first_trip_ = nullptr;
  index trips_ = 0;
  index table_bytes_ = 0;
  index scratch_limit_ = largest_index;
};

/// The lines of a pass after the first.
template <class T>
line_set<T> output_in_place(const line_set<T>& all) {
  return lines(all.output(), all.axis());
}

template <class T>
boundary<T> boundary_for(const boundary<double>& outside) {
  if (outside.mode != boundary_mode::constant) return outside.mode;
  return constant(static_cast<accumulator_t<T>>(outside.value));
}

/// Each operator's file has an `add_passes`, and compiles this for its types.
template <class T, class Step>
planned_call plan_built_in(const call_context& call, const line_set<T>& lines, const Step& step) {
  recipe passes(call, lines);
  add_passes(passes, lines, step);
  return passes.finish();
}

}  // namespace bkma::detail

#define BKMA_COMPILE(Step, T) \
  template planned_call plan_built_in(const call_context&, const line_set<T>&, const Step&)
