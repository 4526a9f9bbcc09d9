package event

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The payloads of a door's status topic and of its cameras' topics.
const (
	Online  = "online"
	Offline = "offline"
)

const maxDoorBytes = 64

// CheckDoor refuses a door id that cannot be one level of an MQTT topic.
func CheckDoor(door string) error {
	switch {
	case door == "":
		return errors.New("the door id is empty")
	case len(door) > maxDoorBytes:
		return fmt.Errorf("the door id is longer than %d bytes", maxDoorBytes)
	case strings.ContainsAny(door, "/+#"):
		return fmt.Errorf("the door id %q contains /, + or #, which have a meaning in MQTT topics", door)
	case !utf8.ValidString(door) || strings.ContainsFunc(door, func(r rune) bool { return !unicode.IsPrint(r) }):
		return fmt.Errorf("the door id %q contains a character that cannot be printed", door)
	case door != strings.TrimSpace(door):
		return fmt.Errorf("the door id %q starts or ends with a space", door)
	}
	return nil
}

var notPlain = regexp.MustCompile(`[^a-zA-Z0-9_-]+`)

// Slug turns any name into letters, digits, _ and -. A name that is already
// such stays as it is; others gain a hash, so that distinct names stay distinct.
func Slug(name string) string {
	plain := notPlain.ReplaceAllString(name, "_")
	if plain == name && name != "" && len(name) <= maxDoorBytes {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%.32s-%x", plain, sum[:6])
}

// Topics names the topics of the door with this id, which must have passed CheckDoor.
type Topics string

// Under returns the door's topic with the given last levels.
func (t Topics) Under(levels string) string { return "facegate/" + string(t) + "/" + levels }

// Event carries events while they may open the door.
func (t Topics) Event() string { return t.Under("event") }

// Status holds Online or Offline, for the daemon.
func (t Topics) Status() string { return t.Under("status") }

// Alert carries alerts.
func (t Topics) Alert() string { return t.Under("alert") }

// PIN carries what a keypad sends to the door.
func (t Topics) PIN() string { return t.Under("pin") }

// Light carries requests for light at the door.
func (t Topics) Light() string { return t.Under("light") }

// Audit carries every record of the audit log, however late.
func (t Topics) Audit() string { return t.Under("audit") }

// Camera holds Online or Offline, for one camera.
func (t Topics) Camera(name string) string { return t.Under("camera/" + Slug(name)) }
