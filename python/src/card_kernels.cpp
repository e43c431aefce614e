#include "card_kernels.hpp"

#include "devices.hpp"

#include <bkma/runtime/staged_pass.hpp>

#include <algorithm>

#ifdef BKMA_PYTHON_CUDA
#include <bkma/backend/cuda/entry.hpp>
#include <bkma/backend/cuda/runtime.hpp>
#endif

namespace bkma::python {
namespace {

using detail::gpu_kernel;
using detail::place_filling;

/// What CUDA passes to a kernel at most.
constexpr index most_kernel_bytes = 32764 - sizeof(index);

/// What a kind of kernel carries after its plain numbers.
enum class cargo : std::uint8_t { nothing, boundary, works };

cargo cargo_of(gpu_kernel which) {
  switch (which) {
    case gpu_kernel::save_halos: return cargo::boundary;
    case gpu_kernel::clear:
    case gpu_kernel::spoil:
    case gpu_kernel::fill_slots:
    case gpu_kernel::load_working_copy:
    case gpu_kernel::store_working_copy: return cargo::nothing;
    default: return cargo::works;
  }
}

/// The same types as `entry_filler` picks when a file is compiled.
std::string type_of(gpu_kernel which, const element_spellings& types, const std::string& works) {
  using detail::concat;
  const auto& [working, input, output, working_bytes] = types;
  const std::string all =
      concat("element_types<", working, ", ", input, ", ", output, ">, ", works);
  switch (which) {
    case gpu_kernel::tiled: return concat("tiled_kernel<", all, ">");
    case gpu_kernel::save_halos: return concat("save_halos_kernel<", input, ", ", working, ">");
    case gpu_kernel::streamed_steps: return concat("streamed_steps_kernel<", all, ">");
    case gpu_kernel::clear: return "clear_kernel";
    case gpu_kernel::spoil: return concat("spoil_kernel<", output, ">");
    case gpu_kernel::fill_slots: return concat("fill_slots_kernel<", working, ">");
    case gpu_kernel::spilled_map: return concat("spilled_map_kernel<", works, ">");
    case gpu_kernel::streamed_sweep: return concat("streamed_sweep_kernel<", all, ">");
    case gpu_kernel::serial_sweep: return concat("streamed_sweep_kernel<", all, ", false>");
    case gpu_kernel::enter_segments: return concat("enter_segments_kernel<", works, ">");
    case gpu_kernel::teams: return concat("teams_kernel<", works, ", false>");
    case gpu_kernel::slotted_teams: return concat("teams_kernel<", works, ", true>");
    case gpu_kernel::load_working_copy:
      return concat("staging_kernel<", input, ", ", working, ", true>");
    default: return concat("staging_kernel<", output, ", ", working, ", false>");
  }
}

/// An entry point is told its kernel set by the sink that calls it.
template <gpu_kernel Which>
void enter(detail::kernel_use& how, const detail::gpu::kernel_arguments& given,
           const place_filling* fillings) {
  const detail::kernel_set& kernels = static_cast<detail::gpu::launch_sink&>(how).kernels;
  static_cast<const card_kernel_set&>(kernels).use(Which, how, given, fillings);
}

#if defined(BKMA_PYTHON_CUDA) && CUDART_VERSION >= 12080

using runtime = detail::cuda::runtime;

void load_entry(detail::device& on, const void* entry) {
  detail::cuda::load_entry<runtime>(on, entry);
}

void launch_entry(const detail::kernel_use& how, const void* entry, void** arguments) {
  detail::cuda::launch_entry<runtime>(how.on, entry, arguments, how.groups, how.threads,
                                      how.on_chip_bytes);
}

}  // namespace

card_kernel load_card_kernel(std::string_view cubin, const std::string& symbol, int card) {
  const std::shared_ptr<void> relaxed = relax_capture(card);
  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  detail::cuda::check<runtime>(
      cudaLibraryLoadData(&library, cubin.data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
      "load a kernel that NVRTC compiled");
  detail::cuda::check<runtime>(cudaLibraryGetKernel(&kernel, library, symbol.c_str()),
                               "find a kernel that NVRTC compiled");
  return {kernel};
}

int architecture_of(int card) {
  const auto read = [card](cudaDeviceAttr attribute) {
    int value = 0;
    detail::cuda::check<runtime>(cudaDeviceGetAttribute(&value, attribute, card),
                                 "read the card's architecture");
    return value;
  };
  return 10 * read(cudaDevAttrComputeCapabilityMajor) + read(cudaDevAttrComputeCapabilityMinor);
}

#else

[[noreturn]] void refuse_card() {
  detail::fail(error_kind::device,
               "your own operators run on a card only if bkma is built with CUDA 12.8 or later; "
               "install its wheel, or install it again with such an nvcc on the PATH");
}

void load_entry(detail::device& /*on*/, const void* /*entry*/) { refuse_card(); }

void launch_entry(const detail::kernel_use& /*how*/, const void* /*entry*/, void** /*arguments*/) {
  refuse_card();
}

}  // namespace

card_kernel load_card_kernel(std::string_view /*cubin*/, const std::string& /*symbol*/,
                             int /*card*/) {
  refuse_card();
}

int architecture_of(int /*card*/) { refuse_card(); }

#endif

card_kernel_set::card_kernel_set(element_spellings types, std::vector<kernel_place> all_places,
                                 std::shared_ptr<kernel_stock> stock)
    : types_(std::move(types)), all_places_(std::move(all_places)), stock_(std::move(stock)) {
  tags_.reserve(all_places_.size());
  for (const kernel_place& place : all_places_) {
    std::vector<const void*>& tags = tags_.emplace_back();
    for (const work_type& candidate : place) tags.push_back(candidate.tag);
    tagged_places_.push_back({tags});
  }
  if (tagged_places_.size() <= detail::most_places) places = tagged_places_;
  gpu_backend = backend::cuda;
  plan_gpu_pass = detail::gpu::plan_direct_or_staged_pass;
  [this]<int... K>(std::integer_sequence<int, K...>) {
    ((gpu[K] = enter<static_cast<gpu_kernel>(K)>), ...);
  }(std::make_integer_sequence<int, static_cast<int>(gpu_kernel::count)>{});
}

const card_kernel_set::loaded_kernel* card_kernel_set::find(gpu_kernel which,
                                                            const place_filling* fillings) const {
  const auto is_filled = [](const place_filling& filling) { return filling.bytes != nullptr; };
  const auto has_work = [&](const carried_work& work) {
    return is_filled(fillings[work.place]) && fillings[work.place].candidate == work.candidate;
  };
  for (const loaded_kernel& loaded : loaded_) {
    if (loaded.which != which) continue;
    if (cargo_of(which) != cargo::works) return &loaded;
    // A chain's set may serve several passes, each with its own works.
    if (std::ranges::all_of(loaded.works, has_work) &&
        std::count_if(fillings, fillings + all_places_.size(), is_filled) ==
            std::ssize(loaded.works))
      return &loaded;
  }
  return nullptr;
}

void card_kernel_set::load(gpu_kernel which, detail::device& on,
                           const place_filling* fillings) const {
  std::vector<carried_work> works;
  std::string spellings;
  index alignment = 1;
  index bytes = 0;
  const auto carry = [&](std::size_t place, index size, index aligned_to) {
    works.push_back({place, fillings[place].candidate, detail::round_up(bytes, aligned_to), size});
    bytes = works.back().at + size;
    alignment = std::max(alignment, aligned_to);
  };
  if (cargo_of(which) == cargo::boundary) {
    const index aligned_to = std::min<index>(types_.working_bytes, 16);
    carry(0, aligned_to + types_.working_bytes, aligned_to);
  }
  for (std::size_t place = 0; cargo_of(which) == cargo::works && place < all_places_.size();
       ++place) {
    if (fillings[place].bytes == nullptr) continue;
    const work_type& work = all_places_[place][static_cast<std::size_t>(fillings[place].candidate)];
    spellings += (works.empty() ? "" : ", ") + work.spelling;
    carry(place, work.bytes, work.alignment);
  }
  const index start = detail::round_up(sizeof(detail::gpu::kernel_arguments), alignment);
  for (carried_work& work : works) work.at += start;
  if (start + bytes > most_kernel_bytes) {
    detail::refuse("the operators and their operands take ", bytes, " bytes, but a kernel has ",
                   most_kernel_bytes - start, " for them; pass large tables as operands");
  }

  const std::string type =
      detail::concat("laid_out<gpu::", type_of(which, types_, spellings), ", ", start, ", ",
                     start + std::max<index>(bytes, 1), ">::kernel");
  const auto found = stock_->compiled.find(type);
  if (found == stock_->compiled.end()) return stock_->missing.push_back(type);
  load_entry(on, found->second.entry);
  loaded_.push_back({which, std::move(works), found->second});
}

void card_kernel_set::use(gpu_kernel which, const detail::kernel_use& how,
                          const detail::gpu::kernel_arguments& given,
                          const place_filling* fillings) const {
  const loaded_kernel* loaded = find(which, fillings);
  if (how.what == detail::action::load && loaded == nullptr) load(which, how.on, fillings);
  if (how.what != detail::action::launch) return;
  if (loaded == nullptr) detail::fail(error_kind::device, "a plan's kernel was never loaded");
  alignas(64) std::byte kernel[most_kernel_bytes];
  std::memcpy(kernel, &given, sizeof given);
  for (const carried_work& work : loaded->works) {
    // The kernel that saves halos is given no boundary if the steps have no map.
    if (const void* bytes = fillings[work.place].bytes; bytes != nullptr) {
      std::memcpy(kernel + work.at, bytes, static_cast<std::size_t>(work.bytes));
    } else {
      std::memset(kernel + work.at, 0, static_cast<std::size_t>(work.bytes));
    }
  }
  index first_group = how.first_group;
  void* arguments[] = {kernel, &first_group};
  launch_entry(how, loaded->kernel.entry, arguments);
}

}  // namespace bkma::python
