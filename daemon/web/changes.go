package web

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/user"
	"strconv"
	"time"

	"facegate/daemon/audit"
	"facegate/daemon/web/api"
	"facegate/internal/event"
	"facegate/internal/privatefile"
)

func (s *server) listChanges(_ http.ResponseWriter, r *http.Request) (any, error) {
	filter, err := pageFilter(r.URL.Query())
	if err != nil {
		return nil, err
	}
	filter.LastOfVisit = false
	filter.Type = event.TypeChange
	page, err := s.readVisits(filter)
	answer := api.Changes{Changes: []api.Change{}, Next: page.Next}
	for _, record := range page.Records {
		local := record.Change.Time.Local().Format(time.RFC3339)
		answer.Changes = append(answer.Changes, api.Change{Change: *record.Change, LocalTime: local})
	}
	return answer, err
}

// addChanges is served on the socket only.
func (s *server) addChanges(w http.ResponseWriter, r *http.Request) (any, error) {
	var changes []event.Change
	if err := decodeJSON(http.MaxBytesReader(w, r.Body, api.MaxUploadBytes), &changes); err != nil {
		return nil, err
	}
	for i := 0; i < len(changes) && s.Audit != nil; i++ {
		s.Audit(changes[i])
	}
	return nil, nil
}

// LocalOperator is how the audit log names the user who runs this process, or who has called sudo.
func LocalOperator() string {
	name := strconv.Itoa(os.Getuid())
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	if os.Getuid() == 0 {
		name = cmp.Or(os.Getenv("SUDO_USER"), name)
	}
	return name + " (command)"
}

// Record audits the changes that a command has made itself, through the daemon if one is running.
func Record(stateDir, door string, log audit.Config, changes []event.Change) error {
	if len(changes) == 0 {
		return nil
	}
	for i := range changes {
		changes[i].Operator = LocalOperator()
		changes[i] = changes[i].Stamped(door)
	}
	daemon, err := Dial(stateDir)
	if errors.Is(err, ErrNoDaemon) {
		return appendChanges(log, changes)
	} else if err != nil {
		return err
	}
	body, _ := json.Marshal(changes) // strings and the present time cannot fail
	daemon.Timeout = time.Minute
	response, err := daemon.Post("http://localhost/api/changes", "application/json", bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusNoContent {
		return fmt.Errorf("the daemon answered %s", response.Status)
	}
	return nil
}

func appendChanges(config audit.Config, changes []event.Change) error {
	if config.Dir == "" {
		return nil
	}
	if err := privatefile.MkdirAll(config.Dir); err != nil {
		return err
	}
	log, err := audit.Open(config)
	if err != nil {
		return err
	}
	for i := 0; i < len(changes) && err == nil; i++ {
		_, err = log.Append(audit.Record{Change: &changes[i]})
	}
	return errors.Join(err, log.Close(), privatefile.Adopt(config.Dir))
}
