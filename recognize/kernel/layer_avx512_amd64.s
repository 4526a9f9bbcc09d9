#include "go_asm.h"
#include "textflag.h"
#include "avx_amd64.h"

#define POINTWISE ·pointwiseAVX512
#define BYTE_POINTWISE ·bytePointwiseAVX512
#define DEPTHWISE ·depthwiseAVX512
#define MAX_POOL ·maxPoolAVX512

#define WIDTH 64
#define V0 Z0
#define V1 Z1
#define V2 Z2
#define V3 Z3
#define V4 Z4
#define V5 Z5
#define V6 Z6
#define V7 Z7
#define V8 Z8
#define V9 Z9
#define V10 Z10
#define V11 Z11
#define V12 Z12

// These two take one float from memory for every lane.
#define MULTIPLY(float, v, product, spare) VMULPS.BCST float, v, product
#define MULTIPLY_ADD(float, v, sum, spare) VFMADD231PS.BCST float, v, sum

#define RECTIFY(v, slope, spare) \
	VPMOVD2M v, K1 \
	VMULPS   slope, v, K1, v

#define ACROSS_LANES(op, v, spare) \
	VSHUFF32X4 $0x4e, v, v, spare; op(spare, v, v) \
	VSHUFF32X4 $0xb1, v, v, spare; op(spare, v, v) \
	VPERMILPS  $0x4e, v, spare; op(spare, v, v)    \
	VPERMILPS  $0xb1, v, spare; op(spare, v, v)

// Adding 1.5 * 2^23 + 128 rounds a level, and leaves it plus 128 in the low byte.
#define LEVEL_SIZE 1
#define PREPARE_LEVELS(x, v) BROADCAST_FLOAT(0x4b400080, x, v)
#define STORE_LEVELS(v, x, prepared, spare) \
	VADDPS  prepared, v, v \
	VPMOVDB v, x           \
	VMOVDQU x, (DI)

// The sums of two groups of channels are in Z0 to Z6 and Z16 to Z22.
#define START_SUMS \
	VMOVUPS (AX)(R12*1), Z0              \
	VMOVUPS 64(AX)(R12*1), Z16           \
	SPREAD(Z0, Z1, Z2, Z3, Z4, Z5, Z6)   \
	SPREAD(Z16, Z17, Z18, Z19, Z20, Z21, Z22)

#define ADD_TO_PIXEL(pixel, n, first, second) \
	VPBROADCASTD LEVELS(pixel, 4*n), Z12 \
	VPDPBUSD     Z8, Z12, first          \
	VPDPBUSD     Z9, Z12, second

#define ADD_FOUR_INPUTS(n) \
	VMOVDQU32 (64*n)(DX), Z8        \
	VMOVDQU32 (64*n)(DX)(R10*1), Z9 \
	ADD_TO_PIXEL(0, n, Z0, Z16)     \
	ADD_TO_PIXEL(1, n, Z1, Z17)     \
	ADD_TO_PIXEL(2, n, Z2, Z18)     \
	ADD_TO_PIXEL(3, n, Z3, Z19)     \
	ADD_TO_PIXEL(4, n, Z4, Z20)     \
	ADD_TO_PIXEL(5, n, Z5, Z21)     \
	ADD_TO_PIXEL(6, n, Z6, Z22)

#define ADD_INPUTS \
	ADD_FOUR_INPUTS(0); ADD_FOUR_INPUTS(1); ADD_FOUR_INPUTS(2); ADD_FOUR_INPUTS(3) \
	ADDQ $16, SI \
	ADDQ $256, DX

#define FINISH_SUMS \
	FINISH(storeFirst, Z0, Z1, Z2, Z3, Z4, Z5, Z6) \
	FINISH(storeSecond, Z16, Z17, Z18, Z19, Z20, Z21, Z22)

#include "layer_amd64.h"
