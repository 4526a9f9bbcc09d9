// The layer kernels, written once for all three vector widths. The file that includes this defines
// V0 to V12, their WIDTH in bytes, the functions' names, and the macros that differ.

// GROUP points at the weights for the channel at a byte offset, given the size of a group's weights.
#define GROUP(base, offset, size, to, spare) \
	MOVQ  offset, to    \
	SHRQ  $6, to        \
	IMULQ size, to      \
	MOVQ  offset, spare \
	ANDQ  $63, spare    \
	ADDQ  spare, to     \
	ADDQ  base, to

#define SPREAD(a, b, c, d, e, f, g) VMOVAPS a, b; VMOVAPS a, c; VMOVAPS a, d; VMOVAPS a, e; VMOVAPS a, f; VMOVAPS a, g
#define EACH_OF_TEN(do) do(V0); do(V1); do(V2); do(V3); do(V4); do(V5); do(V6); do(V7); do(V8); do(V9)
#define COPY_BIAS(v) VMOVAPS V10, v
#define RECTIFY_TILE(v) RECTIFY(v, V10, V11)
#define ADD_SKIP(v) ADD((AX), v, v); ADDQ R13, AX
#define STORE_PIXEL(v) VMOVUPS v, (AX); ADDQ R13, AX

#define ADD_TO_FIVE(base, offset, a, b, c, d, e) \
	MULTIPLY_ADD(offset(base), V10, a, V11)       \
	MULTIPLY_ADD(offset(base)(R8*1), V10, b, V12) \
	MULTIPLY_ADD(offset(base)(R8*2), V10, c, V11) \
	MULTIPLY_ADD(offset(base)(R9*1), V10, d, V12) \
	MULTIPLY_ADD(offset(base)(R8*4), V10, e, V11)

#define ADD_INPUT(weights, offset) \
	VMOVUPS weights(DX), V10                    \
	ADD_TO_FIVE(SI, offset, V0, V1, V2, V3, V4) \
	ADD_TO_FIVE(DI, offset, V5, V6, V7, V8, V9)

// func pointwise(dst, src, skip *float32, f *Pointwise)
TEXT POINTWISE(SB), NOSPLIT, $0-32
	MOVQ f+24(FP), BX
	MOVQ Pointwise_SrcPixel(BX), R8
	SHLQ $2, R8
	LEAQ (R8)(R8*2), R9
	MOVQ Pointwise_Inputs(BX), R10
	SHLQ $6, R10
	MOVQ (Activation_Bias+8)(BX), R13
	SHLQ $2, R13
	XORQ R12, R12

channel:
	MOVQ    Activation_Bias(BX), AX
	VMOVUPS (AX)(R12*1), V10
	EACH_OF_TEN(COPY_BIAS)
	GROUP(Pointwise_Weights(BX), R12, R10, DX, AX)
	LEAQ    (DX)(R10*1), CX
	MOVQ    src+8(FP), SI
	LEAQ    (SI)(R8*4), DI
	ADDQ    R8, DI
	PCALIGN $32

inputs:
	ADD_INPUT(0, 0)
	ADD_INPUT(64, 4)
	ADD_INPUT(128, 8)
	ADD_INPUT(192, 12)
	ADDQ $16, SI
	ADDQ $16, DI
	ADDQ $256, DX
	CMPQ DX, CX
	JNE  inputs

	MOVQ    Activation_Slope(BX), AX
	VMOVUPS (AX)(R12*1), V10
	EACH_OF_TEN(RECTIFY_TILE)
	MOVQ    skip+16(FP), AX
	TESTQ   AX, AX
	JZ      store
	ADDQ    R12, AX
	EACH_OF_TEN(ADD_SKIP)

store:
	MOVQ dst+0(FP), AX
	ADDQ R12, AX
	EACH_OF_TEN(STORE_PIXEL)
	ADDQ $WIDTH, R12
	CMPQ R12, R13
	JLT  channel
	VZEROUPPER
	RET

// The frame holds each pixel's step and centre, and then each pixel's levels.
#define STEP(pixel) (8*pixel)(SP)
#define CENTRE(pixel) (8*pixel+4)(SP)
#define LEVELS_START 64
#define LEVELS_PIXEL (const_MaxByteInputs*LEVEL_SIZE+64)
#define LEVELS(pixel, offset) (LEVELS_PIXEL*pixel+offset)(SI)

