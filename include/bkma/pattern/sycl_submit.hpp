#pragma once

#include <bkma/backend/sycl/queue.hpp>
#include <bkma/pattern/plan.hpp>

namespace bkma {

/// Runs a plan on its SYCL queue once the events in `after` are complete, and returns its event.
inline sycl::event submit(const plan& planned, const std::vector<sycl::event>& after = {}) {
  depend_on(planned.queue(), after);
  planned.run();
  return sycl_event(planned.queue());
}

}  // namespace bkma
