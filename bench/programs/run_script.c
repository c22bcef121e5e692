// Runs a script with Duktape: run_script SCRIPT ROUNDS. The script's `round(n)` gives a number, and their sum is
// printed.

#include <duktape.h>
#include <stdio.h>
#include <stdlib.h>

static char source[1 << 20];

int main(int argc, char** argv) {
  FILE* file = argc == 3 ? fopen(argv[1], "rb") : NULL;
  if (file == NULL) return 2;
  const size_t size = fread(source, 1, sizeof source, file);
  (void)fclose(file);

  duk_context* context = duk_create_heap_default();
  int failed = duk_peval_lstring(context, source, size);
  double sum = 0;
  for (long round = strtol(argv[2], NULL, 10); round > 0 && !failed; --round) {
    duk_pop(context);
    duk_get_global_string(context, "round");
    duk_push_number(context, (double)round);
    failed = duk_pcall(context, 1);
    sum += duk_get_number(context, -1);
  }
  if (failed) {
    (void)fprintf(stderr, "%s\n", duk_safe_to_string(context, -1));
    return 1;
  }
  printf("%.0f\n", sum);
  duk_destroy_heap(context);
  return 0;
}
