package identify

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"facegate/detect/picture"
	"facegate/internal/event"
	"facegate/internal/people/gallery"
	"facegate/internal/progress"
	"facegate/internal/terminal"
)

// Pictures replaces each folder among paths with the pictures in and below it, sorted. A path
// that cannot be read stays, so that it gets a result which says why.
func Pictures(paths []string) ([]string, error) {
	var files []string
	for _, root := range paths {
		if info, err := os.Stat(root); err != nil || !info.IsDir() {
			files = append(files, root)
			continue
		}
		// Unlike filepath.WalkDir, this follows a root that is a link.
		_ = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil, !entry.IsDir() && picture.IsPicture(path):
				files = append(files, filepath.Join(root, path))
			case entry.IsDir() && path != "." && gallery.IsClutter(entry.Name()):
				return fs.SkipDir
			}
			return nil
		})
	}
	if len(files) == 0 {
		return nil, errors.New("there are no pictures in " + strings.Join(paths, ", "))
	}
	return files, nil
}

// Files hands show the result for each picture in turn. Pictures that cannot be read do not stop
// the rest, but end in an error. It works on one core, which costs the least in all.
func (id *Identifier) Files(ctx context.Context, files []string, bar *progress.Bar, show func(Result) error) error {
	var failures int
	var first string
	for _, file := range files {
		result, err := id.File(file)
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		if result.Error != "" {
			failures++
			first = cmp.Or(first, result.Error)
		}
		if err := show(result); err != nil {
			return err
		}
		bar.Add(1)
	}
	if failures > 0 {
		return fmt.Errorf("%d of %d pictures could not be read, first %s", failures, len(files), terminal.Escape(first))
	}
	return nil
}

// WriteJSON writes the result as one line.
func (r Result) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}

// WriteText writes the result for a person to read, one line for each face.
func (r Result) WriteText(w io.Writer) error {
	var text []byte
	line := func(verdict string) { text = fmt.Appendf(text, "%s: %s\n", terminal.Escape(r.File), verdict) }
	switch {
	case r.Error != "":
		line("not read: " + terminal.Escape(strings.TrimPrefix(r.Error, r.File+": ")))
	case len(r.Faces) == 0:
		line("no face")
	}
	for _, f := range r.Faces {
		verdict := fmt.Sprintf("known %q, score %.2f, liveness %s", f.Nearest, f.Score, f.Liveness)
		if f.Decision != event.Known {
			verdict = fmt.Sprintf("unknown (%s), nearest %q, score %.2f", f.Reason, f.Nearest, f.Score)
		}
		if f.Nearest == "" {
			verdict = "unknown (nobody is enrolled)"
		}
		line(fmt.Sprintf("%s, face %dx%d at %d,%d", verdict, f.Box[2], f.Box[3], f.Box[0], f.Box[1]))
	}
	_, err := w.Write(text)
	return err
}
