package kernel

import "golang.org/x/sys/cpu"

var hasSIMD = cpu.X86.HasAVX2 && cpu.X86.HasFMA

// hasVNNI is read by the assembly.
var hasVNNI = hasSIMD && cpu.X86.HasAVX512VNNI && cpu.X86.HasAVX512DQ

func name() string {
	switch {
	case !hasSIMD:
		return "plain Go"
	case hasVNNI:
		return "AVX-512 VNNI"
	}
	return "AVX2"
}
