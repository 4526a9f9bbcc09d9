#pragma once
#include <stddef.h>

// heif_bind looks up libheif's functions. It returns zero if the library or its HEVC decoder is missing.
int heif_bind(void);

// heif_read gives the picture's size if rgb is NULL, and otherwise its pixels, which must have that size.
// On failure it returns non-zero and fills message.
int heif_read(const void* data, size_t size, int* width, int* height, unsigned char* rgb, char* message, size_t room);
