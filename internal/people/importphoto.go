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
	SHA256       string // empty unless it is known without reading
}

func (f PhotoFile) load() ([]byte, gallery.Origin, error) {
	data, err := f.Read()
	return data, gallery.Origin{Name: f.Name, Size: f.Size, Modified: f.Modified, SHA256: hashOf(data)}, err
}

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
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

// A PhotoDigest stands for a photo that is uploaded only if it is needed.
type PhotoDigest struct {
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}

// UploadedPhotos finds photos by their file's name alone, and reads nothing from this machine.
// If there are digests, those give the names, and a picture counts for each that it matches.
func UploadedPhotos(pictures []Picture, digests ...PhotoDigest) PhotoSource {
	key := func(name string) string {
		return strings.ToLower(norm.NFC.String(path.Base(strings.ReplaceAll(name, `\`, "/"))))
	}
	named := len(digests) > 0
	content := map[string][]byte{}
	for _, p := range pictures {
		digest := PhotoDigest{Name: p.Name, Size: int64(len(p.Data)), SHA256: hashOf(p.Data)}
		content[digest.SHA256] = p.Data
		if !named {
			digests = append(digests, digest)
		}
	}
	byName := map[string][]PhotoDigest{}
	for _, digest := range digests {
		byName[key(digest.Name)] = append(byName[key(digest.Name)], digest)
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
			File:   gallery.File{Name: path.Base(found[0].Name), Size: found[0].Size},
			SHA256: found[0].SHA256,
			Read: func() ([]byte, error) {
				if data, sent := content[found[0].SHA256]; sent {
					return data, nil
				}
				return nil, fmt.Errorf("%s did not arrive", name)
			},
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
			p.Photos = append(p.Photos, file.Name)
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
		if file.SHA256 == "" {
			_, now, _ := file.load() // one that cannot be read matches nothing
			file.SHA256 = now.SHA256
		}
		if file.SHA256 == origin.SHA256 {
			return i
		}
	}
	return -1
}
