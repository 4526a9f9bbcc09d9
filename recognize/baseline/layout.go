package baseline

import "image"

// grid spreads blocks of one size evenly over the face, from edge to edge.
func grid(size image.Point, across, down int) []image.Rectangle {
	var blocks []image.Rectangle
	for row := range down {
		for column := range across {
			corner := image.Pt(column*(width-size.X)/(across-1), row*(height-size.Y)/(down-1))
			blocks = append(blocks, image.Rectangle{corner, corner.Add(size)})
		}
	}
	return blocks
}
