// Package ink holds the colours and lettering that the pictures and the plots share.
package ink

import (
	"fmt"
	"image/color"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

// Palette is Okabe and Ito's, whose colours stay apart for colour-blind readers.
var Palette = []color.NRGBA{
	{0, 114, 178, 255}, {213, 94, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255},
	{230, 159, 0, 255}, {86, 180, 233, 255}, {0, 0, 0, 255},
}

// The greys of text, of less important text, and of rules.
var (
	Dark  = color.Gray{30}
	Muted = color.Gray{105}
	Faint = color.Gray{222}
)

// Text is dark sans-serif lettering of a size in points.
func Text(size vg.Length) text.Style {
	return text.Style{Color: Dark, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}, Handler: plot.DefaultTextHandler}
}

// Fit makes a name fit a width. A letter that the font lacks is given by its code, so that names stay distinct.
func Fit(style text.Style, name string, width vg.Length) string {
	face := font.DefaultCache.Lookup(style.Font, style.Font.Size).Face
	var legible strings.Builder
	for _, letter := range name {
		if glyph, err := face.GlyphIndex(nil, letter); err != nil || glyph == 0 {
			fmt.Fprintf(&legible, "[%X]", letter)
		} else {
			legible.WriteRune(letter)
		}
	}
	fitted := legible.String()
	for letters := []rune(fitted); len(letters) > 0 && style.Width(fitted) > width; {
		letters = letters[:len(letters)-1]
		fitted = string(letters) + "…"
	}
	return fitted
}
