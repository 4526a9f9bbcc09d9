package gallery

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"

	"github.com/google/uuid"
	"golang.org/x/text/unicode/norm"

	"facegate/internal/people/access"
	"facegate/internal/people/pin"
	"facegate/internal/yamlfile"
)

// PersonFile is the optional file in a person's folder that holds their id, name and rules.
const PersonFile = "person.yaml"

const personFileVersion = 1

type personFile struct {
	Version int          `yaml:"version"`
	ID      string       `yaml:"id"`
	Name    string       `yaml:"name,omitempty"`
	Rules   access.Rules `yaml:",inline"`
	PINHash string       `yaml:"pin_hash,omitempty"`
}

// Ids go into URLs and file names.
var idForm = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)

// CheckID says why text cannot be a person's id.
func CheckID(text string) error {
	if !idForm.MatchString(text) {
		return fmt.Errorf("%q must be up to 64 letters, digits, - and _, and start with a letter or digit", text)
	}
	return nil
}

func (s *Scanner) read(person *Person, path string) error {
	content, err := readPlain(path)
	if err != nil {
		return err
	}
	person.Content = bytes.Clone(content) // without the reader's spare room
	file, err := s.parse(content)
	if err == nil {
		err = person.apply(file)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (s *Scanner) parse(content []byte) (file personFile, err error) {
	if cached, found := s.last.Load(string(content)); found {
		file = cached.(personFile)
	} else if body, err := yamlfile.DecodeTree(content, &file); err != nil {
		return file, err
	} else if err := checkWhole(content, body); err != nil {
		return file, err
	}
	s.next.Store(string(content), file)
	file.Rules = file.Rules.Clone()
	return file, nil
}

func (p *Person) apply(file personFile) error {
	if file.Version > personFileVersion {
		return fmt.Errorf("version %d needs a newer facegate", file.Version)
	}
	if err := CheckID(file.ID); err != nil && file.ID != "" {
		return fmt.Errorf("id: %w", err)
	}
	p.ID = file.ID
	p.Rules = file.Rules
	if file.Name != "" {
		name, err := CleanName(file.Name)
		if err != nil {
			return fmt.Errorf("name: %w", err)
		}
		p.Name = name
	}
	if err := pin.CheckHash(file.PINHash); err != nil && file.PINHash != "" {
		return fmt.Errorf("pin_hash: %w", err)
	}
	p.PINHash = file.PINHash
	isEmpty := func(list []string) bool { return list != nil && len(list) == 0 }
	if isEmpty(file.Rules.Doors) || isEmpty(file.Rules.Hours) || isEmpty(file.Rules.Groups) {
		return errors.New("an empty list could mean all or none: remove the line, or write disabled: true")
	}
	return cmp.Or(file.Rules.Validate(), file.Rules.CheckStart())
}

// write stores the person's file in dir. It leaves the name out where the folder says it, so that
// renaming the folder by hand still renames the person.
func (p Person) write(dir string) error {
	file := personFile{Version: personFileVersion, ID: p.ID, Rules: p.Rules, PINHash: p.PINHash}
	if p.Name != nameOf(p.Folder) {
		file.Name = p.Name
	}
	return writeWhole(filepath.Join(dir, PersonFile), file)
}

// folderIDs is the UUID name space of the ids that follow from a folder's name. It never changes.
var folderIDs = uuid.MustParse("5d0f7a0e-6c1b-4f0c-9b53-0b1e7c8f2a64")

// assignIDs gives everybody an id of their own. Nothing tells a copied folder from its original,
// so all who share an id are disabled, and get ids from their folders' names meanwhile.
func assignIDs(people []Person) {
	holders := make(map[string][]string, len(people))
	for _, person := range people {
		if person.ID != "" {
			holders[person.ID] = append(holders[person.ID], person.Folder)
		}
	}
	for i := range people {
		person := &people[i]
		if folders := holders[person.ID]; len(folders) > 1 {
			person.SetProblem(fmt.Sprintf("the folders %q and %q have the same id: "+
				"remove the id line from the copy's %s",
				folders[0], folders[1], PersonFile))
		} else if person.ID != "" {
			continue
		}
		id := uuid.NewSHA1(folderIDs, norm.NFC.Bytes([]byte(person.Folder)))
		for holders[id.String()] != nil { // somebody who was renamed took this id along
			id = uuid.NewSHA1(folderIDs, id[:])
		}
		person.ID = id.String()
		holders[person.ID] = []string{person.Folder}
	}
}
