package baseline

import (
	"image"
	"maps"
	"slices"
)

// Blocks are made of square cells, so that those that overlap can share their correlations.
const (
	cell        = 4
	cellsAcross = width / cell
	cellsDown   = height / cell
)

var (
	eyes     = image.Rect(0, 0, 28, 12)
	leftEye  = image.Rect(0, 0, 12, 12)
	rightEye = image.Rect(16, 0, 28, 12)
	nose     = image.Rect(4, 8, 24, 20)
	mouth    = image.Rect(0, 20, 28, 32)
)

const regions, everyBlock = 3, 42

// layouts are the ways to divide a face, by their number of blocks.
var layouts = map[int][]image.Rectangle{
	regions:    {eyes, nose, mouth},
	5:          {eyes, nose, mouth, leftEye, rightEye},
	8:          grid(image.Pt(16, 8), 2, 4),
	12:         grid(image.Pt(12, 8), 3, 4),
	20:         grid(image.Pt(8, 8), 4, 5),
	30:         grid(image.Pt(8, 8), 5, 6),
	everyBlock: grid(image.Pt(8, 8), 6, 7),
}

// BlockCounts lists the numbers of blocks that TrainBlocks takes.
var BlockCounts = slices.Sorted(maps.Keys(layouts))

// regionCount is the number of regions in which a layout's blocks are pooled. Each of a few large blocks is its own.
func regionCount(blocks int) int {
	if blocks <= 5 {
		return blocks
	}
	return regions
}

// regionOf puts each of many blocks in the band of the eyes, the nose or the mouth, by its middle.
func regionOf(blocks, b int) int {
	if regionCount(blocks) == blocks {
		return b
	}
	block := layouts[blocks][b]
	return ((block.Min.Y+block.Max.Y)/2 - 1) * regions / height
}

// grid spreads blocks of one size from edge to edge of the face, as evenly as whole cells allow.
func grid(size image.Point, across, down int) []image.Rectangle {
	place := func(i, count, room int) int { return (i*room/(count-1) + cell/2) / cell * cell }
	var blocks []image.Rectangle
	for row := range down {
		for column := range across {
			corner := image.Pt(place(column, across, width-size.X), place(row, down, height-size.Y))
			blocks = append(blocks, image.Rectangle{corner, corner.Add(size)})
		}
	}
	return blocks
}
