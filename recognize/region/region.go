// Package region aligns a face for the verifier, and pools the verifier's output into embeddings of facial regions.
//
// The verifier's last layer is linear in a map of 7x7 cells, so each band of rows gives an embedding of its own.
package region

import "facegate/recognize/verifier"

// The regions. They overlap.
const (
	Whole = iota
	Eyes
	Nose
	Mouth
	Count
)

// Names describe the regions.
var Names = [Count]string{Whole: "whole face", Eyes: "eyes", Nose: "nose", Mouth: "mouth"}

// rows gives each region's first and last row of the map.
var rows = [Count][2]int{Whole: {0, verifier.Rows - 1}, Eyes: {0, 3}, Nose: {3, 4}, Mouth: {4, verifier.Rows - 1}}

// A Net runs the verifier.
type Net interface {
	Embed(in *verifier.Input, out *verifier.Output)
}

// Vectors hold one embedding for each region.
type Vectors [Count]verifier.Vector

// Add runs the verifier, and adds each region's embedding times weight.
func (v *Vectors) Add(net Net, in *verifier.Input, weight float32) {
	var out verifier.Output
	net.Embed(in, &out)
	for r := range v {
		for row := rows[r][0]; row <= rows[r][1]; row++ {
			for i, x := range &out.Rows[row] {
				v[r][i] += weight * x
			}
		}
	}
}
