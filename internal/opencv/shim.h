// C entry points to OpenCV. Those that return a string give NULL on success, or a message that the caller frees.
#pragma once
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct { int x, y, width, height, neighbours; } shim_hit;

void shim_single_thread(void);
char* shim_decode(const void* data, size_t size, int flags, void* mat);

char* shim_cascade_load(const char* path, void** cascade);
char* shim_cascade_run(void* cascade, void* mat, double step, shim_hit* hits, int* count);
void shim_cascade_free(void* cascade);

#ifdef __cplusplus
}
#endif
