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
	{G: 114, B: 178, A: 255}, {R: 213, G: 94, A: 255}, {G: 158, B: 115, A: 255}, {R: 204, G: 121, B: 167, A: 255},
	{R: 230, G: 159, A: 255}, {R: 86, G: 180, B: 233, A: 255}, {A: 255},
}

// The greys of text, of less important text, and of rules.
var (
	Dark  = color.Gray{Y: 30}
	Muted = color.Gray{Y: 105}
	Faint = color.Gray{Y: 222}
)

// Text is dark sans-serif lettering of a size in points.
func Text(size vg.Length) text.Style {
	sans := font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
	return text.Style{Color: Dark, Font: sans, Handler: plot.DefaultTextHandler}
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
