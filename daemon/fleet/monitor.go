package fleet

import (
	"context"
	"strings"
	"sync"

	"facegate/daemon/broker"
	"facegate/internal/event"
	"facegate/models"
)

// A Monitor follows what the doors say of themselves. It is safe for concurrent use.
type Monitor struct {
	dir    string
	client *broker.Client

	mutex   sync.Mutex
	reports map[string]Report
	online  map[string]bool
}

// NewMonitor uses the ledger in dir. It hears the doors only after Listen.
func NewMonitor(dir string, client *broker.Client) *Monitor {
	return &Monitor{dir: dir, client: client, reports: map[string]Report{}, online: map[string]bool{}}
}

// DoorOf returns the id of the door that a topic under facegate/ belongs to.
func DoorOf(topic string) string { return strings.Split(topic, "/")[1] }

// Listen calls heard after each report or announcement of a door, until cancel.
func (m *Monitor) Listen(heard func(door string)) (cancel func()) {
	subscribe := func(filter string, note func(door string, payload []byte)) func() {
		return m.client.Subscribe(filter, func(message broker.Message) {
			if len(message.Payload) > 0 {
				m.mutex.Lock()
				note(DoorOf(message.Topic), message.Payload)
				m.mutex.Unlock()
				heard(DoorOf(message.Topic))
			}
		})
	}
	stopReports := subscribe(reportTopic("+"), func(door string, payload []byte) {
		report, err := decodeReport(payload)
		if err != nil {
			report.Problem = err.Error()
		}
		m.reports[door] = report
	})
	stopAnnouncements := subscribe(event.Topics("+").Status(), func(door string, payload []byte) {
		m.online[door] = string(payload) == event.Online
	})
	// A broker that has restarted may have lost a door's last will. Subscribing again brings what it has.
	stopHook := m.client.OnDisconnect(func() {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		clear(m.online)
	})
	return func() {
		stopHook()
		stopReports()
		stopAnnouncements()
	}
}

// Door tells whether a door has reported to the fleet, and whether it is online.
func (m *Monitor) Door(door string) (member, online bool) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	_, member = m.reports[door]
	return member, m.online[door]
}

// settled reports whether every online door has this list or a later one, and its model.
func (m *Monitor) settled(sequence int64) bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for door, report := range m.reports {
		if m.online[door] && (report.Sequence < sequence || report.Model == ModelFetching) {
			return false
		}
	}
	return true
}

// Status judges what has been heard so far. It compares the last list with the model that should
// be in force, unless that is nil.
func (m *Monitor) Status(ctx context.Context, model *models.Model) (Status, error) {
	ring, err := readKeyring(m.dir)
	if err != nil {
		return Status{}, err
	}
	var status Status
	err = withLedger(ctx, m.dir, func(l *ledger) error {
		status = m.judge(l, model)
		return nil
	})
	status.Key = ring.newest().id()
	return status, err
}

func (m *Monitor) judge(l *ledger, model *models.Model) Status {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for door, report := range m.reports {
		l.note(door, report)
	}
	return l.status(m.online, model)
}
