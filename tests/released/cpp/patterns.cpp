// Operators of a user's own. This needs the headers alone, with no flag and nothing to link.
#include "plans.hpp"

int main(int count, char** arguments) {
  using namespace released;
  const auto open = [](const char* device) { return bkma::queue(device); };
  return run_checks(count, arguments, open, [](const bkma::queue& queue) {
    check_boundaries(queue);
    check_windows(queue);
    check_line_info_and_point_operands(queue);
    check_short_maps(queue);
    check_lagrange(queue);
    check_sweeps(queue);
    check_recurrence(queue);
    check_teams(queue);
    check_vegas(queue);
    check_queues();
    check_arrays(queue);
    check_numbers();
    check_steps(queue);
    check_options(queue);
    check_errors(queue);
  });
}
