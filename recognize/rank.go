package recognize

type ranked struct {
	index int
	value float32
}

// top fills best with the greatest values, greatest first, and returns as much of it as there are values.
func top(best []ranked, values []float32) []ranked {
	n := 0
	for i, v := range values {
		if n < len(best) {
			n++
		} else if v <= best[n-1].value {
			continue
		}
		at := n - 1
		for ; at > 0 && best[at-1].value < v; at-- {
			best[at] = best[at-1]
		}
		best[at] = ranked{index: i, value: v}
	}
	return best[:n]
}

// greatest is the first of the greatest values, of which there must be one.
func greatest(values []float32) ranked { return top(make([]ranked, 1), values)[0] }
