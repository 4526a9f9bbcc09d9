#include "go_asm.h"
#include "textflag.h"
#include "neon_arm64.h"

// func dotsSIMD(dst *int32, rows, v *int8, count, length int)
TEXT ·dotsSIMD(SB), NOSPLIT, $0-40
	MOVD  dst+0(FP), R0
	MOVD  rows+8(FP), R1
	MOVD  count+24(FP), R3
	MOVBU ·hasDotProduct(SB), R5

row:
	MOVD v+16(FP), R2
	MOVD length+32(FP), R4
	VEOR V0.B16, V0.B16, V0.B16
	VEOR V1.B16, V1.B16, V1.B16
	CBNZ R5, dotChunk

chunk:
	VLD1.P 32(R1), [V2.B16, V3.B16]
	VLD1.P 32(R2), [V4.B16, V5.B16]
	SMULL_BYTES(0, 6, 2, 4)
	SMULL_BYTES(0, 7, 3, 5)
	SMLAL_BYTES(1, 6, 2, 4)
	SMLAL_BYTES(1, 7, 3, 5)
	SADALP_4S(0, 6)
	SADALP_4S(1, 7)
	SUBS   $32, R4
	BNE    chunk
	B      sum

dotChunk:
	VLD1.P 32(R1), [V2.B16, V3.B16]
	VLD1.P 32(R2), [V4.B16, V5.B16]
	SDOT_4S(0, 2, 4)
	SDOT_4S(1, 3, 5)
	SUBS   $32, R4
	BNE    dotChunk

sum:
	VADD    V1.S4, V0.S4, V0.S4
	VADDV   V0.S4, V0
	FMOVS.P F0, 4(R0)
	SUBS    $1, R3
	BNE     row
	RET

// V0 and V2 hold the lanes' first weights, V1 and V3 their second. A pixel's sums take four registers.
#define ADD_INPUT(sums, inputs, index) \
	SMLAL_ELEMENT(0, sums, index, inputs, index)     \
	SMLAL_ELEMENT(1, sums+1, index, inputs, index)   \
	SMLAL_ELEMENT(0, sums+2, index+2, inputs, index) \
	SMLAL_ELEMENT(1, sums+3, index+2, inputs, index)

#define STORE_PIXEL(sums) \
	SSHL_4S(sums, sums, 6)       \
	SSHL_4S(sums+1, sums+1, 6)   \
	SSHL_4S(sums+2, sums+2, 6)   \
	SSHL_4S(sums+3, sums+3, 6)   \
	SQXTN_8H(0, 0, sums)         \
	SQXTN_8H(1, 0, sums+1)       \
	SQXTN_8H(0, 1, sums+2)       \
	SQXTN_8H(1, 1, sums+3)       \
	VLD1 (R0), [V2.H8, V3.H8]    \
	SQADD_8H(0, 0, 2)            \
	SQADD_8H(1, 1, 3)            \
	SMAX_8H(0, 0, 7)             \
	SMAX_8H(1, 1, 7)             \
	VST1 [V0.H8, V1.H8], (R0)    \
	ADD  R4<<1, R0

// func convolveSIMD(dst, top, middle, bottom *int16, f *Filter, pairs int)
TEXT ·convolveSIMD(SB), NOSPLIT, $0-48
	MOVD dst+0(FP), R0
	MOVD top+8(FP), R1
	MOVD middle+16(FP), R7
	MOVD f+32(FP), R2
	MOVD Filter_Weights(R2), R3
	MOVD Filter_SrcPixel(R2), R4
	LSL  $1, R4
	LSL  $1, R4, R5
	ADD  R4, R5, R6
	ADD  $Filter_Bias, R2, R8
	VLD1 (R8), [V16.S4, V17.S4, V18.S4, V19.S4]
	VLD1 (R8), [V20.S4, V21.S4, V22.S4, V23.S4]
	VLD1 (R8), [V24.S4, V25.S4, V26.S4, V27.S4]
	VLD1 (R8), [V28.S4, V29.S4, V30.S4, V31.S4]
	MOVD $3, R8

row:
	MOVD R1, R9
	MOVD pairs+40(FP), R10

pair:
	VLD2.P  32(R3), [V0.H8, V1.H8]
	VLD2.P  32(R3), [V2.H8, V3.H8]
	FMOVS   (R9)(R4), F5
	FMOVS   (R9)(R5), F6
	FMOVS   (R9)(R6), F7
	FMOVS.P 4(R9), F4
	ADD_INPUT(20, 5, 0)
	ADD_INPUT(24, 6, 0)
	ADD_INPUT(28, 7, 0)
	ADD_INPUT(16, 4, 0)
	ADD_INPUT(20, 5, 1)
	ADD_INPUT(24, 6, 1)
	ADD_INPUT(28, 7, 1)
	ADD_INPUT(16, 4, 1)
	SUBS    $1, R10
	BNE     pair
	MOVD    R7, R1
	MOVD    bottom+24(FP), R7
	SUBS    $1, R8
	BNE     row

	MOVD Filter_Shift(R2), R4
	NEG  R4, R4
	VDUP R4, V6.S4
	VEOR V7.B16, V7.B16, V7.B16
	MOVD Filter_DstPixel(R2), R4
	STORE_PIXEL(16)
	STORE_PIXEL(20)
	STORE_PIXEL(24)
	STORE_PIXEL(28)
	RET

