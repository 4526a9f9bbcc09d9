#include "go_asm.h"
#include "textflag.h"
#include "neon_arm64.h"

// In the pointwise kernels R0 is dst, R2 skip, R3 the filter, R4 the size of an output pixel,
// and R5 the offset within it of the channels in hand.

// RECTIFY overwrites V4 and V5.
#define RECTIFY(v, slope) \
	FMUL_4S(4, v, slope) \
	FCMLT_ZERO_4S(5, v)  \
	BIT_16B(v, 4, 5)

// FINISH_PIXEL takes the slopes in V3 and the offset in R9, which it moves on by a pixel.
#define FINISH_PIXEL(v) \
	RECTIFY(v, 3)    \
	CBZ R2, 3(PC)    \
	LOAD(4, 2, 9)    \
	FADD_4S(v, v, 4) \
	STORE(v, 0, 9)   \
	ADD R4, R9

// PARAMETER loads four channels' values from a slice in the filter.
#define PARAMETER(field, v) \
	MOVD field(R3), R9 \
	LOAD(v, 9, 5)

// WEIGHTS points R7 at the weights of the channels in hand, and R8 at their end. R6 is the size of a group's.
#define WEIGHTS(field) \
	MOVD field(R3), R7  \
	LSR  $6, R5, R8     \
	MADD R8, R7, R6, R7 \
	AND  $63, R5, R8    \
	ADD  R8, R7         \
	ADD  R6, R7, R8

#define EACH_OF_TEN(do, first, arg) \
	do(first, 0, arg); do(first, 1, arg); do(first, 2, arg); do(first, 3, arg); do(first, 4, arg) \
	do(first, 5, arg); do(first, 6, arg); do(first, 7, arg); do(first, 8, arg); do(first, 9, arg)

// The pixels' inputs are in V2 to V11, and their sums for eight channels in V12 to V21 and V22 to V31.
#define COPY_BIAS(first, pixel, bias) COPY(first+pixel, bias)
#define ADD_TO_PIXEL(first, pixel, index) \
	FMLA_ELEMENT(first+pixel, 0, 2+pixel, index) \
	FMLA_ELEMENT(first+10+pixel, 1, 2+pixel, index)
#define FINISH_FLOATS(first, pixel, unused) FINISH_PIXEL(first+pixel)

#define ADD_INPUT(index) \
	FLDPQ (64*index)(R7), (F0, F1) \
	EACH_OF_TEN(ADD_TO_PIXEL, 12, index)

#define FINISH_TEN(first) \
	PARAMETER(Activation_Slope, 3)       \
	MOVD R5, R9                          \
	EACH_OF_TEN(FINISH_FLOATS, first, 0) \
	ADD  $16, R5

// func pointwiseNEON(dst, src, skip *float32, f *Pointwise)
TEXT ·pointwiseNEON(SB), NOSPLIT, $0-32
	MOVD dst+0(FP), R0
	MOVD skip+16(FP), R2
	MOVD f+24(FP), R3
	MOVD (Activation_Bias+8)(R3), R4
	LSL  $2, R4
	MOVD ZR, R5
	MOVD Pointwise_Inputs(R3), R6
	LSL  $6, R6
	MOVD Pointwise_SrcPixel(R3), R11
	LSL  $2, R11
	ADD  R11, R11, R12
	ADD  R11, R12, R13
	ADD  R11, R13, R14
	ADD  R11, R14, R15

channel:
	MOVD  Activation_Bias(R3), R9
	ADD   R5, R9
	FLDPQ (R9), (F0, F1)
	EACH_OF_TEN(COPY_BIAS, 12, 0)
	EACH_OF_TEN(COPY_BIAS, 22, 1)
	WEIGHTS(Pointwise_Weights)
	MOVD  src+8(FP), R1

