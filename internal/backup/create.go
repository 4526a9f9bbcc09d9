package backup

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"facegate/daemon/config"
	"facegate/internal/people/gallery"
	"facegate/internal/privatefile"
	"facegate/models"
)

// Options are common to Create and Restore.
type Options struct {
	File         string // the backup
	Config       string // empty: the default for Create, and its former place for Restore
	PublisherDir string // empty: the default
	Password     string // empty: not encrypted
}

// A Summary says what was copied.
type Summary struct {
	Manifest
	People, Files int // People counts the gallery's folders
	Bytes         int64
	Publisher     bool
	Notes         []string // what the user has to see to
}

func (s *Summary) count(role, within string, info fs.FileInfo) {
	if !info.IsDir() {
		s.Files++
		s.Bytes += info.Size()
		s.Publisher = s.Publisher || role == rolePublisher
	} else if role == roleGallery && within != "" && !strings.Contains(within, "/") && !gallery.IsClutter(within) {
		s.People++
	}
}

var errChanged = errors.New("the gallery kept changing meanwhile: try again when nobody edits it")

// Create writes a backup that only its owner can read. It works beside a running daemon. It takes
// no lock, so that no revocation waits for it, and starts again if the gallery changes meanwhile.
func Create(ctx context.Context, o Options) (summary Summary, err error) {
	settings, err := config.Load(o.Config)
	if err != nil {
		return summary, err
	}
	if err := cmp.Or(checkReplaceable(o.File), checkGallery(settings)); err != nil {
		return summary, err
	}
	for range 3 {
		if summary, err = create(ctx, o, settings); !errors.Is(err, errChanged) {
			break
		}
	}
	return summary, err
}

// isBackup reports whether a file starts as a backup does.
func isBackup(file string) bool {
	_, err := readArchive(context.Background(), file, "", func(entry, io.Reader) error { return io.EOF })
	return errors.Is(err, io.EOF) || errors.Is(err, errEncrypted)
}

func checkReplaceable(file string) error {
	if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && info.Size() > 0 && !isBackup(file) {
		return fmt.Errorf("%s exists and is not a backup: choose another name", file)
	}
	return nil
}

// checkGallery keeps a backup made while the gallery's disk is away from replacing a good one.
func checkGallery(settings config.Config) error {
	listing, _ := gallery.Scan(settings.Gallery)
	if len(listing.People) > 0 || settings.Fleet.Enabled() {
		return nil
	}
	path, _ := filepath.Abs(settings.Gallery)
	if model, err := models.Load(settings.Model); err == nil && len(model.People) > 0 && model.Source.Path == path {
		return fmt.Errorf("the gallery %s is missing or empty, but its model has people: mount or restore it", path)
	}
	return nil
}

func create(ctx context.Context, o Options, settings config.Config) (Summary, error) {
	parts := partsOf(settings, o.PublisherDir)
	summary := Summary{Manifest: Manifest{
		Version: formatVersion, Created: time.Now().Truncate(time.Second), Door: settings.Door, Config: settings.File,
	}}
	if settings.Gallery != "" {
		summary.Gallery, _ = filepath.Abs(settings.Gallery) // as in partsOf
	}
	var items []item
	for _, p := range parts {
		listed, err := p.list(parts)
		if err != nil {
			return summary, err
		}
		if len(listed) == 0 && p.setting != "" {
			summary.Notes = append(summary.Notes, p.missing(settings))
		}
		items = append(items, listed...)
	}
	if !slices.ContainsFunc(items, func(i item) bool { return !i.foreign && !i.info.IsDir() }) {
		return summary, fmt.Errorf("there is nothing to back up in %s: name the door's config with --config",
			settings.DataDir)
	}
	err := privatefile.Stream(o.File, func(to io.Writer) error {
		return writeArchive(to, o.Password, summary.Manifest, func(archive *tar.Writer) error {
			for _, i := range items {
				if err := cmp.Or(ctx.Err(), i.copyTo(archive, &summary)); err != nil {
					return err
				}
			}
			return galleryUnchanged(parts, items)
		})
	})
	return summary, err
}

