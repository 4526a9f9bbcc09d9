#include "go_asm.h"
#include "textflag.h"

// STORE_SUM stores the sum of the lanes of Y0, moves on to the next row, and counts this one.
#define STORE_SUM \
	VEXTRACTI128 $1, Y0, X1 \
	VPADDD       X1, X0, X0 \
	VPSHUFD      $0x4e, X0, X1 \
	VPADDD       X1, X0, X0 \
	VPSHUFD      $0xb1, X0, X1 \
	VPADDD       X1, X0, X0 \
	VMOVD        X0, (DI) \
	ADDQ         $4, DI \
	ADDQ         BX, SI \
	DECQ         CX

// func dotsSIMD(dst *int32, rows, v *int8, count, length int)
TEXT ·dotsSIMD(SB), NOSPLIT, $0-40
	MOVQ     dst+0(FP), DI
	MOVQ     rows+8(FP), SI
	MOVQ     v+16(FP), DX
	MOVQ     count+24(FP), CX
	MOVQ     length+32(FP), BX
	CMPB     ·hasVNNI(SB), $0
	JNE      vnni
	VPCMPEQW Y15, Y15, Y15
	VPSRLW   $15, Y15, Y15

row:
	VPXOR Y0, Y0, Y0
	XORQ  AX, AX

chunk:
	// One factor must be unsigned, so its sign moves to the other.
	VMOVDQU    (DX)(AX*1), Y1
	VMOVDQU    (SI)(AX*1), Y2
	VPSIGNB    Y1, Y2, Y2
	VPABSB     Y1, Y1
	VPMADDUBSW Y2, Y1, Y1
	VPMADDWD   Y15, Y1, Y1
	VPADDD     Y1, Y0, Y0
	ADDQ       $32, AX
	CMPQ       AX, BX
	JLT        chunk

	STORE_SUM
	JNZ row
	VZEROUPPER
	RET

vnni:
	// VNNI's unsigned factor is the row plus 128. So each sum starts at 128 times that of v, negated.
	MOVL         $0x80808080, AX
	VPBROADCASTD AX, Z15
	VPXOR        Y13, Y13, Y13
	MOVQ         BX, R8
	ANDQ         $~63, R8
	XORQ         AX, AX
	JMP          offsetTest

offset:
	VPDPBUSD (DX)(AX*1), Z15, Z13
	ADDQ     $64, AX

offsetTest:
	CMPQ AX, R8
	JLT  offset

	// Z14 holds the last 32 values of v and 32 zeros, or only zeros if the length is a multiple of 64.
	VPXOR   Y14, Y14, Y14
	CMPQ    R8, BX
	JEQ     start
	VMOVDQU (DX)(R8*1), Y14

start:
	VPDPBUSD Z14, Z15, Z13
	VPXOR    Y0, Y0, Y0
	VPSUBD   Z13, Z0, Z13

wideRow:
	VMOVDQA32 Z13, Z0
	VPXOR     -32(SI)(BX*1), Y15, Y1
	VPDPBUSD  Z14, Z1, Z0
	XORQ      AX, AX
	JMP       wideTest

wideChunk:
	VPXORD   (SI)(AX*1), Z15, Z1
	VPDPBUSD (DX)(AX*1), Z1, Z0
	ADDQ     $64, AX

wideTest:
	CMPQ          AX, R8
	JLT           wideChunk
	VEXTRACTI64X4 $1, Z0, Y1
	VPADDD        Y1, Y0, Y0
	STORE_SUM
	JNZ           wideRow
	VZEROUPPER
	RET

#define ADD_PAIR(inputs, low, high) \
	VPBROADCASTD inputs, Y10    \
	VPMADDWD     Y8, Y10, Y11   \
	VPMADDWD     Y9, Y10, Y12   \
	VPADDD       Y11, low, low  \
	VPADDD       Y12, high, high

#define STORE_PIXEL(low, high) \
	VPSRAD    X14, low, low   \
	VPSRAD    X14, high, high \
	VPACKSSDW high, low, low  \
	VPERMQ    $0xd8, low, low \
	VPADDSW   (DI), low, low  \
	VPMAXSW   Y15, low, low   \
	VMOVDQU   low, (DI)       \
	LEAQ      (DI)(R8*2), DI

#define CLEAR(a, b, c, d) \
	VPXOR a, a, a \
	VPXOR b, b, b \
	VPXOR c, c, c \
	VPXOR d, d, d

#define ADD_ROW(weights, inputs, a, b, c, d) \
	VMOVDQU32     weights, Z12           \
	VPDPWSSD.BCST (inputs), Z12, a       \
	VPDPWSSD.BCST (inputs)(R8*1), Z12, b \
	VPDPWSSD.BCST (inputs)(R8*2), Z12, c \
	VPDPWSSD.BCST (inputs)(R9*1), Z12, d \
	ADDQ          $4, inputs

