package detect

import (
	"image"

	"gocv.io/x/gocv"

	"facegate/internal/opencv"
)

const (
	gridCells   = 32 // along each side
	gridSamples = 3  // along each side of a cell; their sum evens out sensor noise
)

// A motionGrid is the brightness of a frame on a coarse grid. It reads 3% of a 640x480 frame's pixels.
type motionGrid [gridCells * gridCells]uint16

// sample reads the green of a BGR frame within area.
func (g *motionGrid) sample(img gocv.Mat, area image.Rectangle) error {
	const across = gridCells * gridSamples
	if !img.IsContinuous() {
		whole := img.Clone()
		defer opencv.Free(&whole)
		img = whole
	}
	pixels, err := img.DataPtrUint8()
	if err != nil {
		return err
	}
	var columns [across]int
	for x := range columns {
		columns[x] = 3*(area.Min.X+x*area.Dx()/across) + 1
	}
	clear(g[:])
	stride := 3 * img.Cols()
	for y := range across {
		row := pixels[(area.Min.Y+y*area.Dy()/across)*stride:]
		cells := g[y/gridSamples*gridCells:][:gridCells]
		for x, column := range columns {
			cells[x/gridSamples] += uint16(row[column])
		}
	}
	return nil
}

// differs reports whether enough has changed between two grids for a face to have come or moved.
func (g *motionGrid) differs(other *motionGrid) bool {
	const (
		minChange = 10 * gridSamples * gridSamples // ten grey levels
		minCells  = 2
	)
	changed := 0
	for i, v := range g {
		if max(v, other[i])-min(v, other[i]) >= minChange {
			changed++
		}
	}
	return changed >= minCells
}