inputs:
	ADD     R15, R1, R10
	LOAD(3, 1, 11)
	LOAD(4, 1, 12)
	LOAD(5, 1, 13)
	LOAD(6, 1, 14)
	FMOVQ.P 16(R1), F2
	FMOVQ   (R10), F7
	LOAD(8, 10, 11)
	LOAD(9, 10, 12)
	LOAD(10, 10, 13)
	LOAD(11, 10, 14)
	ADD_INPUT(0)
	ADD_INPUT(1)
	ADD_INPUT(2)
	ADD_INPUT(3)
	ADD     $256, R7
	CMP     R8, R7
	BNE     inputs

	FINISH_TEN(12)
	FINISH_TEN(22)
	CMP R4, R5
	BLT channel
	RET

#define EACH_OF_SEVEN(do, first, arg) \
	do(first, 0, arg); do(first, 1, arg); do(first, 2, arg); do(first, 3, arg) \
	do(first, 4, arg); do(first, 5, arg); do(first, 6, arg)

// The pixels' sums are in V16 to V22 and V23 to V29. Their steps and centres are in V8 to V14.
#define CLEAR_SUMS(first, pixel, unused) ZERO(first+pixel); ZERO(first+7+pixel)

#define FINISH_BYTES(first, pixel, unused) \
	SCVTF_4S(first+pixel, first+pixel)                 \
	FMUL_ELEMENT(first+pixel, first+pixel, 8+pixel, 0) \
	FMUL_ELEMENT(4, 1, 8+pixel, 1)                     \
	FADD_4S(4, 4, 2)                                   \
	FADD_4S(first+pixel, first+pixel, 4)               \
	FINISH_PIXEL(first+pixel)

#define FINISH_SEVEN(first) \
	PARAMETER(BytePointwise_sums, 1)      \
	PARAMETER(Activation_Bias, 2)         \
	PARAMETER(Activation_Slope, 3)        \
	MOVD R5, R9                           \
	EACH_OF_SEVEN(FINISH_BYTES, first, 0) \
	ADD  $16, R5

// With the dot product, V0 to V6 hold 16 levels of each pixel, and V30 and V31 the weights of eight channels.
#define DOT_PIXEL(first, pixel, index) \
	SDOT_ELEMENT(first+pixel, 30, pixel, index) \
	SDOT_ELEMENT(first+7+pixel, 31, pixel, index)

#define DOT_FOUR_INPUTS(index) \
	FLDPQ (64*index)(R7), (F30, F31) \
	EACH_OF_SEVEN(DOT_PIXEL, 16, index)

// Without it, V0 and V1 hold the weights of four channels for eight inputs. Each sum takes two lanes.
#define MULTIPLY_PIXEL(first, pixel, unused) \
	FLDPQ (32*pixel)(R1), (F2, F3) \
	SMULL_BYTES(0, 4, 0, 2)        \
	SMULL_BYTES(1, 5, 0, 2)        \
	SMLAL_BYTES(0, 4, 1, 3)        \
	SMLAL_BYTES(1, 5, 1, 3)        \
	SADALP_4S(first+pixel, 4)      \
	SADALP_4S(first+7+pixel, 5)

#define JOIN_HALVES(first, pixel, unused) ADDP_4S(first+pixel, first+pixel, first+7+pixel)

#define TO_LEVELS(v) \
	FSUB_4S(v, v, 6)         \
	FMUL_ELEMENT(v, v, 7, 0) \
	FCVTNS_4S(v, v)

// The frame holds, from R10 on, each pixel's step and centre, and from R11 on the levels. For the dot
// product these are in runs of 16 from each pixel in turn. Otherwise they are in runs of 8, with each
// four repeated to fill a vector.
//
// func bytePointwiseNEON(dst, src, skip *float32, f *BytePointwise)
TEXT ·bytePointwiseNEON(SB), 0, $14496-32
	MOVD  dst+0(FP), R0
	MOVD  src+8(FP), R1
	MOVD  skip+16(FP), R2
	MOVD  f+24(FP), R3
	MOVD  BytePointwise_inputs(R3), R6
	MOVBU ·hasDotProduct(SB), R15
	MOVD  RSP, R10
	ADD   $79, R10
	AND   $~63, R10
	ADD   $64, R10, R11
	MOVD  $0x1e3ce508, R4 // minRange
	FMOVS R4, F16
	MOVD  $0x42fe0000, R4 // maxLevel
	FMOVS R4, F17
	FMOVS $0.5, F18
	FMOVS BytePointwise_step(R3), F19
	MOVD  ZR, R12

