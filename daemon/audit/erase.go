package audit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"facegate/internal/event"
)

// Erasing overwrites in place, padded with spaces. So it needs no room on the disk, and moves no
// line that a running daemon is writing or forwarding.

// An edit is text that replaces as many bytes or more.
type edit struct {
	start, end int
	text       string
}

func overwrite(path string, edits []edit) error {
	if len(edits) == 0 {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrNotExist) { // the cap has just removed it
		return nil
	} else if err != nil {
		return err
	}
	for _, e := range edits {
		padded := bytes.Repeat([]byte(" "), e.end-e.start)
		copy(padded, e.text)
		if _, err = file.WriteAt(padded, int64(e.start)); err != nil {
			break
		}
	}
	return errors.Join(err, file.Sync(), file.Close())
}

// expiredKey marks the line that stands for erased records. It keeps the last one's number.
const expiredKey = `,"expired":`

func isExpired(line []byte) bool {
	return bytes.Contains(line[:min(len(line), 40)], []byte(expiredKey))
}

// eraseRecords erases the records up to last.
func eraseRecords(dir string, last uint64) error {
	segments, err := listSegments(dir)
	if err != nil || last == 0 {
		return err
	}
	for ; len(segments) > 1 && segments[1].first <= last+1; segments = segments[1:] {
		if err := os.Remove(segments[0].path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if len(segments) == 0 {
		return nil
	}
	content, err := segments[0].read()
	if err != nil {
		return err
	}
	var expired edit
	offset := 0
	for line := range bytes.Lines(content) {
		seq, _ := seqOf(line)
		if seq > last {
			break
		}
		offset += len(line)
		if isExpired(line) && expired.text == "" {
			expired.start = offset
		} else if seq > 0 {
			expired.end = offset - 1
			expired.text = fmt.Sprintf(`{"seq":%d%strue}`, seq, expiredKey)
		}
	}
	if expired.text == "" {
		return nil
	}
	return overwrite(segments[0].path, []edit{expired})
}

// ErasePerson takes somebody's id and name out of every record, and returns how many had them.
// A name, in any case, stands for everybody who has borne it, under their other names too.
// The "Not …" entries about them go too. The rest of each record stays.
// It works beside a running daemon.
func ErasePerson(dir, idOrName string) (records int, err error) {
	if idOrName == "" {
		return 0, errors.New("nobody is named")
	}
	ids, err := idsNaming(dir, idOrName)
	if err != nil || len(ids) == 0 {
		return 0, err
	}
	nobody, _ := json.Marshal(event.Person{}) // strings cannot fail
	err = eachSegment(dir, func(s segment, content []byte) error {
		var edits []edit
		eachPerson(content, func(start, end int) {
			if ids[string(between(content[start:end], `{"id":"`, nameKey))] {
				edits = append(edits, edit{start: start, end: end, text: string(nobody)})
			}
		})
		records += len(edits)
		return overwrite(s.path, edits)
	})
	return records, err
}

// idsNaming returns somebody's ids, and those of the look-alike entries whose names hold one of theirs.
func idsNaming(dir, idOrName string) (map[string]bool, error) {
	named := newMatcher(Filter{Person: idOrName})
	ids := map[string]bool{}
	everybody := map[string]event.Person{} // by their JSON
	err := eachSegment(dir, func(_ segment, content []byte) error {
		eachPerson(content, func(start, end int) {
			encoded := content[start:end]
			var person event.Person
			if _, seen := everybody[string(encoded)]; seen || json.Unmarshal(encoded, &person) != nil {
				return
			}
			everybody[string(encoded)] = person
			if named.isPerson(encoded) {
				ids[person.ID] = true
			}
		})
		return nil
	})
	var prefixes []string
	for _, person := range everybody {
		if ids[person.ID] {
			prefixes = append(prefixes, LookAlikePrefix(person.Name))
		}
	}
	for _, person := range everybody {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(person.Name, prefix) }) {
			ids[person.ID] = true
		}
	}
	return ids, err
}

// LookAlikePrefix starts the name of the entry for a visitor who was taken for somebody of this name.
func LookAlikePrefix(name string) string { return fmt.Sprintf("Not %.60s (", name) }

const nameKey = `","name":"`

// eachPerson finds every event.Person in content, in records of any kind.
func eachPerson(content []byte, visit func(start, end int)) {
	for end := 0; end < len(content); {
		key := bytes.Index(content[end:], []byte(nameKey))
		if key < 0 {
			return
		}
		start := bytes.LastIndex(content[end:end+key], []byte(`{"id":"`))
		if start >= 0 {
			start += end
		}
		for end += key + len(nameKey); end < len(content) && content[end] != '"' && content[end] != '\n'; end++ {
			if content[end] == '\\' {
				end++
			}
		}
		if start >= 0 && end < len(content) && bytes.HasPrefix(content[end:], []byte(`"}`)) {
			end += len(`"}`)
			visit(start, end)
		}
	}
}