func (p part) missing(settings config.Config) string {
	if settings.File == config.DefaultFile {
		return fmt.Sprintf("%s names a credential or a missing file. It is in the backup only if it lies in %s.",
			p.setting, filepath.Dir(config.DefaultFile))
	}
	return fmt.Sprintf("%s is not in the backup, as there is no file %s.", p.setting, p.path)
}

func galleryUnchanged(parts []part, items []item) error {
	for _, p := range parts {
		if p.role != roleGallery {
			continue
		}
		before := slices.DeleteFunc(slices.Clone(items), func(i item) bool { return i.role != roleGallery })
		after, err := p.list(parts)
		if err != nil || !slices.EqualFunc(before, after, func(a, b item) bool {
			return a.within == b.within && (a.info.IsDir() ||
				a.info.Size() == b.info.Size() && a.info.ModTime().Equal(b.info.ModTime()))
		}) {
			return cmp.Or(err, errChanged)
		}
	}
	return nil
}

// An item is a file or folder of a part.
type item struct {
	part
	within string
	info   fs.FileInfo
}

// list follows links, since what they point to may be on the old card too. It leaves out the other parts.
func (p part) list(all []part) (items []item, err error) {
	var walk func(within string, above []fs.FileInfo) error
	walk = func(within string, above []fs.FileInfo) error {
		file := filepath.Join(p.path, within)
		info, err := os.Stat(file)
		if errors.Is(err, fs.ErrNotExist) {
			// Without a person's file, which is what a broken link may be, they would have no limits.
			if _, gone := os.Lstat(file); gone == nil && !p.foreign && !strings.HasPrefix(path.Base(within), ".") {
				return fmt.Errorf("%s is a broken link: mend or remove it", file)
			}
			return nil
		} else if err != nil {
			return err
		}
		if info.Mode().IsRegular() && (p.role != roleData || !isBackup(file)) {
			items = append(items, item{part: p, within: within, info: info})
		}
		if !info.IsDir() || slices.ContainsFunc(above, func(dir fs.FileInfo) bool { return os.SameFile(dir, info) }) {
			return nil
		}
		items = append(items, item{part: p, within: within, info: info})
		entries, err := os.ReadDir(file)
		if err != nil {
			return err
		}
		slices.SortStableFunc(entries, func(a, b fs.DirEntry) int { return rank(a) - rank(b) })
		for _, e := range entries {
			other := func(q part) bool { return q.setting == "" && q.path == filepath.Join(file, e.Name()) }
			if strings.Contains(e.Name(), asideMark) || e.Name() == "lost+found" || slices.ContainsFunc(all, other) {
				continue
			}
			if err := walk(path.Join(within, e.Name()), append(above, info)); err != nil {
				return err
			}
		}
		return nil
	}
	err = walk("", nil)
	return items, err
}

// rank puts rules before photos, so that an interrupted restore leaves nobody without their limits.
func rank(e fs.DirEntry) int {
	if name := strings.ToLower(e.Name()); strings.Contains(name, ".yaml") || strings.Contains(name, ".json") {
		return 0
	}
	return 1
}

func (i item) copyTo(archive *tar.Writer, summary *Summary) error {
	file, err := os.Open(filepath.Join(i.path, i.within))
	if errors.Is(err, fs.ErrNotExist) { // a limit or an edit has just removed it
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	header, err := tar.FileInfoHeader(info, "")
	if err != nil {
		return err
	}
	header.Name = path.Join(i.role, i.within)
	header.Format = tar.FormatPAX // keeps the nanoseconds, by which the model knows its photos
	header.AccessTime, header.ChangeTime = time.Time{}, time.Time{}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	summary.count(i.role, i.within, info)
	if _, err = io.CopyN(archive, file, header.Size); errors.Is(err, io.EOF) {
		return errChanged
	}
	return err
}
