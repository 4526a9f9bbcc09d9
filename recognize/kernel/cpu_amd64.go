package kernel

import "golang.org/x/sys/cpu"

var hasSIMD = cpu.X86.HasAVX2

// hasVNNI is read by the assembly.
var hasVNNI = cpu.X86.HasAVX512VNNI

func name() string {
	switch {
	case !hasSIMD:
		return "plain Go"
	case hasVNNI:
		return "AVX2 with AVX-512 VNNI"
	}
	return "AVX2"
}
