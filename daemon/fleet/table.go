package fleet

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"facegate/internal/event"
	"facegate/internal/terminal"
)

// WriteTable shows the status to a person.
func (s Status) WriteTable(w io.Writer) error {
	var text strings.Builder
	if s.Sequence == 0 {
		fmt.Fprintf(&text, "Nothing has been published yet. The key is %s.\n", s.Key)
	} else {
		fmt.Fprintf(&text, "Access list %d of %s, key %s: acknowledged by %d of %d doors.\n",
			s.Sequence, s.Issued.Local().Format(time.DateTime), s.Key, s.Acknowledged(), len(s.Doors))
	}
	if len(s.Unpublished) > 0 {
		fmt.Fprintf(&text, "NOT PUBLISHED: the loss of access of %s.\n", terminal.Escape(listNames(s.Unpublished)))
	}
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	if len(s.Doors) == 0 {
		fmt.Fprintln(table, "No door has reported. Each needs fleet.key_file, "+
			"and this user must be allowed to read facegate/+/fleet.")
	} else {
		fmt.Fprintln(table, "\nDOOR\tLINK\tLIST\tMODEL\tKEY\tNOTES")
	}
	for _, door := range s.Doors {
		link := "offline"
		if door.Online {
			link = "online"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", terminal.Escape(door.Door), link, s.ListState(door),
			terminal.Escape(string(door.Model)), terminal.Escape(door.Key),
			terminal.Escape(strings.Join(s.notes(door), "; ")))
	}
	_ = table.Flush() // a builder cannot fail
	_, err := io.WriteString(w, text.String())
	return err
}

// ListState is none, stale, behind, foreign or current.
func (s Status) ListState(door DoorStatus) string {
	switch {
	case door.Sequence == 0:
		return "none"
	case door.Stale:
		return "stale"
	case door.Sequence < s.Sequence:
		return "behind"
	case door.Sequence > s.Sequence:
		return "foreign"
	}
	return "current"
}

func listNames(people []event.Person) string {
	var names []string
	for _, person := range people {
		if person.Name == "" {
			names = append(names, "the removed person "+person.ID)
		} else {
			names = append(names, strconv.Quote(person.Name))
		}
	}
	return strings.Join(names, ", ")
}

func (s Status) notes(door DoorStatus) (notes []string) {
	if len(door.Honours) > 0 {
		notes = append(notes, "STILL HONOURS "+listNames(door.Honours))
	}
	if door.Stale {
		notes = append(notes, "grants nobody")
	}
	if door.Key != s.Key && door.Key != "" {
		notes = append(notes, "not the newest key")
	}
	if door.Problem != "" {
		notes = append(notes, door.Problem)
	}
	return notes
}
