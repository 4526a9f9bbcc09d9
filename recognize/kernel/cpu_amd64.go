package kernel

import "golang.org/x/sys/cpu"

// hasSIMD is false where there is only SSE2. The assembly reads this and hasVNNI.
var hasSIMD = cpu.X86.HasAVX2 && cpu.X86.HasFMA

var hasVNNI = hasSIMD && cpu.X86.HasAVX512VNNI && cpu.X86.HasAVX512DQ

func name() string {
	switch {
	case !hasSIMD:
		return "SSE2"
	case hasVNNI:
		return "AVX-512 VNNI"
	}
	return "AVX2"
}
