// Fills the GPU's part of a kernel set, with the kernels that its steps can need.
#pragma once

#include <bkma/kernel/gpu/kernels.hpp>
#include <bkma/runtime/staged_pass.hpp>

namespace bkma::detail::gpu {

template <class Work>
void fill_place(Work& place, const place_filling& filling) {
  if constexpr (is_choice<Work>) {
    place.which = filling.bytes == nullptr ? -1 : filling.candidate;
    if (filling.bytes != nullptr) std::memcpy(place.bytes, filling.bytes, filling.size);
  } else if constexpr (!std::is_same_v<Work, no_operators>) {
    // The kernel that saves halos is given no boundary if the steps have no map.
    if (filling.bytes == nullptr) return;
    std::memcpy(static_cast<void*>(&place), filling.bytes, sizeof place);
  }
}

template <class Operators>
void fill_places(Operators& operators, const place_filling* fillings) {
  fill_place(operators, *fillings);
}

template <std::size_t... K, class... Works>
void fill_places(indexed_tuple<std::index_sequence<K...>, Works...>& operators,
                 const place_filling* fillings) {
  (fill_place(static_cast<tuple_leaf<K, Works>&>(operators).value, fillings[K]), ...);
}

/// A kernel that is put together from bytes, as its operators need have no default constructor.
template <class Kernel>
class filled_kernel {
 public:
  template <class Arguments>
  filled_kernel(const Arguments& given, const place_filling* fillings) {
    std::memcpy(bytes_, &given, sizeof given);
    fill_places(get().operators, fillings);
  }

  Kernel& get() { return *std::launder(reinterpret_cast<Kernel*>(bytes_)); }

 private:
  alignas(Kernel) std::byte bytes_[sizeof(Kernel)] = {};
};

template <class Launcher, class Kernel, class Arguments = kernel_arguments>
void use_kernel(kernel_use& use, const Arguments& given, const place_filling* fillings) {
  filled_kernel<Kernel> kernel(given, fillings);
  if (use.what == action::launch) {
    Launcher::launch(use.on, kernel.get(), use.first_group, use.groups, use.threads,
                     use.on_chip_bytes);
  } else if (use.what == action::load) {
    Launcher::load(use.on, kernel.get());
  } else if constexpr (requires { typename Launcher::inspection; }) {
    use.facts = Launcher::inspect(use.on, kernel.get(), use.threads, use.on_chip_bytes);
  }
}

/// Every back end passes this many bytes to a kernel.
inline constexpr std::size_t most_kernel_bytes = 4000;

template <class Launcher>
struct entry_filler {
  /// `compiled` says what the parameters mean.
  template <bool Staged, class Types, class... Works>
  constexpr void add_all([[maybe_unused]] const kernel_place* places) const {
    constexpr bool is_chain = (is_choice<Works> || ...);
    set.gpu_backend = Launcher::kind;
    set.plan_gpu_pass = plan_direct_pass;
    if constexpr (sizeof...(Works) <= most_places &&
                  (!is_chain ||
                   sizeof(kernel_arguments) + sizeof(tuple<Works...>) <= most_kernel_bytes)) {
      set.places = {places, sizeof...(Works)};
      if constexpr (!std::is_same_v<typename Types::working, no_element>)
        add<tiled_kernel<Types, Works...>>(gpu_kernel::tiled);
    }
    if constexpr (sizeof...(Works) == 1 && !is_chain) add_untiled<Types, Works...>();
    if constexpr (can_overlap<Works...>()) add_overlapping<Types, Works...>();
    if constexpr (Staged) add_staging<Types>();
  }

  template <class Kernel>
  constexpr void add(gpu_kernel which) const {
    set.gpu[static_cast<int>(which)] = use_kernel<Launcher, Kernel>;
  }

  /// Those for one step alone, whose lines do not fit a tile.
  template <class Types, class Work>
  constexpr void add_untiled() const {
    if constexpr (Work::kind == pattern::sweep) {
      add_streamed_sweep<Types, Work>();
    } else if constexpr (Work::kind == pattern::map) {
      add_long_map<Types, Work>();
    } else if constexpr (!converts<Types>) {
      add<teams_kernel<Work, false>>(gpu_kernel::teams);
      if constexpr (Work::has_scratch) add<teams_kernel<Work, true>>(gpu_kernel::slotted_teams);
    }
  }

  template <class Types, class Work>
  constexpr void add_streamed_sweep() const {
    add<streamed_sweep_kernel<Types, Work>>(gpu_kernel::streamed_sweep);
    add<clear_kernel>(gpu_kernel::clear);
    if constexpr (Work::fades) add<spoil_kernel<typename Types::output>>(gpu_kernel::spoil);
    if constexpr (Work::combines || Work::reduces)
      add<enter_segments_kernel<Work>>(gpu_kernel::enter_segments);
    if constexpr (Work::combines && !Work::closed &&
                  !tuned::combines_cheaply(sizeof(typename Work::summary),
                                           sizeof(typename Work::state))) {
      add<streamed_sweep_kernel<Types, Work, false>>(gpu_kernel::serial_sweep);
    }
  }

  template <class Types, class Work>
  constexpr void add_long_map() const {
    using T = typename Types::working;
    if constexpr (!converts<Types>) {
      add<fill_slots_kernel<T>>(gpu_kernel::fill_slots);
      add<spilled_map_kernel<Work>>(gpu_kernel::spilled_map);
    }
  }

  template <class Types, class... Works>
  constexpr void add_overlapping() const {
    add<save_halos_kernel<typename Types::input, typename Types::working>>(gpu_kernel::save_halos);
    add<streamed_steps_kernel<Types, Works...>>(gpu_kernel::streamed_steps);
    if constexpr (sizeof...(Works) > 1) {
      add<clear_kernel>(gpu_kernel::clear);
      add<spoil_kernel<typename Types::output>>(gpu_kernel::spoil);
    }
  }

  template <class Types>
  constexpr void add_staging() const {
    using T = typename Types::working;
    add<staging_kernel<typename Types::input, T, true>>(gpu_kernel::load_working_copy);
    add<staging_kernel<typename Types::output, T, false>>(gpu_kernel::store_working_copy);
    set.plan_gpu_pass = plan_direct_or_staged_pass;
  }

  kernel_set& set;
};

}  // namespace bkma::detail::gpu