#define BROADCAST_FLOAT(value, x, v) \
	MOVL         $value, AX \
	VMOVD        AX, x      \
	BROADCAST(x, v)

// func bytePointwise(dst, src, skip *float32, f *BytePointwise)
TEXT BYTE_POINTWISE(SB), 0, $7680-32
	MOVQ f+24(FP), BX
	MOVQ src+8(FP), SI
	MOVQ BytePointwise_inputs(BX), R10
	SHLQ $2, R10
	BROADCAST_FLOAT(0x3f000000, X8, V8)   // 0.5
	BROADCAST_FLOAT(0x1e3ce508, X9, V9)   // minRange
	BROADCAST_FLOAT(0x42fe0000, X10, V10) // maxLevel
	PREPARE_LEVELS(X11, V11)
	XORQ CX, CX

pixel:
	VMOVUPS (SI), V0
	VMOVAPS V0, V1
	XORQ    AX, AX

range:
	VMOVUPS (SI)(AX*1), V2
	MIN(V2, V0, V0)
	MAX(V2, V1, V1)
	ADDQ    $WIDTH, AX
	CMPQ    AX, R10
	JLT     range

	ACROSS_LANES(MIN, V0, V2)
	ACROSS_LANES(MAX, V1, V3)
	ADD(V0, V1, V2)
	MUL(V8, V2, V2)
	SUB(V2, V1, V1)
	SUB(V0, V2, V0)
	MAX(V0, V1, V1)
	MAX(V9, V1, V1)
	DIVIDE_FIRST(X1, X10, X3)
	BROADCAST(X3, V3)
	MULTIPLY(BytePointwise_step(BX), V1, V1, V4)
	VMOVSS X1, (SP)(CX*8)
	VMOVSS X2, 4(SP)(CX*8)
	IMUL3Q $LEVELS_PIXEL, CX, DI
	LEAQ   LEVELS_START(SP)(DI*1), DI
	LEAQ   (SI)(R10*1), AX

level:
	VMOVUPS (SI), V4
	SUB(V2, V4, V4)
	MUL(V3, V4, V4)
	STORE_LEVELS(V4, X4, V11, X5)
	ADDQ    $(WIDTH/4*LEVEL_SIZE), DI
	ADDQ    $WIDTH, SI
	CMPQ    SI, AX
	JNE     level
	INCQ    CX
	CMPQ    CX, $const_bytePixels
	JLT     pixel

	SHLQ $2, R10 // the size of a group's weights
	MOVQ (Activation_Bias+8)(BX), R13
	SHLQ $2, R13
	XORQ R12, R12
	MOVQ BytePointwise_parts(BX), R8

channel:
	GROUP(BytePointwise_weights(BX), R12, R10, DX, AX)
	LEAQ    (DX)(R10*1), CX
	LEAQ    LEVELS_START(SP), SI
	MOVQ    BytePointwise_starts(BX), AX
	START_SUMS
	PCALIGN $32

inputs:
	ADD_INPUTS
	CMPQ DX, CX
	JNE  inputs

#define TO_VALUE(pixel, v) \
	VCVTDQ2PS v, v                      \
	MULTIPLY(STEP(pixel), v, v, V11)    \
	MULTIPLY(CENTRE(pixel), V8, V11, V11) \
	ADD(V9, V11, V11)              \
	ADD(V11, v, v)                 \
	RECTIFY(v, V10, V11)

// FINISH stores one vector of channels for the seven pixels, and moves on to the next vector.
#define FINISH(label, a, b, c, d, e, f, g) \
	MOVQ    BytePointwise_sums(BX), AX \
	VMOVUPS (AX)(R12*1), V8            \
	MOVQ    Activation_Bias(BX), AX    \
	VMOVUPS (AX)(R12*1), V9            \
	MOVQ    Activation_Slope(BX), AX   \
	VMOVUPS (AX)(R12*1), V10           \
	TO_VALUE(0, a); TO_VALUE(1, b); TO_VALUE(2, c); TO_VALUE(3, d); TO_VALUE(4, e); TO_VALUE(5, f); TO_VALUE(6, g) \
	MOVQ    skip+16(FP), AX            \
	TESTQ   AX, AX                     \
	JZ      label                      \
	ADDQ    R12, AX                    \
	ADD_SKIP(a); ADD_SKIP(b); ADD_SKIP(c); ADD_SKIP(d); ADD_SKIP(e); ADD_SKIP(f); ADD_SKIP(g) \
