// Go's assembler lacks the signed and most floating-point vector instructions.
// These take register numbers, destination first.
// half picks the low (0) or high (1) half of a source that is widened, or of a destination that is narrowed.
#define ENCODE(op, d, n, m) WORD $((op) | (m)<<16 | (n)<<5 | (d))
#define SMULL_BYTES(half, d, n, m) ENCODE(0x0e20c000 | (half)<<30, d, n, m)
#define SMLAL_BYTES(half, d, n, m) ENCODE(0x0e208000 | (half)<<30, d, n, m)
#define SMLAL_ELEMENT(half, d, n, m, index) ENCODE(0x0f402000 | (half)<<30 | (index)<<20, d, n, m)
#define SADALP_4S(d, n) ENCODE(0x4e606800, d, n, 0)
#define SDOT_4S(d, n, m) ENCODE(0x4e809400, d, n, m)
#define SSHL_4S(d, n, m) ENCODE(0x4ea04400, d, n, m)
#define SQXTN_8H(half, d, n) ENCODE(0x0e614800 | (half)<<30, d, n, 0)
#define SQADD_8H(d, n, m) ENCODE(0x4e600c00, d, n, m)
#define SMAX_8H(d, n, m) ENCODE(0x4e606400, d, n, m)
#define CMGT_8H(d, n, m) ENCODE(0x4e603400, d, n, m)
#define SSHR_8H(d, n, bits) ENCODE(0x4f000400, d, n, 32-(bits))

#define ADDP_4S(d, n, m) ENCODE(0x4ea0bc00, d, n, m)
#define UZP1_8H(d, n, m) ENCODE(0x4e401800, d, n, m)
#define UZP1_16B(d, n, m) ENCODE(0x4e001800, d, n, m)
#define BIT_16B(d, n, mask) ENCODE(0x6ea01c00, d, n, mask)
#define COPY(d, n) ENCODE(0x4ea01c00, d, n, n)
#define ZERO(d) ENCODE(0x4f000400, d, 0, 0)

// These work on four 32-bit lanes. index picks the lane of m that is used for all four.
#define ELEMENT(op, d, n, m, index) ENCODE((op) | ((index)&1)<<21 | ((index)>>1)<<11, d, n, m)
#define SDOT_ELEMENT(d, n, m, index) ELEMENT(0x4f80e000, d, n, m, index)
#define FMLA_ELEMENT(d, n, m, index) ELEMENT(0x4f801000, d, n, m, index)
#define FMUL_ELEMENT(d, n, m, index) ELEMENT(0x4f809000, d, n, m, index)
#define FADD_4S(d, n, m) ENCODE(0x4e20d400, d, n, m)
#define FSUB_4S(d, n, m) ENCODE(0x4ea0d400, d, n, m)
#define FMUL_4S(d, n, m) ENCODE(0x6e20dc00, d, n, m)
#define FMAX_4S(d, n, m) ENCODE(0x4e20f400, d, n, m)
#define FMIN_4S(d, n, m) ENCODE(0x4ea0f400, d, n, m)
#define FMAXV_4S(d, n) ENCODE(0x6e30f800, d, n, 0)
#define FMINV_4S(d, n) ENCODE(0x6eb0f800, d, n, 0)
#define FCMLT_ZERO_4S(d, n) ENCODE(0x4ea0e800, d, n, 0)
#define SCVTF_4S(d, n) ENCODE(0x4e21d800, d, n, 0)
#define FCVTNS_4S(d, n) ENCODE(0x4e21a800, d, n, 0)

// These move a vector at the sum of two general registers.
#define LOAD(d, base, offset) ENCODE(0x3ce06800, d, base, offset)
#define STORE(d, base, offset) ENCODE(0x3ca06800, d, base, offset)
