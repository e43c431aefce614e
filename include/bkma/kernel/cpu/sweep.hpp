// The loops of a sweep on the CPU, which run as SIMD across the lines of staged strips.
#pragma once

#include <bkma/kernel/cpu/lane_values.hpp>
#include <bkma/kernel/cpu/operand_staging.hpp>
#include <bkma/kernel/cpu/silence.hpp>
#include <bkma/kernel/step_needs.hpp>
#include <bkma/kernel/sweep_work.hpp>

#include <tuple>

namespace bkma::detail::cpu {

/// `Work` is the forward sweep, whichever way this one goes. The direction costs a CPU nothing at
/// run time, so an operator's two sweeps share their code.
template <class Types, class Work>
class block_sweeper {
  using T = typename Work::element;
  using Input = typename Types::input;
  using Output = typename Types::output;
  using program_type = decltype(Work::program);
  using line_type = typename Work::line_type;
  using line_op = std::remove_cvref_t<decltype(line_type::op)>;
  using operands_type = typename Work::operands_type;
  using state = typename Work::state;
  using summary = typename Work::summary;
  static constexpr index lanes = tuned::sweep_lines;
  static constexpr bool stages_operands = are_all_staged<decltype(program_type::point_operands)>;

 public:
  __attribute__((noinline)) block_sweeper(const Work& work, bool backward, const task& given,
                                          const worker& me)
      : work_(work),
        direction_(backward ? -1 : 1),
        task_(given),
        me_(me),
        input_(given.input.as<const Input>()),
        output_(given.output.as<Output>()),
        in_strips_(lines_in_strips(given.lines)),
        prepared_(prepare_lines(work, given, me, round_up(in_strips_, lanes))),
        states_(me.at<state>(me.layout.states_at)),
        summaries_(me.at<summary>(me.layout.summaries_at)) {
    stage_operators();
  }

  /// Before any segment is written: what this one does to a state.
  void save_summaries() {
    summarise(0);
    for (index l = 0; l < task_.lines; ++l) saved_summary(task_.segment, l) = summaries_[l];
  }

  void run() {
    if constexpr (Work::closed) {
      if (closes_alone()) summarise(forgotten_points());
    }
    find_entering_states();
    if (Work::reduces && task_.input.data != task_.output.data) copy_to_output();
    if (Work::reduces && me_.segments > 1) {
      if constexpr (Work::combines) {
        for (index l = 0; l < task_.lines; ++l)
          states_[l] = Work::advance(prepared(l), states_[l], saved_summary(task_.segment, l));
      }
    } else {
      walk<!Work::reduces>(0, states_, stepper{});
    }
    if constexpr (Work::fades) note_spoiled_lines();
    if (task_.segment != place(me_.segments - 1, me_.segments)) return;
    for (index l = 0; l < task_.lines; ++l)
      work_.finish(prepared(l), me_.lines, task_.first_line + l, states_[l]);
  }

 private:
  struct stepper {
    T operator()(const line_type& line, state& carried, const T& old, index i,
                 const operands_type& operands) const {
      return Work::step(line, carried, old, i, operands);
    }
  };

  struct extender {
    T operator()(const line_type& line, summary& piece, const T& old, index i,
                 const operands_type& operands) const {
      Work::extend(line, piece, old, i, operands);
      return old;
    }
  };

  /// The others are swept one by one. A strip is padded by sweeping a line several times, which is
  /// not for an operator that writes to its operands.
  static index lines_in_strips(index lines) {
    if (program_type::writes_points) return lines / lanes * lanes;
    return lines < tuned::fewest_lines_in_strip ? 0 : lines;
  }

  const line_type& prepared(index line) const { return line_at<Work>(prepared_, line); }
  /// Where the k-th of `count` things in the sweep's order lies. With a branch here, compilers
  /// would make two copies of each loop.
  index place(index k, index count) const {
    return (1 - direction_) / 2 * (count - 1) + direction_ * k;
  }
  index points() const { return task_.end - task_.begin; }
  bool is_part() const { return Work::fades && me_.overlap != nullptr; }
  bool closes_alone() const { return Work::closed && me_.segments == 1 && !is_part(); }

  /// With an operand for each point, a line that is 0 need not be silent.
  static constexpr bool settles() {
    if constexpr (declares_fading<decltype(program_type::op)> && operands_type::empty()) {
      return std::is_arithmetic_v<accumulator_t<Input>> && holds_only_reals<state>();
    } else {
      return false;
    }
  }

