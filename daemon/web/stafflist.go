package web

import (
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"

	"facegate/internal/people"
	"facegate/internal/people/stafflist"
	"facegate/internal/spreadsheet"
)

// maxListedPhotos bounds the parts of one form.
const maxListedPhotos = 10_000

type listUpload struct {
	people.ImportOptions
	list     []byte
	pictures []people.Picture
	digests  []people.PhotoDigest
}

func (s *server) importList(w http.ResponseWriter, r *http.Request) (any, error) {
	var u listUpload
	read := func(part *multipart.Part) error { return u.readPart(w, part) }
	return s.withForm(w, r, read, func() (any, error) {
		if u.list == nil {
			return nil, badBody(errors.New("there is no list in it"))
		}
		list, err := stafflist.Read(u.list)
		if err != nil {
			return nil, invalid("the list cannot be read: %v", err)
		}
		u.Photos = people.UploadedPhotos(u.pictures, u.digests...)
		return s.people.Import(r.Context(), list, u.ImportOptions)
	})
}

func (u *listUpload) readPart(w http.ResponseWriter, part *multipart.Part) error {
	field := part.FormName()
	settings := map[string]any{
		"dry_run": &u.DryRun, "disable_unlisted": &u.DisableUnlisted, "confirm": &u.Confirm,
		"digests": &u.digests, "only": &u.Only,
	}
	if into, known := settings[field]; known {
		return decodeJSON(http.MaxBytesReader(w, part, spreadsheet.MaxBytes), into)
	}
	data, err := io.ReadAll(part)
	switch {
	case err != nil:
		return badBody(err)
	case field == "list":
		u.list = data
	case field != "photo":
		return badBody(fmt.Errorf("unknown field %q", field))
	case len(u.pictures) == maxListedPhotos:
		return fmt.Errorf("%w: send at most %d photos at a time", errTooLarge, maxListedPhotos)
	default:
		u.pictures = append(u.pictures, people.Picture{Name: part.FileName(), Data: data})
	}
	return nil
}

// exportList leaves out the photos' paths, which mean nothing on another computer.
func (s *server) exportList(_ http.ResponseWriter, r *http.Request) (any, error) {
	file := download{name: "people.csv", contentType: csvType}
	write := spreadsheet.WriteCSV
	switch r.URL.Query().Get("format") {
	case "", "csv":
	case "xlsx":
		file.name = "people.xlsx"
		file.contentType = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
		write = spreadsheet.WriteXLSX
	default:
		return nil, invalid("format must be csv or xlsx")
	}
	rows, err := s.people.Export(false)
	file.write = func(to io.Writer) error { return write(to, rows) }
	return file, err
}
