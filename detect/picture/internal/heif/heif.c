#include "heif.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

// These follow the ABI of libheif.so.1.
typedef struct { int code, subcode; const char* message; } status;
enum { compression_hevc = 1, colorspace_rgb = 1, chroma_interleaved_rgb = 10, channel_interleaved = 10 };

#define FUNCTIONS(F)                                                                            \
    F(int, have_decoder_for_format, int)                                                        \
    F(void*, context_alloc, void)                                                               \
    F(void, context_free, void*)                                                                \
    F(void, context_set_maximum_image_size_limit, void*, int)                                   \
    F(status, context_read_from_memory_without_copy, void*, const void*, size_t, const void*)   \
    F(status, context_get_primary_image_handle, void*, void**)                                  \
    F(int, image_handle_get_width, const void*)                                                 \
    F(int, image_handle_get_height, const void*)                                                \
    F(void, image_handle_release, const void*)                                                  \
    F(status, decode_image, const void*, void**, int, int, const void*)                         \
    F(int, image_get_width, const void*, int)                                                   \
    F(int, image_get_height, const void*, int)                                                  \
    F(const unsigned char*, image_get_plane_readonly, const void*, int, int*)                   \
    F(void, image_release, const void*)

#define DECLARE(result, name, ...) static result (*name)(__VA_ARGS__);
FUNCTIONS(DECLARE)

int heif_bind(void) {
    void* library = dlopen("libheif.so.1", RTLD_NOW);
    if (!library) return 0;
#define BIND(result, name, ...) if (!(name = dlsym(library, "heif_" #name))) return 0;
    FUNCTIONS(BIND)
    // From version 1.13 on, this loads the decoders.
    status (*init)(void*) = dlsym(library, "heif_init");
    if (init) init(NULL);
    return have_decoder_for_format(compression_hevc);
}

static status copy_pixels(const void* handle, int width, int height, unsigned char* rgb) {
    void* image = NULL;
    status s = decode_image(handle, &image, colorspace_rgb, chroma_interleaved_rgb, NULL);
    if (s.code) return s;
    int stride = 0;
    const unsigned char* rows = image_get_plane_readonly(image, channel_interleaved, &stride);
    if (!rows || image_get_width(image, channel_interleaved) != width ||
        image_get_height(image, channel_interleaved) != height) {
        s = (status){1, 0, "its pixels do not match its header"};
    }
    for (size_t y = 0; !s.code && y < (size_t)height; y++) memcpy(rgb + y * width * 3, rows + y * stride, width * 3);
    image_release(image);
    return s;
}

int heif_read(const void* data, size_t size, int* width, int* height, unsigned char* rgb, char* message, size_t room) {
    void *context = context_alloc(), *handle = NULL;
    // This also bounds the tiles and other parts, whose sizes the caller does not see.
    if (rgb) context_set_maximum_image_size_limit(context, (*width > *height ? *width : *height) + 1024);
    status s = context_read_from_memory_without_copy(context, data, size, NULL);
    if (!s.code) s = context_get_primary_image_handle(context, &handle);
    if (!s.code && rgb) s = copy_pixels(handle, *width, *height, rgb);
    if (!s.code) {
        *width = image_handle_get_width(handle);
        *height = image_handle_get_height(handle);
    }
    if (s.code) snprintf(message, room, "%s", s.message);
    if (handle) image_handle_release(handle);
    context_free(context);
    return s.code;
}
