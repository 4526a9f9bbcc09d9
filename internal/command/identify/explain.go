package identify

import (
	"errors"
	"fmt"
	"image/png"
	"io"

	"facegate/internal/explain"
	"facegate/internal/privatefile"
)

// Explain draws how a result's largest face was judged, into a PNG file. As that shows the face,
// only its owner can read it.
func (id *Identifier) Explain(result Result, path string) error {
	switch {
	case id.gallery == nil:
		return errors.New("only a model of the default method can be explained")
	case len(result.Faces) == 0:
		return fmt.Errorf("there is no face to explain in %s", result.File)
	}
	drawing := explain.Picture(id.gallery.Explain(result.Faces[0].crop), id.names)
	return privatefile.Stream(path, func(w io.Writer) error { return png.Encode(w, drawing) })
}