label:                                 \
	MOVQ    dst+0(FP), AX              \
	ADDQ    R12, AX                    \
	STORE_PIXEL(a); STORE_PIXEL(b); STORE_PIXEL(c); STORE_PIXEL(d); STORE_PIXEL(e); STORE_PIXEL(f); STORE_PIXEL(g) \
	ADDQ    $WIDTH, R12

	FINISH_SUMS
	CMPQ R12, R13
	JLT  channel
	VZEROUPPER
	RET

#define ADD_TAP(input, weight) \
	MUL(input, weight, V12) \
	ADD(V12, V11, V11)

#define ADD_ROW(row, left, middle, right) \
	ADD_TAP((row), left)           \
	ADD_TAP((row)(R13*1), middle)  \
	ADD_TAP((row)(R13*2), right)   \
	ADDQ R11, row

// func depthwise(dst *float32, rows *[3][]float32, f *Depthwise, pixels int)
TEXT DEPTHWISE(SB), NOSPLIT, $0-32
	MOVQ  f+16(FP), BX
	MOVQ  (Activation_Bias+8)(BX), R13
	SHLQ  $2, R13
	MOVQ  Depthwise_Stride(BX), R11
	IMULQ R13, R11
	XORQ  R12, R12

channel:
	GROUP(Depthwise_Weights(BX), R12, $(9*64), DX, AX)
	VMOVUPS (DX), V0
	VMOVUPS 64(DX), V1
	VMOVUPS 128(DX), V2
	VMOVUPS 192(DX), V3
	VMOVUPS 256(DX), V4
	VMOVUPS 320(DX), V5
	VMOVUPS 384(DX), V6
	VMOVUPS 448(DX), V7
	VMOVUPS 512(DX), V8
	MOVQ    Activation_Bias(BX), AX
	VMOVUPS (AX)(R12*1), V9
	MOVQ    Activation_Slope(BX), AX
	VMOVUPS (AX)(R12*1), V10
	MOVQ    rows+8(FP), AX
	MOVQ    (AX), R8
	MOVQ    24(AX), R9
	MOVQ    48(AX), R10
	MOVQ    dst+0(FP), AX
	ADDQ    R12, R8
	ADDQ    R12, R9
	ADDQ    R12, R10
	ADDQ    R12, AX
	MOVQ    pixels+24(FP), CX
	PCALIGN $32

pixel:
	VMOVAPS V9, V11
	ADD_ROW(R8, V0, V1, V2)
	ADD_ROW(R9, V3, V4, V5)
	ADD_ROW(R10, V6, V7, V8)
	RECTIFY(V11, V10, V12)
	STORE_PIXEL(V11)
	DECQ    CX
	JNZ     pixel
	ADDQ    $WIDTH, R12
	CMPQ    R12, R13
	JLT     channel
	VZEROUPPER
	RET

// func maxPool(dst, upper, lower *float32, length, channels int)
TEXT MAX_POOL(SB), NOSPLIT, $0-40
	MOVQ dst+0(FP), DI
	MOVQ upper+8(FP), SI
	MOVQ lower+16(FP), DX
	MOVQ length+24(FP), CX
	LEAQ (DI)(CX*4), CX
	MOVQ channels+32(FP), BX
	SHLQ $2, BX

pixel:
	LEAQ (DI)(BX*1), AX

channel:
	VMOVUPS (SI), V0
	MAX((SI)(BX*1), V0, V0)
	MAX((DX), V0, V0)
	MAX((DX)(BX*1), V0, V0)
	VMOVUPS V0, (DI)
	ADDQ    $WIDTH, SI
	ADDQ    $WIDTH, DX
	ADDQ    $WIDTH, DI
	CMPQ    DI, AX
	JNE     channel
	ADDQ    BX, SI
	ADDQ    BX, DX
	CMPQ    DI, CX
	JNE     pixel
	VZEROUPPER
	RET
