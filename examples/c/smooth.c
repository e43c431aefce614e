// Smooths each row of an array, in place.
#include <bkma.h>
#include <stdio.h>

int main(void) {
  double f[2][4] = {{4, 0, 0, 0}, {0, 0, 8, 0}};
  const double taps[] = {0.25, 0.5, 0.25};
  const int64_t shape[] = {2, 4};
  const int64_t three = 3;
  const bkma_array array = bkma_dense(f, BKMA_FLOAT64, BKMA_ON_DEVICE, 2, shape);
  const bkma_array weights = bkma_dense(taps, BKMA_FLOAT64, BKMA_COPIED, 1, &three);

  bkma_queue* queue = NULL;
  bkma_steps* steps = NULL;
  bkma_status status = bkma_queue_create("cpu", &queue);
  if (status == BKMA_OK) status = bkma_steps_create(&steps);
  if (status == BKMA_OK) status = bkma_add_correlate1d(steps, &weights, BKMA_PERIODIC, 0, 0);
  if (status == BKMA_OK) status = bkma_run(queue, &array, NULL, 1, steps);  // along axis 1
  if (status != BKMA_OK) puts(bkma_error_message());
  bkma_steps_destroy(steps);
  bkma_queue_destroy(queue);

  printf("%g %g %g %g\n", f[0][0], f[0][1], f[0][2], f[0][3]);
  return !(f[0][0] == 2 && f[0][3] == 1 && f[1][2] == 4);
}
