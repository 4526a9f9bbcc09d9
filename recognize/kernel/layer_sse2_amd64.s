#include "go_asm.h"
#include "textflag.h"

// Every amd64 processor has SSE2. Many Celerons, and virtual machines by default, have no AVX2.

#define POINTWISE ·pointwiseSSE2
#define BYTE_POINTWISE ·bytePointwiseSSE2
#define DEPTHWISE ·depthwiseSSE2
#define MAX_POOL ·maxPoolSSE2

#define WIDTH 16
#define V0 X0
#define V1 X1
#define V2 X2
#define V3 X3
#define V4 X4
#define V5 X5
#define V6 X6
#define V7 X7
#define V8 X8
#define V9 X9
#define V10 X10
#define V11 X11
#define V12 X12

#define VMOVUPS MOVUPS
#define VMOVAPS MOVAPS
#define VMOVSS MOVSS
#define VMOVD MOVL
#define VCVTDQ2PS CVTPL2PS
#define VZEROUPPER

// SSE2 overwrites an operand, and needs one in memory to be aligned. So it works in X13 and X14.
#define APPLY(op, a, b, result) MOVUPS a, X13; MOVAPS b, X14; op X13, X14; MOVAPS X14, result
#define ADD(a, b, result) APPLY(ADDPS, a, b, result)
#define SUB(a, b, result) APPLY(SUBPS, a, b, result)
#define MUL(a, b, result) APPLY(MULPS, a, b, result)
#define MIN(a, b, result) APPLY(MINPS, a, b, result)
#define MAX(a, b, result) APPLY(MAXPS, a, b, result)
#define DIVIDE_FIRST(a, b, result) APPLY(DIVSS, a, b, result)
#define BROADCAST(x, v) PSHUFD $0, x, v

// These two take one float from memory for every lane.
#define MULTIPLY(float, v, product, spare) MOVSS float, X13; SHUFPS $0, X13, X13; MULPS v, X13; MOVAPS X13, product
#define MULTIPLY_ADD(float, v, sum, spare) MOVSS float, X13; SHUFPS $0, X13, X13; MULPS v, X13; ADDPS X13, sum

// Of the positive part and the scaled negative part, one is zero.
#define RECTIFY(v, slope, spare) \
	XORPS X13, X13     \
	XORPS spare, spare \
	MINPS v, spare     \
	MAXPS X13, v       \
	MULPS slope, spare \
	ADDPS spare, v

#define ACROSS_LANES(op, v, spare) \
	PSHUFD $0x4e, v, spare; op(spare, v, v) \
	PSHUFD $0xb1, v, spare; op(spare, v, v)

// Levels are stored in 16 bits. Of each four, the even two come first.
#define LEVEL_SIZE 2
#define PREPARE_LEVELS(x, v)
#define STORE_LEVELS(v, x, prepared, spare) \
	CVTPS2PL v, v        \
	PSHUFD   $0xd8, v, v \
	PACKSSLW v, v        \
	MOVQ     v, (DI)

#define START_SUMS PXOR X0, X0; SPREAD(X0, X1, X2, X3, X4, X5, X6)

#define ADD_TO_PIXEL(pixel, sum) \
	MOVQ    LEVELS(pixel, 0), X12 \
	PSHUFD  $0, X12, X11          \
	PSHUFD  $0x55, X12, X12       \
	PMADDWL X8, X11               \
	PMADDWL X9, X12               \
	PADDL   X11, sum              \
	PADDL   X12, sum

// ADD_INPUTS takes four inputs. X8 and X9 get the weights of the even and the odd ones.
#define ADD_INPUTS \
	MOVOU (DX), X9 \
	MOVO  X9, X8   \
	PSLLW $8, X8   \
	PSRAW $8, X8   \
	PSRAW $8, X9   \
	ADD_TO_PIXEL(0, X0); ADD_TO_PIXEL(1, X1); ADD_TO_PIXEL(2, X2); ADD_TO_PIXEL(3, X3) \
	ADD_TO_PIXEL(4, X4); ADD_TO_PIXEL(5, X5); ADD_TO_PIXEL(6, X6) \
	ADDQ  $8, SI   \
	ADDQ  $64, DX

#define FINISH_SUMS FINISH(store, X0, X1, X2, X3, X4, X5, X6)

#include "layer_amd64.h"
