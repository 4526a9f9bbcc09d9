package people

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"facegate/capture"
	"facegate/daemon/web/api"
	"facegate/detect"
	"facegate/detect/picture"
	"facegate/internal/enrol"
	"facegate/internal/enrol/pick"
	"facegate/internal/people"
	"facegate/internal/people/access"
	"facegate/internal/people/gallery"
	"facegate/internal/terminal"
)

// An Addition says whom to enrol, and from what.
type Addition struct {
	Name       string
	ID         string   // empty for a new one
	Paths      []string // photos, videos, and folders of them
	FromCamera bool
	Camera     string // empty: the first
	More       bool   // Name is enrolled already
	Rules      access.Rules
}

var videoExtensions = []string{".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".3gp"}

// Add enrols somebody, or gives them more photos.
func (c *Client) Add(ctx context.Context, a Addition) error {
	if err := c.complete(ctx); err != nil {
		return err
	}
	store, err := c.destination(ctx, a)
	if err != nil {
		return err
	}
	pictures, err := c.gather(ctx, a)
	if err != nil {
		return err
	}
	var result people.Enrolment
	err = c.confirming(func(ask, confirm bool) (err error) {
		result, err = store(people.Upload{Pictures: pictures, ID: a.ID, Ask: ask, Confirm: confirm})
		return err
	})
	if err != nil {
		return err
	}
	for _, skipped := range result.Skipped {
		text := terminal.Escape(skipped.File + ": " + skipped.Reason)
		if skipped.Held {
			fmt.Fprintf(c.out, "held back %s; if it is them, add it again with --more --confirm\n", text)
		} else {
			fmt.Fprintf(c.out, "skipped %s\n", text)
		}
	}
	c.warn(result.Warnings)
	_, err = fmt.Fprintf(c.out, "Stored %d of %d pictures for %s. Access: %s.\n",
		len(result.Added), len(pictures), result.Person.Name, accessOf(result.Person))
	return err
}

type storeFunc func(people.Upload) (people.Enrolment, error)

// destination checks the name and rules first, so that nobody poses at the camera for a call that must fail.
func (c *Client) destination(ctx context.Context, a Addition) (storeFunc, error) {
	person, err := c.find(ctx, a.Name)
	switch {
	case a.More && (a.ID != "" || !a.Rules.Equal(access.Rules{})):
		return nil, errors.New("--more only adds photos; `facegate people rules` changes access")
	case a.More:
		return func(u people.Upload) (people.Enrolment, error) { return c.service.AddPhotos(ctx, person.ID, u) }, err
	case err == nil && a.ID == "" && !c.confirmed:
		return nil, fmt.Errorf("%q is enrolled already: "+
			"give --more to add photos of the same person, or --confirm for another of that name", a.Name)
	}
	_, err = gallery.CleanName(a.Name)
	return func(u people.Upload) (people.Enrolment, error) { return c.service.Add(ctx, a.Name, a.Rules, u) },
		errors.Join(err, enrol.CheckRules(a.Rules))
}

func (c *Client) gather(ctx context.Context, a Addition) (pictures []people.Picture, err error) {
	files, err := listFiles(a.Paths)
	if err != nil {
		return nil, err
	}
	size := 0
	for _, file := range files {
		found, err := c.read(ctx, file)
		if err != nil {
			return nil, err
		}
		for _, p := range found {
			size += len(p.Data)
		}
		pictures = append(pictures, found...)
		if len(pictures) > api.MaxPhotos || size > api.MaxUploadBytes {
			return nil, fmt.Errorf("give at most %d photos and %d MiB at a time; about five photos are enough",
				api.MaxPhotos, api.MaxUploadBytes>>20)
		}
	}
	if a.FromCamera {
		frames, err := c.capture(ctx, a.Camera)
		return append(pictures, named("camera", frames)...), err
	}
	if len(pictures) == 0 {
		return nil, errors.New("there is nothing to enrol from: give photos, a video, a folder of them, or --camera")
	}
	return pictures, nil
}

func isVideo(name string) bool {
	return slices.Contains(videoExtensions, strings.ToLower(filepath.Ext(name)))
}

// listFiles replaces each folder with the photos and videos in it.
func listFiles(paths []string) (files []string, err error) {
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			files = append(files, path)
			continue
		}
		entries, err := os.ReadDir(path)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			name := entry.Name()
			if !entry.IsDir() && !gallery.IsClutter(name) && (picture.IsPicture(name) || isVideo(name)) {
				files = append(files, filepath.Join(path, name))
			}
		}
	}
	return files, nil
}

// read decodes videos in this process, which keeps FFmpeg out of the daemon. A file that gives
// nothing is reported and left out, as a photo without a face is.
func (c *Client) read(ctx context.Context, path string) ([]people.Picture, error) {
	path, err := filepath.Abs(path) // so that no name is taken for a camera's address
	if err != nil {
		return nil, err
	}
	if !isVideo(path) {
		data, err := picture.ReadFile(path)
		return []people.Picture{{Name: filepath.Base(path), Data: data}}, err
	}
	frames, err := pick.FromSource(ctx, capture.Config{Source: path}, detect.WholeFrame, c.config.Models)
	if errors.Is(err, pick.ErrNobody) || errors.Is(err, pick.ErrUnclear) {
		_, err = fmt.Fprintf(c.out, "skipped %s: %v\n", terminal.Escape(filepath.Base(path)), err)
	}
	return named(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), frames), err
}

func (c *Client) capture(ctx context.Context, name string) ([][]byte, error) {
	names := c.config.CameraNames()
	if name == "" {
		name = names[0]
	}
	fmt.Fprintf(c.out, "Taking pictures with the camera %q for %v. "+
		"Stand alone before it, and turn your head a little.\n", name, pick.CameraTime)
	if daemon, running := c.service.(socketClient); running {
		return daemon.capture(ctx, name)
	}
	i := slices.Index(names, name)
	if i < 0 {
		return nil, fmt.Errorf("there is no camera %q; this door has %q", name, names)
	}
	return pick.FromSource(ctx, c.config.Cameras[i].Capture, c.config.Cameras[i].Zone, c.config.Models)
}

func named(stem string, frames [][]byte) []people.Picture {
	pictures := make([]people.Picture, len(frames))
	for i, frame := range frames {
		pictures[i] = people.Picture{Name: fmt.Sprintf("%s-%d.jpg", stem, i+1), Data: frame}
	}
	return pictures
}
