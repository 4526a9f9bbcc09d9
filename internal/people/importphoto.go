package people

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"facegate/detect/picture"
	"facegate/internal/people/gallery"
	"facegate/internal/people/stafflist"
	"facegate/models"
)

// A PhotoSource finds the file that a staff list names.
type PhotoSource func(name string) (PhotoFile, error)

// A PhotoFile is read only if it may have changed since it was imported.
type PhotoFile struct {
	gallery.File // Modified is 0 where unknown
	Read         func() ([]byte, error)
}

func (f PhotoFile) load() ([]byte, gallery.Origin, error) {
	data, err := f.Read()
	sum := sha256.Sum256(data)
	return data, gallery.Origin{Name: f.Name, Size: f.Size, Modified: f.Modified,
		SHA256: hex.EncodeToString(sum[:])}, err
}

// sameName is as Windows and macOS see it, where most lists are typed.
func sameName(a, b string) bool { return strings.EqualFold(norm.NFC.String(a), norm.NFC.String(b)) }

// PhotosIn finds photos by their path from a folder.
func PhotosIn(dir string) PhotoSource {
	return func(name string) (PhotoFile, error) {
		file := strings.ReplaceAll(name, `\`, "/")
		if !filepath.IsAbs(file) {
			file = filepath.Join(dir, file)
		}
		info, err := os.Stat(file)
		if errors.Is(err, fs.ErrNotExist) {
			entries, _ := os.ReadDir(filepath.Dir(file))
			entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
				return !sameName(e.Name(), filepath.Base(file))
			})
			if len(entries) != 1 {
				return PhotoFile{}, fmt.Errorf("there is no file %s", file)
			}
			file = filepath.Join(filepath.Dir(file), entries[0].Name())
			info, err = os.Stat(file)
		}
		if err != nil {
			return PhotoFile{}, err
		}
		return PhotoFile{
			File: gallery.File{Name: info.Name(), Size: info.Size(), Modified: info.ModTime().UnixNano()},
			Read: func() ([]byte, error) { return picture.ReadFile(file) },
		}, nil
	}
}

// UploadedPhotos finds photos by their file's name alone, and reads nothing from this machine.
func UploadedPhotos(pictures []Picture) PhotoSource {
	key := func(name string) string {
		return strings.ToLower(norm.NFC.String(path.Base(strings.ReplaceAll(name, `\`, "/"))))
	}
	byName := map[string][]Picture{}
	for _, p := range pictures {
		byName[key(p.Name)] = append(byName[key(p.Name)], p)
	}
	namedAs := map[string]string{}
	return func(name string) (PhotoFile, error) {
		found := byName[key(name)]
		if other, seen := namedAs[key(name)]; len(found) > 1 || seen && !sameName(other, name) {
			return PhotoFile{}, fmt.Errorf("more than one photo has the name of %s", name)
		} else if len(found) == 0 {
			return PhotoFile{}, fmt.Errorf("%s is not among the uploaded photos: %w", name, errNotUploaded)
		}
		namedAs[key(name)] = name
		return PhotoFile{
			File: gallery.File{Name: path.Base(found[0].Name), Size: int64(len(found[0].Data))},
			Read: func() ([]byte, error) { return found[0].Data, nil },
		}, nil
	}
}

// errNotUploaded is no error for somebody who has a photo, so that a list can be sent again without them all.
var errNotUploaded = errors.New("choose it with the list")

const erasesPhoto = "erased photo: "

// planPhotos adds the row's photos that the person lacks. Those that an earlier list gave them and this one
// does not are erased, or a wrong photo would go on opening doors after it was corrected.
func (s *Service) planPhotos(p *plan, row stafflist.Row, source PhotoSource) error {
	if len(row.Photos) == 0 {
		return nil
	}
	var origins map[string]gallery.Origin
	if !p.New {
		origins = s.config.Store.Origins(p.person.Folder)
	}
	own := slices.Concat(p.person.Photos, p.person.Skipped)
	listed := map[string]bool{}
	settled := true // every listed photo is at hand, and none is held back
	for _, name := range row.Photos {
		file, err := source(name)
		if errors.Is(err, errNotUploaded) && len(own) > 0 {
			settled = false
			continue
		} else if err != nil {
			return fmt.Errorf("photo: %w", err)
		}
		if i := indexOfPhoto(file, own, origins); i >= 0 {
			listed[own[i].File.Name] = true
			settled = settled && own[i].Reason == ""
		} else {
			p.photos = append(p.photos, file)
			p.Details = append(p.Details, "photo: "+file.Name)
		}
	}
	for _, photo := range own {
		if _, imported := origins[photo.File.Name]; imported && settled && !listed[photo.File.Name] {
			p.replaced = append(p.replaced, photo.File.Name)
			p.Details = append(p.Details, erasesPhoto+photo.File.Name)
		}
	}
	return nil
}

// indexOfPhoto finds the photo that a file is, or was imported from.
func indexOfPhoto(file PhotoFile, own []models.Photo, origins map[string]gallery.Origin) int {
	for i, photo := range own {
		origin := origins[photo.File.Name]
		if photo.File == file.File {
			return i
		} else if origin.Size != file.Size {
			continue
		} else if origin.Modified == file.Modified && file.Modified != 0 && origin.Name == file.Name {
			return i
		}
		if _, now, err := file.load(); err == nil && now.SHA256 == origin.SHA256 {
			return i
		}
	}
	return -1
}