#define JOIN_ROWS(top, middle, bottom, high) \
	VPADDD        middle, top, top \
	VPADDD        bottom, top, top \
	VEXTRACTI64X4 $1, top, high

#define ADD_QUARTER(offset, sum) MOVOU offset(DX), X5; PMADDWL X4, X5; PADDL X5, sum

#define ADD_NARROW_ROW(inputs, label) \
	XORQ   AX, AX             \
label:                        \
	MOVL   (inputs)(AX*4), X4 \
	PSHUFD $0, X4, X4         \
	ADD_QUARTER(0, X0); ADD_QUARTER(16, X1); ADD_QUARTER(32, X2); ADD_QUARTER(48, X3) \
	ADDQ   $64, DX            \
	INCQ   AX                 \
	CMPQ   AX, CX             \
	JLT    label              \
	ADDQ   R8, inputs

#define STORE_HALF(low, high, offset) \
	PSRAL    X14, low         \
	PSRAL    X14, high        \
	PACKSSLW high, low        \
	MOVOU    offset(DI), high \
	PADDSW   high, low        \
	PMAXSW   X13, low         \
	MOVOU    low, offset(DI)

// func convolveSIMD(dst, top, middle, bottom *int16, f *Filter, pairs int)
TEXT ·convolveSIMD(SB), NOSPLIT, $0-48
	MOVQ    dst+0(FP), DI
	MOVQ    top+8(FP), SI
	MOVQ    middle+16(FP), R10
	MOVQ    bottom+24(FP), R12
	MOVQ    f+32(FP), BX
	MOVQ    Filter_Weights(BX), DX
	MOVQ    Filter_SrcPixel(BX), R8
	ADDQ    R8, R8
	LEAQ    (R8)(R8*2), R9
	CMPB    ·hasSIMD(SB), $0
	JEQ     sse2
	CMPB    ·hasVNNI(SB), $0
	JNE     vnni
	VMOVDQU Filter_Bias(BX), Y0
	VMOVDQU (Filter_Bias+32)(BX), Y1
	VMOVDQA Y0, Y2
	VMOVDQA Y1, Y3
	VMOVDQA Y0, Y4
	VMOVDQA Y1, Y5
	VMOVDQA Y0, Y6
	VMOVDQA Y1, Y7
	MOVQ    $3, R11

row:
	MOVQ SI, AX
	MOVQ pairs+40(FP), CX
	PCALIGN $32

pair:
	VMOVDQU (DX), Y8
	VMOVDQU 32(DX), Y9
	ADD_PAIR((AX), Y0, Y1)
	ADD_PAIR((AX)(R8*1), Y2, Y3)
	ADD_PAIR((AX)(R8*2), Y4, Y5)
	ADD_PAIR((AX)(R9*1), Y6, Y7)
	ADDQ    $64, DX
	ADDQ    $4, AX
	DECQ    CX
	JNZ     pair
	MOVQ    R10, SI
	MOVQ    R12, R10
	DECQ    R11
	JNZ     row

store:
	VMOVQ Filter_Shift(BX), X14
	MOVQ  Filter_DstPixel(BX), R8
	VPXOR Y15, Y15, Y15
	STORE_PIXEL(Y0, Y1)
	STORE_PIXEL(Y2, Y3)
	STORE_PIXEL(Y4, Y5)
	STORE_PIXEL(Y6, Y7)
	VZEROUPPER
	RET

vnni:
	// The three rows are summed apart, since each VPDPWSSD waits for the last one into its register.
	MOVQ      pairs+40(FP), CX
	MOVQ      CX, R11
	SHLQ      $6, R11
	VMOVDQU32 Filter_Bias(BX), Z0
	VMOVDQA32 Z0, Z2
	VMOVDQA32 Z0, Z4
	VMOVDQA32 Z0, Z6
	CLEAR(Y1, Y3, Y5, Y7)
	CLEAR(Y8, Y9, Y10, Y11)
	PCALIGN   $32

vnniPair:
	ADD_ROW((DX), SI, Z0, Z2, Z4, Z6)
	ADD_ROW((DX)(R11*1), R10, Z1, Z3, Z5, Z7)
	ADD_ROW((DX)(R11*2), R12, Z8, Z9, Z10, Z11)
	ADDQ $64, DX
	DECQ CX
	JNZ  vnniPair
	JOIN_ROWS(Z0, Z1, Z8, Y1)
	JOIN_ROWS(Z2, Z3, Z9, Y3)
	JOIN_ROWS(Z4, Z5, Z10, Y5)
	JOIN_ROWS(Z6, Z7, Z11, Y7)
	JMP  store

sse2:
	MOVQ Filter_Shift(BX), X14
	MOVQ Filter_DstPixel(BX), R13
	PXOR X13, X13
	MOVQ $const_convPixels, R9

