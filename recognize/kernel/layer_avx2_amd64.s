#include "go_asm.h"
#include "textflag.h"
#include "avx_amd64.h"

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
	VPERM2F128 $1, v, v, spare; op(spare, v, v) \
	VPERMILPS  $0x4e, v, spare; op(spare, v, v) \
	VPERMILPS  $0xb1, v, spare; op(spare, v, v)

// Levels are stored plus 128.
#define LEVEL_SIZE 1
#define PREPARE_LEVELS(x, v) BROADCAST_FLOAT(0x80808080, x, v)
#define STORE_LEVELS(v, x, prepared, spare) \
	VCVTPS2DQ    v, v           \
	VEXTRACTI128 $1, v, spare   \
	VPACKSSDW    spare, x, x    \
	VPACKSSWB    x, x, x        \
	VPXOR        prepared, v, v \
	VMOVQ        x, (DI)

// The sums are in Y0 to Y6, and Y10 holds 16-bit ones.
#define START_SUMS \
	VMOVUPS  (AX)(R12*1), Y0           \
	SPREAD(Y0, Y1, Y2, Y3, Y4, Y5, Y6) \
	VPCMPEQW Y10, Y10, Y10             \
	VPSRLW   $15, Y10, Y10

#define ADD_TO_PIXEL(pixel, sum) \
	VPBROADCASTD LEVELS(pixel, 0), Y11 \
	VPBROADCASTD LEVELS(pixel, 4), Y12 \
	VPMADDUBSW   Y8, Y11, Y11          \
	VPMADDUBSW   Y9, Y12, Y12          \
	VPADDW       Y12, Y11, Y11         \
	VPMADDWD     Y10, Y11, Y11         \
	VPADDD       Y11, sum, sum

// Each pair of masks keeps one of the four weights that share a 16-bit sum.
DATA masks<>+0(SB)/8, $0x0000000000ff00ff
DATA masks<>+8(SB)/8, $0x00000000ff00ff00
DATA masks<>+16(SB)/8, $0x00ff00ff00000000
DATA masks<>+24(SB)/8, $0xff00ff0000000000
GLOBL masks<>(SB), RODATA|NOPTR, $32

// ADD_INPUTS takes eight inputs: at once, or in as many parts as the byte at R8 says. See countParts.
#define ADD_INPUTS \
	VMOVDQU      (DX), Y8          \
	VMOVDQU      64(DX), Y9        \
	MOVBQZX      (R8), R9          \
	TESTQ        R9, R9            \
	JZ           multiply          \
part:                              \
	LEAQ         masks<>(SB), AX   \
	VPBROADCASTD -8(AX)(R9*8), Y8  \
	VPBROADCASTD -4(AX)(R9*8), Y9  \
	VPAND        (DX), Y8, Y8      \
	VPAND        64(DX), Y9, Y9    \
multiply:                          \
	ADD_TO_PIXEL(0, Y0); ADD_TO_PIXEL(1, Y1); ADD_TO_PIXEL(2, Y2); ADD_TO_PIXEL(3, Y3) \
	ADD_TO_PIXEL(4, Y4); ADD_TO_PIXEL(5, Y5); ADD_TO_PIXEL(6, Y6) \
	DECQ         R9                \
	JG           part              \
	INCQ         R8                \
	ADDQ         $8, SI            \
	ADDQ         $128, DX

#define FINISH_SUMS FINISH(store, Y0, Y1, Y2, Y3, Y4, Y5, Y6)

#include "layer_amd64.h"
