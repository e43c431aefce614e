// Kernel sets for a card whose kernels are compiled at run time, and only if a plan picks them.
#pragma once

#include <bkma/runtime/kernel_set.hpp>

#include <map>
#include <memory>
#include <string>
#include <vector>

namespace bkma::python {

/// The type of a work, as the run time tells it from others and as C++ spells it.
struct work_type {
  const void* tag;
  std::string spelling;
  index bytes;
  index alignment;
};

/// The works that one place in a kernel can take.
using kernel_place = std::vector<work_type>;

/// The element types of a trip. The working type is aligned to its size, or to 16 bytes.
struct element_spellings {
  std::string working;
  std::string input;
  std::string output;
  index working_bytes;
};

/// A kernel on all cards. It stays loaded as long as the process, as a graph may still launch it.
struct card_kernel {
  const void* entry;
};

card_kernel load_card_kernel(std::string_view cubin, const std::string& symbol, int card);

/// The card's architecture, as in 90.
int architecture_of(int card);

/// The kernels that have been compiled for some steps, by their C++ types. Loading a plan lists
/// those that it picks and does not find, and such a plan must not run.
struct kernel_stock {
  std::map<std::string, card_kernel> compiled;
  std::vector<std::string> missing;
};

class card_kernel_set : public detail::kernel_set {
 public:
  card_kernel_set(element_spellings types, std::vector<kernel_place> all_places,
                  std::shared_ptr<kernel_stock> stock);
  card_kernel_set(const card_kernel_set&) = delete;
  card_kernel_set& operator=(const card_kernel_set&) = delete;
  ~card_kernel_set() = default;

  void use(detail::gpu_kernel which, const detail::kernel_use& how,
           const detail::gpu::kernel_arguments& given, const detail::place_filling* fillings) const;

 private:
  /// Where a filling's bytes go in a kernel.
  struct carried_work {
    std::size_t place;
    int candidate;
    index at;
    index bytes;
  };

  struct loaded_kernel {
    detail::gpu_kernel which;
    std::vector<carried_work> works;
    card_kernel kernel;
  };

  const loaded_kernel* find(detail::gpu_kernel which, const detail::place_filling* fillings) const;
  void load(detail::gpu_kernel which, detail::device& on,
            const detail::place_filling* fillings) const;

  element_spellings types_;
  std::vector<kernel_place> all_places_;
  std::vector<std::vector<const void*>> tags_;
  std::vector<detail::kernel_place> tagged_places_;
  std::shared_ptr<kernel_stock> stock_;
  /// Filled while the plan loads, and only read when it runs.
  mutable std::vector<loaded_kernel> loaded_;
};

}  // namespace bkma::python