pixel:
	MOVD  R1, R7
	ADD   R6<<2, R1, R8
	FMOVQ (R1), F4
	COPY(5, 4)

range:
	VLD1.P 64(R7), [V0.S4, V1.S4, V2.S4, V3.S4]
	FMIN_4S(6, 0, 1)
	FMAX_4S(0, 0, 1)
	FMIN_4S(7, 2, 3)
	FMAX_4S(2, 2, 3)
	FMIN_4S(6, 6, 7)
	FMAX_4S(0, 0, 2)
	FMIN_4S(4, 4, 6)
	FMAX_4S(5, 5, 0)
	CMP    R8, R7
	BNE    range

	FMINV_4S(4, 4)
	FMAXV_4S(5, 5)
	FADDS F4, F5, F6
	FMULS F18, F6
	FSUBS F6, F5, F5
	FSUBS F4, F6, F4
	FMAXS F4, F5
	FMAXS F16, F5
	FDIVS F5, F17, F7
	FMULS F19, F5
	ADD   R12<<3, R10, R7
	FSTPS (F5, F6), (R7)
	VDUP  V6.S[0], V6.S4
	ADD   R12<<4, R11, R7
	ADD   R12<<5, R11, R9

levels:
	VLD1.P 64(R1), [V0.S4, V1.S4, V2.S4, V3.S4]
	TO_LEVELS(0)
	TO_LEVELS(1)
	TO_LEVELS(2)
	TO_LEVELS(3)
	UZP1_8H(0, 0, 1)
	UZP1_8H(2, 2, 3)
	UZP1_16B(0, 0, 2)
	CBZ     R15, repeat
	FMOVQ.P F0, 112(R7)
	B       nextLevels

repeat:
	VDUP    V0.S[0], V1.S4
	VDUP    V0.S[1], V2.S4
	VDUP    V0.S[2], V3.S4
	VDUP    V0.S[3], V4.S4
	FSTPQ.P (F1, F2), 224(R9)
	FSTPQ.P (F3, F4), 224(R9)

nextLevels:
	CMP R8, R1
	BNE levels
	ADD $1, R12
	CMP $const_bytePixels, R12
	BLT pixel

	FLDPD (R10), (F8, F9)
	FLDPD 16(R10), (F10, F11)
	FLDPD 32(R10), (F12, F13)
	FMOVD 48(R10), F14
	LSL   $4, R6
	MOVD  (Activation_Bias+8)(R3), R4
	LSL   $2, R4
	MOVD  ZR, R5

channel:
	WEIGHTS(BytePointwise_weights)
	EACH_OF_SEVEN(CLEAR_SUMS, 16, 0)
	MOVD R11, R1
	CBZ  R15, multiply

dot:
	VLD1.P 64(R1), [V0.B16, V1.B16, V2.B16, V3.B16]
	VLD1.P 48(R1), [V4.B16, V5.B16, V6.B16]
	DOT_FOUR_INPUTS(0)
	DOT_FOUR_INPUTS(1)
	DOT_FOUR_INPUTS(2)
	DOT_FOUR_INPUTS(3)
	ADD    $256, R7
	CMP    R8, R7
	BNE    dot
	FINISH_SEVEN(16)
	FINISH_SEVEN(23)
	B      nextChannel

