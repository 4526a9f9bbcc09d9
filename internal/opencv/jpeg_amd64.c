#include <setjmp.h>
#include <stdio.h>
// jpeglib.h needs stdio.h first.
#include <jpeglib.h>

#include "shim.h"

struct trap {
    struct jpeg_error_mgr manager;
    jmp_buf escape;
};

static void give_up(j_common_ptr info) { longjmp(((struct trap*)info->err)->escape, 1); }

static void give_up_on_warning(j_common_ptr info, int level) {
    if (level < 0) give_up(info);
}

int shim_plain_jpeg(const void* data, size_t size, void* bgr, unsigned width, unsigned height) {
    struct jpeg_decompress_struct info = {0};
    struct trap trap;
    info.err = jpeg_std_error(&trap.manager);
    trap.manager.error_exit = give_up;
    trap.manager.emit_message = give_up_on_warning;
    if (setjmp(trap.escape)) {
        jpeg_destroy_decompress(&info);
        return 0;
    }
    jpeg_create_decompress(&info);
    jpeg_mem_src(&info, data, size);
    jpeg_save_markers(&info, JPEG_APP0 + 1, 1);  // EXIF
    jpeg_read_header(&info, TRUE);
    if (info.marker_list || info.jpeg_color_space != JCS_YCbCr || info.image_width != width || info.image_height != height) {
        give_up((j_common_ptr)&info);
    }
    info.out_color_space = JCS_EXT_BGR;
    jpeg_start_decompress(&info);
    while (info.output_scanline < height) {
        JSAMPROW row = (JSAMPROW)bgr + (size_t)info.output_scanline * width * 3;
        jpeg_read_scanlines(&info, &row, 1);
    }
    jpeg_destroy_decompress(&info);
    return 1;
}