// V0 and V1 hold the probe pixel's components in every byte. A shift's sums take two registers.
#define ADD_SHIFT(sums) \
	VLD2.P 32(R13), [V2.B16, V3.B16] \
	SMLAL_BYTES(0, sums, 2, 0)       \
	SMLAL_BYTES(1, sums+1, 2, 0)     \
	SMLAL_BYTES(0, sums, 3, 1)       \
	SMLAL_BYTES(1, sums+1, 3, 1)

#define STORE_SHIFT(sums) \
	SSHR_8H(0, sums, 2)   \
	SSHR_8H(1, sums+1, 2) \
	VST1.P [V0.H8, V1.H8], 32(R0)

#define START_SHIFT(low, high) \
	VMOV V7.B16, low.B16 \
	VMOV V7.B16, high.B16

// func correlateSIMD(dst *Vector, probe *int8, stack *Stacked, start int, w *Window)
TEXT ·correlateSIMD(SB), NOSPLIT, $0-40
	MOVD dst+0(FP), R0
	MOVD stack+16(FP), R2
	MOVD start+24(FP), R3
	VDUP R3, V7.H8
	MOVD w+32(FP), R3
	MOVD Window_Cell(R3), R4
	MOVD Window_Shifts(R3), R5
	MOVD Window_ProbeRow(R3), R6
	MOVD Window_StackRow(R3), R7
	SUB  $5, R5, R14

shiftRow:
	START_SHIFT(V16, V17)
	START_SHIFT(V18, V19)
	START_SHIFT(V20, V21)
	START_SHIFT(V22, V23)
	START_SHIFT(V24, V25)
	START_SHIFT(V26, V27)
	START_SHIFT(V28, V29)
	MOVD probe+8(FP), R1
	MOVD R2, R8
	MOVD R4, R9

cellRow:
	MOVD ZR, R10

pixel:
	ADD   R10<<1, R1, R12
	ADD   R10<<5, R8, R13
	VLD2R (R12), [V0.B16, V1.B16]
	ADD_SHIFT(16)
	ADD_SHIFT(18)
	ADD_SHIFT(20)
	ADD_SHIFT(22)
	ADD_SHIFT(24)
	CBZ   R14, nextPixel
	ADD_SHIFT(26)
	ADD_SHIFT(28)

nextPixel:
	ADD  $1, R10
	CMP  R4, R10
	BLT  pixel
	ADD  R6<<1, R1
	ADD  R7<<5, R8
	SUBS $1, R9
	BNE  cellRow

	STORE_SHIFT(16)
	STORE_SHIFT(18)
	STORE_SHIFT(20)
	STORE_SHIFT(22)
	STORE_SHIFT(24)
	CBZ R14, nextShiftRow
	STORE_SHIFT(26)
	STORE_SHIFT(28)

nextShiftRow:
	ADD  R7<<5, R2
	SUBS $1, R5
	BNE  shiftRow
	RET

#define ADD_CELL(from) \
	VLD1.P 32(from), [V6.H8, V7.H8] \
	VADD   V6.H8, V4.H8, V4.H8      \
	VADD   V7.H8, V5.H8, V5.H8

// func findPeakSIMD(dst *Peak, upper, lower *Vector, shifts int)
TEXT ·findPeakSIMD(SB), NOSPLIT, $0-32
	MOVD dst+0(FP), R0
	MOVD upper+8(FP), R1
	MOVD lower+16(FP), R2
	MOVD shifts+24(FP), R3
	ADD  R3<<5, R1, R4
	ADD  R3<<5, R2, R5
	MOVD $0x8000, R6
	VDUP R6, V0.H8
	VDUP R6, V1.H8
	VEOR V2.B16, V2.B16, V2.B16
	VEOR V3.B16, V3.B16, V3.B16
	MOVD ZR, R6

shift:
	VLD1.P 32(R1), [V4.H8, V5.H8]
	ADD_CELL(R2)
	ADD_CELL(R4)
	ADD_CELL(R5)
	VDUP   R6, V16.H8
	CMGT_8H(6, 4, 0)
	CMGT_8H(7, 5, 1)
	SMAX_8H(0, 0, 4)
	SMAX_8H(1, 1, 5)
	VBIT   V6.B16, V16.B16, V2.B16
	VBIT   V7.B16, V16.B16, V3.B16
	ADD    $1, R6
	CMP    R3, R6
	BLT    shift
	VST1   [V0.H8, V1.H8, V2.H8, V3.H8], (R0)
	RET
