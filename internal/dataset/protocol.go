package dataset

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"facegate/internal/people/gallery"
)

const maxProtocolBytes = 32 << 20

var columns = [...]string{"episode", "role", "person", "file"}

// A row holds one line's fields in the order of columns.
type row [len(columns)]string

func openProtocol(path, root string) (*Set, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	decoded := transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	text, err := io.ReadAll(io.LimitReader(decoded, maxProtocolBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxProtocolBytes {
		return nil, fmt.Errorf("%s: a protocol file may have at most %d MB", path, maxProtocolBytes>>20)
	}
	p := protocol{
		Set:      &Set{Root: cmp.Or(root, filepath.Dir(path))},
		episodes: map[string]int{}, photos: map[string]int{}, listed: map[[2]int]bool{},
	}
	if err = eachRow(text, p.addRow); err == nil {
		err = p.check()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p.Set, nil
}

// eachRow passes on the rows below the header, which also shows how fields are separated and ordered.
func eachRow(text []byte, use func(row) error) error {
	for _, separator := range ",;\t" {
		reader := csv.NewReader(bytes.NewReader(text))
		reader.Comma = separator
		reader.FieldsPerRecord = -1
		reader.TrimLeadingSpace = separator != '\t'
		var places []int
		for {
			fields, err := reader.Read()
			if err != nil && places == nil {
				break
			} else if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			if header := columnPlaces(fields); header != nil {
				places = header
			} else if places != nil && strings.TrimSpace(strings.Join(fields, "")) != "" {
				if err := useFields(fields, places, use); err != nil {
					line, _ := reader.FieldPos(0)
					return fmt.Errorf("line %d: %w", line, err)
				}
			}
		}
	}
	return fmt.Errorf("neither a folder nor a protocol, which is a CSV file with the header %s",
		strings.Join(columns[:], ","))
}

// columnPlaces is nil unless the fields name every column.
func columnPlaces(fields []string) (places []int) {
	for _, column := range columns {
		place := slices.IndexFunc(fields, func(field string) bool {
			return strings.EqualFold(strings.TrimSpace(field), column)
		})
		if place < 0 {
			return nil
		}
		places = append(places, place)
	}
	return places
}

func useFields(fields []string, places []int, use func(row) error) error {
	var r row
	for i, place := range places {
		if place < len(fields) {
			r[i] = strings.TrimSpace(fields[place])
		}
		if r[i] == "" {
			return fmt.Errorf("the %s is missing", columns[i])
		}
	}
	return use(r)
}

// A protocol is a set while its rows are being read.
type protocol struct {
	*Set
	episodes, photos map[string]int
	listed           map[[2]int]bool // episode and photo
}

func (p protocol) addRow(r row) error {
	episodeName, role, file := r[0], r[1], filepath.Clean(r[3])
	name, err := gallery.CleanName(r[2])
	if err != nil {
		return err
	}
	photo, known := p.photos[file]
	if !known {
		if _, err := os.Stat(p.path(file)); err != nil {
			return fmt.Errorf("%w (--root names the folder that paths start at)", err)
		}
		photo = len(p.Photos)
		p.photos[file] = photo
		p.add(file, p.person(name, name))
	} else if other := p.People[p.Photos[photo].Person]; other != name {
		return fmt.Errorf("%q is of %q here and of %q above", file, name, other)
	}
	index, known := p.episodes[episodeName]
	if !known {
		index = len(p.Protocol)
		p.episodes[episodeName] = index
		p.Protocol = append(p.Protocol, Episode{})
	}
	if p.listed[[2]int{index, photo}] {
		return fmt.Errorf("%q is in episode %q twice", file, episodeName)
	}
	p.listed[[2]int{index, photo}] = true

	switch episode := &p.Protocol[index]; strings.ToLower(role) {
	case "enrol", "enroll":
		episode.Enrol = append(episode.Enrol, photo)
	case "probe":
		episode.Probes = append(episode.Probes, photo)
	case "stranger":
		episode.Strangers = append(episode.Strangers, photo)
	case "print": // a test of liveness, which says nothing about recognition
	default:
		return fmt.Errorf("the role is %q, not enrol, probe or stranger", role)
	}
	return nil
}

// check refuses roles that would make the figures mean something else.
func (p protocol) check() error {
	for _, name := range slices.Sorted(maps.Keys(p.episodes)) {
		if e := p.Protocol[p.episodes[name]]; len(e.Enrol) == 0 || len(e.Probes)+len(e.Strangers) == 0 {
			return fmt.Errorf("episode %q needs pictures both to enrol and to test", name)
		}
	}
	probes := 0
	for _, episode := range p.Protocol {
		enrolled := make([]bool, len(p.People))
		for _, i := range episode.Enrol {
			enrolled[p.Photos[i].Person] = true
		}
		for n, i := range slices.Concat(episode.Probes, episode.Strangers) {
			photo := p.Photos[i]
			if isProbe := n < len(episode.Probes); isProbe && !enrolled[photo.Person] {
				return fmt.Errorf("%q is a probe, but %q is not enrolled in its episode",
					photo.File, p.People[photo.Person])
			} else if !isProbe && enrolled[photo.Person] {
				return fmt.Errorf("%q is a stranger, but %q is enrolled in its episode",
					photo.File, p.People[photo.Person])
			}
		}
		probes += len(episode.Probes)
	}
	if probes == 0 {
		return errors.New("there are no probes")
	}
	return nil
}
