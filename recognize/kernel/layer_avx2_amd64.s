#include "go_asm.h"
#include "textflag.h"

#define POINTWISE ·pointwiseAVX2
#define BYTE_POINTWISE ·bytePointwiseAVX2
#define DEPTHWISE ·depthwiseAVX2
#define MAX_POOL ·maxPoolAVX2

#define WIDTH 32
#define V0 Y0
#define V1 Y1
#define V2 Y2
#define V3 Y3
#define V4 Y4
#define V5 Y5
#define V6 Y6
#define V7 Y7
#define V8 Y8
#define V9 Y9
#define V10 Y10
#define V11 Y11
#define V12 Y12

// These two take one float from memory for every lane.
#define MULTIPLY(float, v, product, spare) VBROADCASTSS float, spare; VMULPS spare, v, product
#define MULTIPLY_ADD(float, v, sum, spare) VBROADCASTSS float, spare; VFMADD231PS spare, v, sum

#define RECTIFY(v, slope, spare) \
	VMULPS    slope, v, spare \
	VBLENDVPS v, spare, v, v

#define ACROSS_LANES(op, v, spare) \
	VPERM2F128 $1, v, v, spare; op spare, v, v \
	VPERMILPS  $0x4e, v, spare; op spare, v, v \
	VPERMILPS  $0xb1, v, spare; op spare, v, v

// VPMADDUBSW would saturate, so levels are stored in 16 bits for VPMADDWD: of each four, the even two come first.
#define LEVEL_SIZE 2
#define PREPARE_LEVELS(x, v)
#define STORE_LEVELS(v, x, prepared, spare) \
	VCVTPS2DQ    v, v         \
	VPSHUFD      $0xd8, v, v  \
	VEXTRACTI128 $1, v, spare \
	VPACKSSDW    spare, x, x  \
	VMOVDQU      x, (DI)

#define ZERO(v) VPXOR v, v, v
#define START_SUMS ZERO(Y0); ZERO(Y1); ZERO(Y2); ZERO(Y3); ZERO(Y4); ZERO(Y5); ZERO(Y6)

#define ADD_TO_PIXEL(pixel, n, sum) \
	VPBROADCASTD LEVELS(pixel, 8*n), Y11   \
	VPBROADCASTD LEVELS(pixel, 8*n+4), Y12 \
	VPMADDWD     Y8, Y11, Y11              \
	VPMADDWD     Y9, Y12, Y12              \
	VPADDD       Y11, sum, sum             \
	VPADDD       Y12, sum, sum

// Y8 and Y9 get the weights of the even and the odd inputs.
#define ADD_FOUR_INPUTS(n) \
	VMOVDQU (64*n)(DX), Y9 \
	VPSLLW  $8, Y9, Y8     \
	VPSRAW  $8, Y8, Y8     \
	VPSRAW  $8, Y9, Y9     \
	ADD_TO_PIXEL(0, n, Y0) \
	ADD_TO_PIXEL(1, n, Y1) \
	ADD_TO_PIXEL(2, n, Y2) \
	ADD_TO_PIXEL(3, n, Y3) \
	ADD_TO_PIXEL(4, n, Y4) \
	ADD_TO_PIXEL(5, n, Y5) \
	ADD_TO_PIXEL(6, n, Y6)

#define FINISH_SUMS FINISH(store, Y0, Y1, Y2, Y3, Y4, Y5, Y6)

#include "layer_amd64.h"
