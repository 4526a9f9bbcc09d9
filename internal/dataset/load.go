package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"facegate/detect"
	"facegate/detect/picture"
	"facegate/internal/progress"
)

// Load finds the face in each photo, with the detector in modelsDir unless the pictures are cropped already.
// A picture that cannot be read is an error only in a protocol, whose figures need every one.
func (s *Set) Load(ctx context.Context, cropped bool, modelsDir string) error {
	bar := progress.New("Reading photos", len(s.Photos))
	defer bar.Close()
	group, ctx := errgroup.WithContext(ctx)
	workers := runtime.GOMAXPROCS(0)
	for first := range workers {
		group.Go(func() error {
			l := loader{cropped: cropped, modelsDir: modelsDir}
			defer l.close()
			for i := first; i < len(s.Photos) && ctx.Err() == nil; i += workers {
				photo := &s.Photos[i]
				if err := l.load(photo, s.path(photo.File)); err != nil {
					return err
				}
				if !photo.Read && s.Protocol != nil {
					return fmt.Errorf("%s: %w", photo.File, photo.Problem)
				}
				bar.Add(1)
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if !slices.ContainsFunc(s.Photos, func(p Photo) bool { return p.Problem == nil }) {
		return fmt.Errorf("no photo can be used (faces that are cut out already need --cropped); %q: %w",
			s.Photos[0].File, s.Photos[0].Problem)
	}
	return nil
}

type loader struct {
	cropped   bool
	modelsDir string
	detector  *detect.Detector // opened for the first picture that needs it
}

// load fails only if the detector does. One picture's fault becomes its Problem.
func (l *loader) load(photo *Photo, path string) error {
	name := filepath.Base(path)
	data, err := picture.ReadFile(path)
	if err == nil && isRawAR(name) {
		data, err = rawToPPM(data)
	}
	if err != nil {
		photo.Problem = errors.New(strings.TrimPrefix(err.Error(), path+": "))
		return nil
	}
	img, err := picture.Decode(data)
	if err != nil {
		photo.Problem = err
		return nil
	}
	defer img.Close()
	photo.Read = true

	// The published sets' scenes are all wider than high, and their cropped editions all higher than wide.
	bounds := picture.Bounds(img)
	if l.cropped || isPublished(name) && bounds.Dy() > bounds.Dx() {
		photo.Face = detect.CroppedPhoto(img)
		return nil
	}
	if l.detector == nil {
		if l.detector, err = detect.Open(l.modelsDir); err != nil {
			return err
		}
	}
	faces, err := l.detector.Find(img)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	photo.Face, photo.Problem = detect.Dominant(faces, bounds)
	if errors.Is(photo.Problem, detect.ErrAmbiguous) {
		photo.Face = central(faces, bounds) // not sure enough to enrol, but a probe needs an answer
	} else if flaw := photo.Face.Flaw; flaw != "" {
		photo.Problem = fmt.Errorf("the face is %s", strings.ReplaceAll(string(flaw), "_", " "))
	}
	return nil
}

func (l *loader) close() {
	if l.detector != nil {
		l.detector.Close()
	}
}

func central(faces []detect.Face, bounds image.Rectangle) detect.Face {
	away := func(f detect.Face) int {
		offset := f.Box.Min.Add(f.Box.Max).Sub(bounds.Max)
		return offset.X*offset.X + offset.Y*offset.Y
	}
	return slices.MinFunc(faces, func(a, b detect.Face) int { return cmp.Compare(away(a), away(b)) })
}
