#ifndef FACEGATE_VIDEO_H
#define FACEGATE_VIDEO_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

bool video_has_backend(int backend);
void *video_open(const char *address, int backend);
bool video_grab(void *capture);
bool video_retrieve(void *capture, void *mat);
bool video_decode_image(void *data, int length, void *mat);
double video_get(void *capture, int property);
bool video_set(void *capture, int property, double value);

#ifdef __cplusplus
}
#endif

#endif