  /// The first points of a closed line, which have no effect on the state that comes round.
  index forgotten_points() const {
    if constexpr (fading_sweep<Work>) {
      const fading& fades = work_.program.op.fades;
      if (fades.points != unbounded && !fades.is_conditional)
        return greater<index>(points() - greater<index>(fades.points, 1), 0);
    }
    return 0;
  }

  /// A NaN does not fade. If it was among the forgotten points, it has yet to come round the line.
  void note_spoiled_lines() const {
    const state* last = states_;
    if (is_part()) {
      return for_each_line([last, spoiled = me_.overlap->spoiled](index l, const line_type& line) {
        spoiled[l] = !Work::is_finite(line, last[l]);
      });
    }
    if (!closes_alone() || forgotten_points() == 0) return;
    const auto not_a_number = static_cast<T>(NAN);
    for (index l = 0, end = task_.lines; l < end; ++l) {
      if (Work::is_finite(prepared(l), last[l])) continue;
      copy_block(me_.simd, output_.bundle_from(l), block<const T>{&not_a_number, 0, 0}, 1,
                 points());
    }
  }

  /// A reduce leaves its lines as they are, also in a separate output.
  void copy_to_output() const {
    for (index l = 0; l < task_.lines; ++l) {
      const block<const Input> old = input_.bundle_from(l);
      const block<Output> results = output_.bundle_from(l);
      BKMA_DETAIL_SCALAR
      for (index i = task_.begin; i < task_.end; ++i)
        results.at(0, i) = convert<Output>(convert<T>(old.at(0, i)));
    }
  }

  summary& saved_summary(index segment, index line) const {
    return reinterpret_cast<summary*>(
        me_.shared)[segment * me_.lines.sizes.lines() + task_.first_line + line];
  }

  /// Of all points but the first `skipped`.
  __attribute__((noinline)) void summarise(index skipped) {
    const index first = task_.begin + place(skipped, points());
    for (index l = 0; l < task_.lines; ++l) {
      summaries_[l] = Work::summarise(prepared(l), convert<T>(input_.bundle_from(l).at(0, first)),
                                      first, prepared(l).operands_at(first));
    }
    walk<false>(skipped + 1, summaries_, extender{});
  }

  /// Calls use(line number, prepared line) for each of the task's lines.
  template <class Use>
  void for_each_line(const Use& use) const {
    const line_type* all = prepared_;
    BKMA_DETAIL_INDEPENDENT
    for (index l = 0, end = task_.lines; l < end; ++l) use(l, line_at<Work>(all, l));
  }

  void find_entering_states() const {
    state* states = states_;
    if constexpr (Work::combines) {
      if (me_.segments > 1) return combine_saved_summaries();
    }
    if constexpr (Work::closed) {
      if (closes_alone()) {
        return for_each_line([states, whole = summaries_](index l, const line_type& line) {
          states[l] = line.op.close(whole[l]);
        });
      }
    }
    const bool* resumed = is_part() ? me_.overlap->resumed : nullptr;
    for_each_line([&](index l, const line_type& line) {
      if (resumed == nullptr || !resumed[l])
        states[l] = Work::start(line, me_.lines, task_.line_of(l));
    });
  }

  void combine_saved_summaries() const {
    for (index l = 0; l < task_.lines; ++l) {
      const auto piece = [&](index k) { return saved_summary(place(k, me_.segments), l); };
      state carried =
          Work::first_state(prepared(l), me_.lines, task_.first_line + l, me_.segments, piece);
      for (index k = 0; k < place(task_.segment, me_.segments); ++k)
        carried = Work::advance(prepared(l), carried, piece(k));
      states_[l] = carried;
    }
  }

