// diffuse [DEVICE]: two implicit steps of diffusion round rings of 4 cells, in device memory.
#include <bkma.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void check(bkma_status status) {
  if (status == BKMA_OK) return;
  (void)fprintf(stderr, "%s\n", bkma_error_message());
  exit(1);  // NOLINT(concurrency-mt-unsafe): this program has one thread.
}

int main(int argc, char** argv) {
  double heat[2][4] = {{225, 0, 0, 0}, {7, 7, 7, 7}};
  const int64_t shape[] = {2, 4};
  const double diagonals[] = {-1, 3, -1};
  const int64_t three = 3;

  bkma_queue* queue = NULL;
  void* memory = NULL;
  check(bkma_queue_create(argc > 1 ? argv[1] : "auto", &queue));
  check(bkma_allocate(queue, sizeof heat, &memory));
  check(bkma_copy_to_device(queue, memory, heat, sizeof heat));

  const bkma_array lines = bkma_dense(memory, BKMA_FLOAT64, BKMA_ON_DEVICE, 2, shape);
  const bkma_array ab = bkma_dense(diagonals, BKMA_FLOAT64, BKMA_COPIED, 1, &three);
  bkma_steps* steps = NULL;
  bkma_plan* plan = NULL;
  check(bkma_steps_create(&steps));
  check(bkma_add_solve_banded(steps, 1, 1, &ab, BKMA_RING));
  check(bkma_plan_create(queue, &lines, NULL, 1, steps, &plan));
  for (int k = 0; k < 2; ++k) check(bkma_plan_run(plan, NULL, NULL));

  check(bkma_copy_to_host(queue, heat, memory, sizeof heat));
  printf("%s: %g %g %g %g\n", bkma_queue_name(queue), heat[0][0], heat[0][1], heat[0][2],
         heat[0][3]);
  bkma_plan_destroy(plan);
  bkma_steps_destroy(steps);
  bkma_queue_destroy(queue);
  return !(fabs(heat[0][0] - 71) + fabs(heat[0][1] - 54) + fabs(heat[1][2] - 7) < 1e-12);
}
