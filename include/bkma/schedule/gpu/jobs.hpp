// Turns a GPU plan into launches.
#pragma once

#include <bkma/core/planner/gpu.hpp>
#include <bkma/schedule/gpu/spilled_map.hpp>
#include <bkma/schedule/gpu/streamed_map.hpp>
#include <bkma/schedule/gpu/streamed_sweep.hpp>
#include <bkma/schedule/gpu/teams.hpp>
#include <bkma/schedule/gpu/tiled.hpp>
#include <bkma/schedule/job.hpp>
#include <bkma/schedule/team_work.hpp>

namespace bkma::detail::gpu {

template <class Launcher, class T, class... Steps>
class gpu_job : public job {
  using first_step = std::remove_cvref_t<decltype(element<0>(std::declval<tuple<Steps...>>()))>;
  static constexpr bool can_inspect = requires { typename Launcher::inspection; };

 public:
  gpu_job(const plan& planned, const batch<T>& lines, const Steps&... steps)
      : job(planned.summary), plan_(planned), lines_(lines), steps_(tuple_of(steps...)) {}

  void load(device& on) const override {
    for_each_launch(nullptr, nullptr,
                    [&](const auto& kernel, index, index) { Launcher::load(on, kernel); });
  }

  void run(device& on, std::byte* scratch) const override {
    const index most = on.limits().groups_per_launch;
    unsigned* flag = on.broken_reaches()->for_this_thread();
    for_each_launch(flag, scratch, [&](const auto& kernel, index groups, index on_chip_bytes) {
      for (index first = 0; first < groups; first += most) {
        Launcher::launch(on, kernel, first, std::min(most, groups - first), summary().threads,
                         on_chip_bytes);
      }
    });
  }

  /// The last launch does the work that the others prepare.
  std::optional<kernel_facts> inspect([[maybe_unused]] device& on) const override {
    std::optional<kernel_facts> facts;
    if constexpr (can_inspect) {
      for_each_launch(nullptr, nullptr, [&](const auto& kernel, index, index on_chip_bytes) {
        facts = Launcher::inspect(on, kernel, summary().threads, on_chip_bytes);
      });
    }
    return facts;
  }

 private:
  /// Calls launch(kernel, groups, on-chip bytes) for each launch, in order.
  template <class Launch>
  void for_each_launch([[maybe_unused]] unsigned* broken_reach, std::byte* scratch,
                       const Launch& launch) const {
    if constexpr (!std::is_same_v<T, no_element>) {
      if (summary().schedule == schedule::tiled) {
        return launch(tiled_kernel<T, Steps...>{lines_, plan_.tile, steps_, broken_reach},
                      summary().groups, summary().on_chip_bytes);
      }
    }
    if constexpr (sizeof...(Steps) == 1) {
      if constexpr (first_step::kind == pattern::for_each) {
        run_teams(scratch, launch);
      } else if constexpr (first_step::kind == pattern::sweep) {
        stream_sweep(scratch, launch);
      } else if (summary().schedule == schedule::spilled) {
        spill_map(broken_reach, reinterpret_cast<T*>(scratch), launch);
      } else if constexpr (first_step::has_reach) {
        stream_map(broken_reach, reinterpret_cast<T*>(scratch), launch);
      }
    }
  }

  template <class Launch>
  // NOLINTNEXTLINE(readability-non-const-parameter): the kernel writes through it.
  void stream_map(unsigned* broken_reach, T* scratch, const Launch& launch) const {
    const halo_store<T> halos{summary().scratch_bytes > 0 ? scratch : nullptr,
                              static_cast<int>(work().reach()), work().outside};
    if (summary().scratch_bytes > 0) {
      tile_layout tile = plan_.tile;
      tile.lanes = std::min(tile.lanes, 2 * halos.reach);
      tile.by_lanes = small_divisor(tile.lanes);
      const int threads_per_tile = tile.slabs * tile.columns * tile.lanes;
      launch(save_halos_kernel<T>{lines_, tile, halos, summary().groups, threads_per_tile},
             divide_up(summary().groups, summary().threads / threads_per_tile), 0);
    }
    launch(streamed_map_kernel<first_step>{lines_, plan_.tile, work(), halos, broken_reach},
           summary().groups, summary().on_chip_bytes);
  }

  template <class Launch>
  // NOLINTNEXTLINE(readability-non-const-parameter): the kernel writes through it.
  void spill_map(unsigned* broken_reach, T* scratch, const Launch& launch) const {
    const index tiles = lines_.sizes.slabs * plan_.tile.column_tiles.value();
    const index per_batch = plan_.slots > 0 ? plan_.slots : tiles;
    for (index first = 0; first < tiles; first += per_batch) {
      const index count = std::min(per_batch, tiles - first);
      const spill_batch<T> spilled{plan_.slots > 0 ? scratch : nullptr, first, count,
                                   std::min(count, plan_.tile.column_tiles.value())};
      const index groups = spilled.groups(plan_.tile);
      if (plan_.slots > 0) launch(fill_slots_kernel<T>{lines_, plan_.tile, spilled}, groups, 0);
      launch(spilled_map_kernel<first_step>{lines_, plan_.tile, work(), spilled, groups - 1,
                                            broken_reach},
             groups, 0);
    }
  }

  template <class Launch>
  void stream_sweep([[maybe_unused]] std::byte* scratch, const Launch& launch) const {
    using kernel = streamed_sweep_kernel<first_step>;
    segment_table<typename first_step::state> entering;
    if constexpr (first_step::combines &&
                  !tuned::combines_cheaply(sizeof(typename first_step::summary),
                                           sizeof(typename first_step::state)) &&
                  !first_step::closed) {
      if (summary().lanes == 1 && summary().segments == 1) {
        return launch(streamed_sweep_kernel<first_step, false>{lines_, plan_.tile, work(), {}, {}},
                      summary().groups, summary().on_chip_bytes);
      }
    }
    if constexpr (first_step::combines) {
      if (summary().scratch_bytes > 0) {
        const index lines = lines_.sizes.lines();
        const index states_bytes = lines * summary().segments * index{sizeof(*entering.values)};
        const segment_table<typename first_step::summary> summaries{
            reinterpret_cast<typename first_step::summary*>(scratch)};
        if (scratch != nullptr) {
          entering.values = reinterpret_cast<typename first_step::state*>(
              scratch + summary().scratch_bytes - states_bytes);
        }
        launch(kernel{lines_, plan_.tile, work(), summaries, {}}, summary().groups,
               summary().on_chip_bytes);
        launch(enter_segments_kernel<first_step>{lines_, work(), summary().segments, summaries,
                                                 entering},
               divide_up(lines, summary().threads), 0);
      }
    }
    launch(kernel{lines_, plan_.tile, work(), {}, entering}, summary().groups,
           summary().on_chip_bytes);
  }

  template <class Launch>
  void run_teams(std::byte* scratch, const Launch& launch) const {
    if (plan_.slots > 0) {
      launch(teams_kernel<first_step, true>{lines_, plan_.tile, work(), plan_.slots, scratch},
             summary().groups, summary().on_chip_bytes);
    } else {
      launch(teams_kernel<first_step, false>{lines_, plan_.tile, work(), lines_.sizes.lines(),
                                             nullptr},
             summary().groups, summary().on_chip_bytes);
    }
  }

  const first_step& work() const { return element<0>(steps_); }

  plan plan_;
  batch<T> lines_;
  tuple<Steps...> steps_;
};

}  // namespace bkma::detail::gpu
