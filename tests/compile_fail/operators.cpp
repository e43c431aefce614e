// Mis-declared operators, and last some unusual ones that are right. See messages_test.py.
#include <bkma/ops/filter.hpp>
#include <bkma/ops/recurrence.hpp>
#include <bkma/pattern/for_each.hpp>
#include <bkma/pattern/map.hpp>
#include <bkma/pattern/reduce.hpp>
#include <bkma/pattern/sweep.hpp>

namespace cases {

using bkma::forward;
using bkma::index;
using bkma::line_info;
using bkma::periodic;
using bkma::span;

extern const bkma::queue on;
extern const bkma::line_set<double> all;
extern const bkma::line_set<double, double, const double> read_only;
extern const bkma::view<double> reals;
extern const bkma::view<int> counts;
const auto real_points = bkma::per_point(reals);
const auto count_points = bkma::per_point(counts);
const auto point_results = bkma::point_output(reals);
const auto line_values = bkma::per_line(reals);
const auto line_results = bkma::line_output(reals);

struct from_zero {
  double start() const;
};

struct serial : from_zero {
  double step(double&, double, index) const;
};

struct parallel : serial {
  double combine(double, double) const;
};

struct weighted {
  static constexpr index width = 3;
  index reach, offset;
  double weight(index) const;
};

struct point {
  index offset;
  double operator()(auto, index) const { return 0; }
};

struct pair {
  double a, b;
};

struct map_not_const {
  double operator()(auto, index) { return 0; }
};
// error: a map operator is
void use(map_not_const op) { bkma::map(on, all, op, periodic); }

struct map_returns_nothing {
  void operator()(auto, index) const {}
};
// error: a map operator is
void use(map_returns_nothing op) { bkma::map(on, all, op, periodic); }

struct map_lacks_its_operand : point {};
// error: a map operator is
void use(map_lacks_its_operand op) { bkma::map(on, all, op, periodic, real_points); }

struct line_beside_a_reach {
  index reach;
  double operator()(bkma::line<double>, index) const;
};
// error: a map operator is
void use(line_beside_a_reach op) { bkma::map(on, all, op, periodic); }

struct map_swaps_i_and_a_real {
  double operator()(auto, double, index) const { return 0; }
};
// error: swapped
void use(map_swaps_i_and_a_real op) { bkma::map(on, all, op, periodic, real_points); }

struct map_swaps_i_and_a_count {
  double operator()(auto, int, index) const { return 0; }
};
// error: swapped
void use(map_swaps_i_and_a_count op) { bkma::map(on, all, op, periodic, count_points); }

struct map_swaps_i_and_an_auto {
  double operator()(auto, auto, index) const { return 0; }
};
// error: as an integer
void use(map_swaps_i_and_an_auto op) { bkma::map(on, all, op, periodic, real_points); }

struct map_swaps_operands {
  double operator()(auto, index, int, double) const { return 0; }
};
// error: as an integer
void use(map_swaps_operands op) { bkma::map(on, all, op, periodic, real_points, count_points); }

struct output_by_value {
  double operator()(auto, index, double) const { return 0; }
};
// error: by reference
void use(output_by_value op) { bkma::map(on, all, op, periodic, point_results); }

struct output_by_auto {
  double operator()(auto, index, auto) const { return 0; }
};
// error: by reference
void use(output_by_auto op) { bkma::map(on, all, op, periodic, point_results); }

struct reach_is_a_function : point {
  index reach() const;
};
// error: not functions
void use(reach_is_a_function op) { bkma::map(on, all, op, periodic); }

struct width_is_a_function : point {
  index width() const;
};
// error: not functions
void use(width_is_a_function op) { bkma::map(on, all, op, periodic); }

struct width_in_the_line {
  weighted prepare(line_info) const;
};
// error: `width` belongs
void use(width_in_the_line op) { bkma::map(on, all, op, periodic); }

struct width_with_no_offset {
  index width;
  double operator()(auto, index) const { return 0; }
};
// error: needs a member
void use(width_with_no_offset op) { bkma::map(on, all, op, periodic); }

struct real_offset {
  struct real {
    double offset;
  };
  index width;
  real at(index) const;
};
// error: needs a member
void use(real_offset op) { bkma::map(on, all, op, periodic); }

struct offset_hides_at : point {
  index width;
  point at(index) const;
};
// error: never be called
void use(offset_hides_at op) { bkma::map(on, all, op, periodic); }

struct at_swaps_i {
  index width;
  point at(double, index) const;
};
// error: swapped
void use(at_swaps_i op) { bkma::map(on, all, op, periodic, real_points); }

struct prepare_not_const : point {
  point prepare(line_info);
};
// error: `prepare(bkma::line_info
void use(prepare_not_const op) { bkma::map(on, all, op, periodic); }

struct prepare_template_lacks_its_operand : point {
  point prepare(line_info, auto) const { return {}; }
};
// error: `prepare(bkma::line_info
void use(prepare_template_lacks_its_operand op) { bkma::map(on, all, op, periodic); }

struct prepare_is_missing : point {};
// error: `prepare(bkma::line_info
void use(prepare_is_missing op) { bkma::map(on, all, op, periodic, line_values); }

struct prepare_truncates {
  point prepare(line_info, int) const;
};
// error: as an integer
void use(prepare_truncates op) { bkma::map(on, all, op, periodic, line_values); }

struct weight_not_const {
  index width, offset;
  double weight(index);
};
// error: Sum weight
void use(weight_not_const op) { bkma::map(on, all, op, periodic); }

struct weight_with_an_operand : weighted {};
// error: Sum weight
void use(weight_with_an_operand op) { bkma::map(on, all, op, periodic, real_points); }

struct window_with_no_combine {
  index width, offset;
  double start() const;
  double summarise(double) const;
};
// error: Summary combine
void use(window_with_no_combine op) { bkma::map(on, all, op, periodic); }

struct whole_weights : weighted {
  int weight(index) const;
};
// error: would truncate
void use(whole_weights op) { bkma::map(on, all, op, periodic); }

struct sum_start_not_const : weighted {
  double start();
};
// error: a map's `start`
void use(sum_start_not_const op) { bkma::map(on, all, op, periodic); }

struct sum_finish_template : weighted {
  double finish(auto, index) const { return 0; }
};
// error: a map's `finish`
void use(sum_finish_template op) { bkma::map(on, all, op, periodic); }

struct sum_start_left_behind {
  struct line {
    index offset;
    double weight(index) const;
  };
  index width;
  double start() const;
  line prepare(line_info) const;
};
// error: belong in the struct
void use(sum_start_left_behind op) { bkma::map(on, all, op, periodic); }

struct start_not_const : serial {
  double start();
};
// error: `State start() const`
void use(start_not_const op) { bkma::sweep(on, all, op, forward); }

struct state_owns_memory {
  std::string start() const;
  double step(std::string&, double, index) const;
};
// error: own no memory
void use(state_owns_memory op) { bkma::sweep(on, all, op, forward); }

struct state_of_another_type : serial {
  int start() const;
};
// error: `T step(State&
void use(state_of_another_type op) { bkma::sweep(on, all, op, forward); }

struct step_returns_nothing : from_zero {
  void step(double&, double, index) const;
};
// error: `T step(State&
void use(step_returns_nothing op) { bkma::sweep(on, all, op, forward); }

struct state_by_value : from_zero {
  double step(double, double, index) const;
};
// error: state as `State&`
void use(state_by_value op) { bkma::sweep(on, all, op, forward); }

struct state_by_const_reference : from_zero {
  double step(const double&, double, index) const;
};
// error: state as `State&`
void use(state_by_const_reference op) { bkma::sweep(on, all, op, forward); }

struct state_by_auto : from_zero {
  auto step(auto sum, auto x, index) const { return sum += x; }
};
// error: state as `State&`
void use(state_by_auto op) { bkma::sweep(on, all, op, forward); }

struct struct_state_by_value {
  pair start() const;
  double step(pair, double, index) const;
};
// error: state as `State&`
void use(struct_state_by_value op) { bkma::sweep(on, all, op, forward); }

struct step_swaps_x_and_i : from_zero {
  double step(double&, index, double) const;
};
// error: swapped
void use(step_swaps_x_and_i op) { bkma::sweep(on, all, op, forward); }

struct step_swaps_i_and_an_operand : from_zero {
  double step(double&, double, double, index) const;
};
// error: swapped
void use(step_swaps_i_and_an_operand op) { bkma::sweep(on, all, op, forward, real_points); }

struct step_output_by_value : from_zero {
  double step(double&, double, index, double) const;
};
// error: by reference
void use(step_output_by_value op) { bkma::sweep(on, all, op, forward, point_results); }

struct summarise_lacks_i : parallel {
  double summarise(auto) const { return 0; }
};
// error: `summarise` is
void use(summarise_lacks_i op) { bkma::sweep(on, all, op, forward); }

struct summarise_misspelt : parallel {
  double summarize(double, index) const;
};
// error: spells it
void use(summarise_misspelt op) { bkma::sweep(on, all, op, forward); }

struct no_summarise : parallel {
  double start(line_info) const;
};
// error: beside `combine`
void use(no_summarise op) { bkma::sweep(on, all, op, forward); }

struct combine_not_const : serial {
  double combine(auto, auto) { return 0; }
};
// error: `combine` is
void use(combine_not_const op) { bkma::sweep(on, all, op, forward); }

struct combine_in_place : serial {
  void combine(double&, double) const;
};
// error: `combine` is
void use(combine_in_place op) { bkma::sweep(on, all, op, forward); }

struct combine_truncates : serial {
  int combine(int, int) const;
};
// error: as an integer
void use(combine_truncates op) { bkma::sweep(on, all, op, forward); }

struct no_advance : serial {
  pair summarise(double, index) const;
  pair combine(pair, pair) const;
};
// error: `advance` is
void use(no_advance op) { bkma::sweep(on, all, op, forward); }

struct advance_not_const : parallel {
  double advance(double, double);
};
// error: `advance` is
void use(advance_not_const op) { bkma::sweep(on, all, op, forward); }

struct extend_by_value : parallel {
  double extend(double, double, index) const;
};
// error: `extend` is
void use(extend_by_value op) { bkma::sweep(on, all, op, forward); }

struct extend_template_lacks_i : parallel {
  void extend(auto&, double) const {}
};
// error: `extend` is
void use(extend_template_lacks_i op) { bkma::sweep(on, all, op, forward); }

struct close_is_private : parallel {
 private:
  double close(double) const;
};
// error: `close` is
void use(close_is_private op) { bkma::sweep(on, all, op, forward); }

struct close_without_combine : serial {
  double close(double) const;
};
// error: `close` is
void use(close_without_combine op) { bkma::sweep(on, all, op, forward); }

struct finish_lacks_the_line : serial {
  void finish(double) const;
};
// error: a sweep's `finish`
void use(finish_lacks_the_line op) { bkma::sweep(on, all, op, forward); }

struct finish_not_const : serial {
  void finish(double, line_info);
};
// error: a sweep's `finish`
void use(finish_not_const op) { bkma::sweep(on, all, op, forward); }

struct finish_is_missing : serial {};
// error: a sweep's `finish`
void use(finish_is_missing op) { bkma::sweep(on, all, op, forward, line_results); }

struct finish_by_value : serial {
  void finish(double, double) const;
};
// error: by reference
void use(finish_by_value op) { bkma::sweep(on, all, op, forward, line_results); }

struct close_left_behind {
  parallel prepare(line_info) const;
  double close(double) const;
};
// error: belong in the struct
void use(close_left_behind op) { bkma::sweep(on, all, op, forward); }

struct table_bytes_in_the_line {
  struct line : serial {
    index table_bytes;
  };
  line prepare(line_info) const;
};
// error: `table_bytes` belongs
void use(table_bytes_in_the_line op) { bkma::sweep(on, all, op, forward); }

struct recurrence_swaps_i {
  bkma::affine<double> operator()(double, double, index) const;
};
void use(recurrence_swaps_i op) {
  // error: swapped
  bkma::sweep(on, all, bkma::recurrence<double>(op), forward, real_points);
}

struct filter_lacks_its_operand {
  bkma::taps<double, 2> operator()(double) const;
};
// error: function of a bkma::filter
void use(filter_lacks_its_operand op) { bkma::map(on, all, bkma::filter<2>(op), periodic); }

struct total : from_zero {
  void step(double&, double, index) const;
  void finish(double, double&) const;
};

struct reduce_lacks_its_operand : total {};
// error: a reduce operator needs
void use(reduce_lacks_its_operand op) { bkma::reduce(on, all, op, real_points, line_results); }

struct reduce_state_by_value : total {
  void step(double, double, index) const;
};
// error: state as `State&`
void use(reduce_state_by_value op) { bkma::reduce(on, all, op, line_results); }

struct reduce_closes : total {
  double combine(double, double) const;
  double close(double) const;
};
// error: has no `close`
void use(reduce_closes op) { bkma::reduce(on, all, op, line_results); }

struct reduce_has_no_result : total {};
// error: needs a line_output or a line_sum
void use(reduce_has_no_result op) { bkma::reduce(on, all, op); }

struct reduce_writes_points : total {
  void step(double&, double, index, double&) const {}
  double start() const { return 0; }
};
// error: no result for each point
void use(reduce_writes_points op) { bkma::reduce(on, all, op, point_results, line_results); }

struct update_by_value {
  double operator()(auto, index, double) const { return 0; }
};
// error: by reference
void use(update_by_value op) { bkma::map(on, all, op, periodic, bkma::point_update(reals)); }

struct neighbours_as_a_value {
  double operator()(auto, index, double) const { return 0; }
};
void use(neighbours_as_a_value op) {
  // error: a map operator is
  bkma::map(on, all, op, periodic, bkma::neighbours(reals, periodic));
}

// error: not for each line
void use(const bkma::point_scratch<double>& values) { bkma::per_line(values); }

struct sweep_of_read_only_lines : serial {};
// error: a read-only array cannot be updated
void use(sweep_of_read_only_lines op) { bkma::sweep(on, read_only, op, forward); }

struct map_after_the_reduce : point {};
void use(map_after_the_reduce op) {
  // error: a read-only array cannot be updated
  bkma::run(on, read_only, bkma::reduce_step(total{}, line_results), bkma::map_step(op, periodic));
}

// error: the output is a read-only array
void use(const bkma::view<const double>& output) { bkma::lines(reals, output, 0); }

struct composite {
  using is_step = void;
  void add_to(bkma::recipe&, const bkma::line_set<double>&) const;
};
// error: works in the element type of its output
void use(composite step) { bkma::run(on, bkma::working_in<float>(all), step); }

struct team_lacks_its_operand {
  void operator()(auto&, span<double>) const {}
};
// error: a for_each operator is
void use(team_lacks_its_operand op) { bkma::for_each(on, all, op, line_values); }

struct team_output_by_value {
  void operator()(auto&, span<double>, double) const {}
};
// error: by reference
void use(team_output_by_value op) { bkma::for_each(on, all, op, line_results); }

struct item_swapped {
  void operator()(auto&, double, index) const {}
};
// error: swapped
void use(item_swapped op) { bkma::for_each(on, bkma::items(1), op, line_values); }

struct registers_not_static {
  int registers;
  void operator()(auto&, span<double>) const {}
};
// error: `registers` is
void use(registers_not_static op) { bkma::for_each(on, all, op); }

/// Checks a step as a call does, without the time that its schedules take to compile.
template <class Step>
using work_of = decltype(std::declval<Step>().template bind<double>(
    std::declval<bkma::detail::trip_binder&>()));

void accept(const auto& step) { static_assert(sizeof(work_of<decltype(step)>) > 0); }

struct narrow_position {
  double operator()(auto, int, double, int) const { return 0; }
};
void use(narrow_position op) { accept(bkma::map_step(op, periodic, real_points, count_points)); }

struct real_position : from_zero {
  double step(double&, float, double) const;
};
void use(real_position op) { accept(bkma::sweep_step(op, forward)); }

struct count_as_an_index {
  double operator()(auto, index, index) const { return 0; }
};
void use(count_as_an_index op) { accept(bkma::map_step(op, periodic, count_points)); }

struct overloads {
  double operator()(auto, index, int) const { return 0; }
  double operator()(auto, index, double) const { return 0; }
};
void use(overloads op) { accept(bkma::map_step(op, periodic, real_points)); }

struct forwarding_references : from_zero {
  auto step(auto&& most, auto x, auto, auto&& out) const { return out = most = std::max(most, x); }
};
void use(forwarding_references op) { accept(bkma::sweep_step(op, forward, point_results)); }

struct no_state {
  struct none {};
  none start() const;
  double step(none, double, index) const;
};
void use(no_state op) { accept(bkma::sweep_step(op, forward)); }

struct finish_for_other_calls : serial {
  void finish(double, double&) const;
};
void use(finish_for_other_calls op) { accept(bkma::sweep_step(op, forward)); }

struct data_with_the_names_of_functions : weighted {
  index start;
};
void use(data_with_the_names_of_functions op) { accept(bkma::map_step(op, periodic)); }

struct private_width {
  double operator()(auto, index) const { return width * weight; }

 private:
  double width = 1, weight = 1;
};
void use(private_width op) { accept(bkma::map_step(op, periodic)); }

struct helper_called_width {
  index reach;
  index width() const;
  double operator()(auto, index) const { return 0; }
};
void use(helper_called_width op) { accept(bkma::map_step(op, periodic)); }

struct final_and_static final {
  static double start();
  static double step(double&, double, index);
};
void use(final_and_static op) { accept(bkma::sweep_step(op, forward)); }

void use(double (*function)(bkma::line<double>, index)) {
  accept(bkma::map_step(function, periodic));
}

}  // namespace cases