narrowPixel:
	MOVOU Filter_Bias(BX), X0
	MOVOU (Filter_Bias+16)(BX), X1
	MOVOU (Filter_Bias+32)(BX), X2
	MOVOU (Filter_Bias+48)(BX), X3
	MOVQ  Filter_Weights(BX), DX
	MOVQ  pairs+40(FP), CX
	ADD_NARROW_ROW(SI, topPair)
	ADD_NARROW_ROW(R10, middlePair)
	ADD_NARROW_ROW(R12, bottomPair)
	STORE_HALF(X0, X1, 0)
	STORE_HALF(X2, X3, 16)
	LEAQ  (DI)(R13*2), DI
	DECQ  R9
	JNZ   narrowPixel
	RET

#define ADD_SHIFT(n, sum) \
	VMOVDQU    (32*n)(BX), Y9 \
	VPMADDUBSW Y8, Y9, Y9     \
	VPADDW     Y9, sum, sum

#define STORE_SHIFT(sum) \
	VPSRAW  $2, sum, sum \
	VMOVDQU sum, (DI)    \
	ADDQ    $32, DI

// func correlateSIMD(dst *Vector, probe *int8, stack *Stacked, start int, w *Window)
TEXT ·correlateSIMD(SB), NOSPLIT, $0-40
	MOVQ         dst+0(FP), DI
	MOVQ         stack+16(FP), SI
	MOVQ         start+24(FP), AX
	VMOVQ        AX, X15
	VPBROADCASTW X15, Y15
	MOVQ         w+32(FP), AX
	MOVQ         Window_Cell(AX), R8
	MOVQ         Window_Shifts(AX), R9
	MOVQ         Window_ProbeRow(AX), R10
	MOVQ         Window_StackRow(AX), R11
	SHLQ         $5, R11
	MOVQ         R9, R12

shiftRow:
	VMOVDQA Y15, Y0
	VMOVDQA Y15, Y1
	VMOVDQA Y15, Y2
	VMOVDQA Y15, Y3
	VMOVDQA Y15, Y4
	VMOVDQA Y15, Y5
	VMOVDQA Y15, Y6
	MOVQ    probe+8(FP), DX
	MOVQ    SI, R13
	MOVQ    R8, CX

cellRow:
	XORQ AX, AX
	MOVQ R13, BX

pixel:
	VPBROADCASTW (DX)(AX*2), Y8
	ADD_SHIFT(0, Y0)
	ADD_SHIFT(1, Y1)
	ADD_SHIFT(2, Y2)
	ADD_SHIFT(3, Y3)
	ADD_SHIFT(4, Y4)
	CMPQ         R9, $5
	JEQ          nextPixel
	ADD_SHIFT(5, Y5)
	ADD_SHIFT(6, Y6)

nextPixel:
	ADDQ $32, BX
	INCQ AX
	CMPQ AX, R8
	JLT  pixel
	LEAQ (DX)(R10*2), DX
	ADDQ R11, R13
	DECQ CX
	JNZ  cellRow

	STORE_SHIFT(Y0)
	STORE_SHIFT(Y1)
	STORE_SHIFT(Y2)
	STORE_SHIFT(Y3)
	STORE_SHIFT(Y4)
	CMPQ R9, $5
	JEQ  nextShiftRow
	STORE_SHIFT(Y5)
	STORE_SHIFT(Y6)

nextShiftRow:
	ADDQ R11, SI
	DECQ R12
	JNZ  shiftRow
	VZEROUPPER
	RET

// func findPeakSIMD(dst *Peak, upper, lower *Vector, shifts int)
TEXT ·findPeakSIMD(SB), NOSPLIT, $0-32
	MOVQ     dst+0(FP), DI
	MOVQ     upper+8(FP), SI
	MOVQ     lower+16(FP), DX
	MOVQ     shifts+24(FP), CX
	MOVQ     CX, BX
	SHLQ     $5, BX
	VPCMPEQW Y15, Y15, Y15
	VPSLLW   $15, Y15, Y0
	VPXOR    Y1, Y1, Y1
	VPXOR    Y2, Y2, Y2

shift:
	VMOVDQU   (SI), Y3
	VPADDW    (SI)(BX*1), Y3, Y3
	VPADDW    (DX), Y3, Y3
	VPADDW    (DX)(BX*1), Y3, Y3
	VPCMPGTW  Y0, Y3, Y4
	VPMAXSW   Y3, Y0, Y0
	VPBLENDVB Y4, Y2, Y1, Y1
	VPSUBW    Y15, Y2, Y2
	ADDQ      $32, SI
	ADDQ      $32, DX
	DECQ      CX
	JNZ       shift
	VMOVDQU   Y0, Peak_Value(DI)
	VMOVDQU   Y1, Peak_Index(DI)
	VZEROUPPER
	RET
