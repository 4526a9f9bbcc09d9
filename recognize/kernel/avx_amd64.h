// The arithmetic of layer_amd64.h, on AVX2 and AVX-512.
#define ADD(a, b, result) VADDPS a, b, result
#define SUB(a, b, result) VSUBPS a, b, result
#define MUL(a, b, result) VMULPS a, b, result
#define MIN(a, b, result) VMINPS a, b, result
#define MAX(a, b, result) VMAXPS a, b, result
#define DIVIDE_FIRST(a, b, result) VDIVSS a, b, result
#define BROADCAST(x, v) VBROADCASTSS x, v