  /// Calls visit(line, what it carries, old value, position, operands) for each point but the first
  /// `skipped`, in the sweep's order. What that returns is the point's new value, if the walk
  /// `Stores`.
  template <bool Stores, class Carried, class Visit>
  void walk(index skipped, Carried* carried, const Visit& visit) {
    auto* held = me_.at<lane_values<Carried, lanes>>(me_.layout.lanes_at);
    spread_over_lanes(held, carried, in_strips_);
    for (index l = 0; Work::fades && task_.stacked_lines > 0 && l < round_up(in_strips_, lanes);
         ++l)
      me_.at<index>(me_.layout.offsets_at)[l] = task_.offset_of(lesser(l, task_.lines - 1));
    sweep_stager<Types> lines(task_, me_, in_strips_, Stores);
    auto operands = operand_stagers();
    chunk_cursor chunk(task_.begin + (direction_ > 0 ? skipped : 0),
                       task_.end - (direction_ > 0 ? 0 : skipped), me_.layout.chunk,
                       direction_ < 0);
    const auto walk_chunk = [&]<int Bytes>(vector_bytes<Bytes> /*vectors*/) {
      BKMA_DETAIL_SCALAR
      for (const strips<T>& part : lines.parts) {
        // With one position for all lanes, a table's value is one load and not a gather.
        if (Work::fades && (!Work::has_table || task_.stacked_lines > 0)) {
          walk_strips<Bytes, Stores, true>(part, chunk, lines, operands, held, visit);
        } else {
          walk_strips<Bytes, Stores, false>(part, chunk, lines, operands, held, visit);
        }
      }
      for (index l = in_strips_; l < task_.lines; ++l) walk_line<Stores>(l, chunk, carried, visit);
    };
    [[maybe_unused]] silence_watch silence(task_, me_, in_strips_);
    while (chunk.advance() && !me_.watch.stops_before(task_.lines * chunk.count())) {
      if constexpr (Stores && settles()) {
        silence.settle(work_.program.op.fades, states_, held, input_.from(0, chunk.first()),
                       chunk.count());
      }
      if (in_strips_ > 0) {
        lines.load(chunk);
        std::apply([&](auto&... each) { (each.load(chunk), ...); }, operands);
      }
      // The summaries of segments are too rare to be worth a version for each instruction set.
      if constexpr (std::is_same_v<Visit, extender> && !Work::closed) {
        run_baseline(walk_chunk);
      } else {
        run_with(me_.simd, walk_chunk);
      }
      lines.store(chunk);
      if (Stores && in_strips_ > 0)
        std::apply([&](auto&... each) { (each.store(chunk, in_strips_), ...); }, operands);
    }
    collect_from_lanes(carried, held, in_strips_);
  }

  auto operand_stagers() const {
    if constexpr (stages_operands) {
      const auto& all = work_.program.point_operands;
      return [&]<std::size_t... K, class... Operands>(
                 const indexed_tuple<std::index_sequence<K...>, Operands...>& /*type*/) {
        return std::tuple{
            operand_stager<Operands>(element<K>(all), task_, me_, me_.layout.operands_at[K])...};
      }(all);
    } else {
      return std::tuple{};
    }
  }

  template <bool Stores, class Carried, class Visit>
  void walk_line(index l, const chunk_cursor& chunk, Carried* carried, const Visit& visit) const {
    const block<const Input> old = input_.bundle_from(l);
    const block<Output> results = output_.bundle_from(l);
    const index offset = Work::fades ? task_.offset_of(l) : 0;
    Carried mine = carried[l];
    index i = chunk.first() + place(0, chunk.count());
    BKMA_DETAIL_SCALAR
    for (index left = chunk.count(); left > 0; --left, i += direction_) {
      [[maybe_unused]] const T result = visit(prepared(l), mine, convert<T>(old.at(0, i)),
                                              i + offset, prepared(l).operands_at(i + offset));
      if constexpr (Stores) results.at(0, i) = convert<Output>(result);
    }
    carried[l] = mine;
  }

