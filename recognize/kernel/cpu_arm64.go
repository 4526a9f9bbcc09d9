package kernel

import "golang.org/x/sys/cpu"

const hasSIMD = true

// hasDotProduct is true on a Pi 5 and false on a Pi 4. The assembly reads it.
var hasDotProduct = cpu.ARM64.HasASIMDDP

func name() string {
	if hasDotProduct {
		return "NEON with dot product"
	}
	return "NEON"
}
