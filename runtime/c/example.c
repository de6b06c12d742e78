/* Launches corpus/golden/v1-matmul.packet once, captures it, and replays it twice. */
#include <stdio.h>
#include <stdlib.h>

#include "runtime/c/lockstep.h"

static void check(const lockstep_device* device, lockstep_status status) {
  if (status == LOCKSTEP_OK) return;
  fprintf(stderr, "error[%s]: %s\n", lockstep_status_name(status), lockstep_last_error(device));
  exit(EXIT_FAILURE);
}

int main(int count, char** words) {
  char image[4096];
  FILE* file = count == 2 ? fopen(words[1], "rb") : NULL;
  if (file == NULL) return EXIT_FAILURE;
  const size_t bytes = fread(image, 1, sizeof image, file);
  fclose(file);

  lockstep_device* device = NULL;
  lockstep_context* context = NULL;
  lockstep_config config = {0};
  int32_t callable = -1;
  check(NULL, lockstep_device_open(NULL, &device));
  check(device, lockstep_context_create(device, &context));
  check(device, lockstep_plan(context, image, bytes, &config.capacity));
  check(device, lockstep_init(context, &config));
  check(device, lockstep_prepare_callable(context, image, bytes, &callable));

  const float a[6] = {1, 2, 3, 4, 5, 6};
  float c[8] = {0.25F};
  lockstep_tensor tensors[2] = {{.dtype = LOCKSTEP_F32, .rank = 2, .shape = {2, 3}},
                                {.dtype = LOCKSTEP_F32, .rank = 2, .shape = {2, 4}}};
  const lockstep_args args = {.tensors = tensors, .tensor_count = 2};
  check(device, lockstep_malloc(device, sizeof a, &tensors[0].address));
  check(device, lockstep_malloc(device, sizeof c, &tensors[1].address));
  check(device, lockstep_copy_to(device, tensors[0].address, a, sizeof a));
  check(device, lockstep_copy_to(device, tensors[1].address, c, sizeof c));

  lockstep_stream stream = 0;
  lockstep_graph graph = 0;
  check(device, lockstep_stream_create(device, &stream));
  check(device, lockstep_launch(context, callable, &args, stream));
  check(device, lockstep_capture_begin(device, stream));
  check(device, lockstep_launch(context, callable, &args, stream));
  check(device, lockstep_capture_end(device, stream, &graph));
  check(device, lockstep_graph_launch(device, graph, stream));
  check(device, lockstep_graph_launch(device, graph, stream));
  check(device, lockstep_stream_synchronize(device, stream));
  check(device, lockstep_copy_from(device, c, tensors[1].address, sizeof c));
  printf("c[0] = %g\n", c[0]);

  check(device, lockstep_context_destroy(context));
  check(device, lockstep_device_close(device));
  return EXIT_SUCCESS;
}
