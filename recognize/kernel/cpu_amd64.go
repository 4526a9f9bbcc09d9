package kernel

import "golang.org/x/sys/cpu"

var hasSIMD = cpu.X86.HasAVX2

func name() string {
	if hasSIMD {
		return "AVX2"
	}
	return "plain Go"
}