  /// Strips take turns of a few rows. What they carry stays in registers for a turn, and the
  /// processor overlaps one turn's chain of dependent steps with the next's.
  template <int Bytes, bool Stores, bool Stacked, class Stagers, class Held, class Visit>
  void walk_strips(const strips<T>& part, const chunk_cursor& chunk, sweep_stager<Types>& lines,
                   Stagers& operands, Held* held, const Visit& visit) const {
    if (part.first == part.end) return;
    // Copies, which stores to the results cannot change.
    const auto op = work_.program.op;
    const strips<T> own = part;
    const auto staged =
        std::apply([](const auto&... each) { return tuple_of(each.buffer()...); }, operands);
    const index first = chunk.first();
    const index direction = direction_;
    [[maybe_unused]] const index* const all_offsets = Stacked ? lane_offsets() : nullptr;
    const index turn = own.end - own.first == lanes ? tuned::lone_strip_rows : tuned::sweep_rows;
    for (index done = 0; done < chunk.count(); done += turn) {
      const index rows = lesser(turn, chunk.count() - done);
      for (index strip = own.first; strip < own.end; strip += lanes) {
        me_.ahead.keep_up(rows * lanes * index{sizeof(Input)});
        lines.output_ahead.keep_up(rows * lanes * index{sizeof(Output)});
        std::apply(
            [&](auto&... each) {
              (each.ahead.keep_up(rows * lanes * index{sizeof(*each.buffer().data)}), ...);
            },
            operands);
        [[maybe_unused]] const index* offsets =
            all_offsets + (Stacked && task_.stacked_lines > 0 ? strip : 0);
        Held in_turn;
        in_turn.template assign<Bytes>(held[strip / lanes]);
        const auto ops = operators_of(op, strip);
        index row = place(done, chunk.count());
        BKMA_DETAIL_SCALAR
        for (index left = rows; left > 0; --left, row += direction) {
          const T* old = &own.old.at(0, row) + (strip - own.first);
          T* results = &own.results.at(0, row) + (strip - own.first);
          BKMA_DETAIL_SIMD
          for (index l = 0; l < lanes; ++l) {
            typename Held::value_type mine;
            in_turn.load(l, mine);
            const index i = first + row + (Stacked ? offsets[l] : 0);
            const auto& line = line_with(ops, strip, l);
            [[maybe_unused]] const T result =
                visit(line, mine, old[l], i, operands_at(line, i, staged, strip + l, row));
            in_turn.store(l, mine);
            if constexpr (Stores) results[l] = result;
          }
        }
        held[strip / lanes].template assign<Bytes>(in_turn);
      }
    }
  }

  /// For each lane, `task::offset_of` its line. Lines that are not stacked share one strip's.
  const index* lane_offsets() const {
    static constexpr index none[lanes] = {};
    return task_.stacked_lines > 0 ? me_.at<index>(me_.layout.offsets_at) : none;
  }

  static constexpr bool stages_operators = staged_operator_bytes<Work>() > 0 && stages_operands;

  /// A compiler cannot vectorise loads from the prepared lines, which lie far apart, so their
  /// operators are put side by side.
  void stage_operators() const {
    if constexpr (stages_operators) {
      auto* strips = me_.at<lane_values<line_op, lanes>>(me_.layout.operators_at);
      const index count = round_up(in_strips_, lanes);
      BKMA_DETAIL_SCALAR
      for (index l = 0; l < count; ++l) strips[l / lanes].store(l % lanes, prepared(l).op);
    }
  }

  template <class Op>
  auto operators_of([[maybe_unused]] const Op& shared, [[maybe_unused]] index strip) const {
    if constexpr (stages_operators) {
      return me_.at<const lane_values<line_op, lanes>>(me_.layout.operators_at) + strip / lanes;
    } else {
      return &shared;
    }
  }

  /// A lane's prepared line, with its operator from `operators_of`.
  template <class Ops>
  decltype(auto) line_with([[maybe_unused]] const Ops& ops, index strip, index l) const {
    if constexpr (stages_operators) {
      uninitialised<line_op, 1> own;
      ops->load(l, own.values[0]);
      return line_type{own.values[0], prepared(strip).point_operands};
    } else if constexpr (program_type::has_prepare) {
      return prepared(strip + l);
    } else {
      return line_type{*ops, prepared(strip + l).point_operands};
    }
  }

  template <class Buffers>
  static operands_type operands_at([[maybe_unused]] const line_type& line, [[maybe_unused]] index i,
                                   const Buffers& staged, [[maybe_unused]] index l,
                                   [[maybe_unused]] index row) {
    if constexpr (stages_operands) {
      return staged.unpack(
          [&](const auto&... each) { return operands_type{{each.at_point(l, row)}...}; });
    } else {
      return line.operands_at(i);
    }
  }

  const Work& work_;
  const index direction_;
  const task task_;
  const worker& me_;
  const block<const Input> input_;
  const block<Output> output_;
  const index in_strips_;
  const line_type* prepared_;
  state* states_;
  summary* summaries_;
};

template <class Types, class Work>
__attribute__((noinline)) void run_sweep(const Work& work, bool backward, const task& given,
                                         const worker& me) {
  block_sweeper<Types, Work>(work, backward, given, me).run();
}

template <class Types, class Work>
__attribute__((noinline)) void summarise_segment(const Work& work, bool backward, const task& given,
                                                 const worker& me) {
  block_sweeper<Types, Work>(work, backward, given, me).save_summaries();
}

}  // namespace bkma::detail::cpu