multiply:
	FMOVQ   64(R7), F1
	FMOVQ.P 128(R7), F0
	EACH_OF_SEVEN(MULTIPLY_PIXEL, 16, 0)
	ADD     $224, R1
	CMP     R8, R7
	BNE     multiply
	EACH_OF_SEVEN(JOIN_HALVES, 16, 0)
	FINISH_SEVEN(16)

nextChannel:
	CMP R4, R5
	BLT channel
	RET

// V16 to V19 hold a group's sums. R4 is the size of a pixel.
#define ADD_TAP \
	VLD1.P (R9)(R4), [V0.S4, V1.S4, V2.S4, V3.S4] \
	VLD1.P 64(R6), [V4.S4, V5.S4, V6.S4, V7.S4]   \
	FMUL_4S(0, 0, 4); FMUL_4S(1, 1, 5); FMUL_4S(2, 2, 6); FMUL_4S(3, 3, 7) \
	FADD_4S(16, 16, 0); FADD_4S(17, 17, 1); FADD_4S(18, 18, 2); FADD_4S(19, 19, 3)

#define ADD_ROW(row) ADD R5, row, R9; ADD_TAP; ADD_TAP; ADD_TAP

// func depthwiseNEON(dst *float32, rows *[3][]float32, f *Depthwise, pixels int)
TEXT ·depthwiseNEON(SB), NOSPLIT, $0-32
	MOVD dst+0(FP), R0
	MOVD rows+8(FP), R1
	MOVD f+16(FP), R3
	MOVD pixels+24(FP), R2
	MOVD (R1), R10
	MOVD 24(R1), R11
	MOVD 48(R1), R12
	MOVD (Activation_Bias+8)(R3), R4
	LSL  $2, R4
	MOVD Depthwise_Stride(R3), R13
	SUB  $1, R13
	MUL  R4, R13
	MOVD ZR, R5

pixel:
	MOVD Depthwise_Weights(R3), R6
	MOVD Activation_Bias(R3), R7
	MOVD Activation_Slope(R3), R8
	ADD  R4, R5, R1

group:
	VLD1.P 64(R7), [V16.S4, V17.S4, V18.S4, V19.S4]
	ADD_ROW(R10)
	ADD_ROW(R11)
	ADD_ROW(R12)
	VLD1.P 64(R8), [V0.S4, V1.S4, V2.S4, V3.S4]
	RECTIFY(16, 0)
	RECTIFY(17, 1)
	RECTIFY(18, 2)
	RECTIFY(19, 3)
	VST1.P [V16.S4, V17.S4, V18.S4, V19.S4], 64(R0)
	ADD    $64, R5
	CMP    R1, R5
	BNE    group
	ADD    R13, R5
	SUBS   $1, R2
	BNE    pixel
	RET

#define MAX_WITH(from) \
	VLD1.P from, [V4.S4, V5.S4, V6.S4, V7.S4] \
	FMAX_4S(0, 0, 4); FMAX_4S(1, 1, 5); FMAX_4S(2, 2, 6); FMAX_4S(3, 3, 7)

// func maxPoolNEON(dst, upper, lower *float32, length, channels int)
TEXT ·maxPoolNEON(SB), NOSPLIT, $0-40
	MOVD dst+0(FP), R0
	MOVD upper+8(FP), R1
	MOVD lower+16(FP), R2
	MOVD length+24(FP), R3
	ADD  R3<<2, R0, R3
	MOVD channels+32(FP), R4

pixel:
	ADD R4<<2, R0, R5
	ADD R4<<2, R1, R6
	ADD R4<<2, R2, R7

group:
	VLD1.P 64(R1), [V0.S4, V1.S4, V2.S4, V3.S4]
	MAX_WITH(64(R2))
	MAX_WITH(64(R6))
	MAX_WITH(64(R7))
	VST1.P [V0.S4, V1.S4, V2.S4, V3.S4], 64(R0)
	CMP    R5, R0
	BNE    group
	MOVD   R6, R1
	MOVD   R7, R2
	CMP    R3, R0
	BNE    pixel
	RET
