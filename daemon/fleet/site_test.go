package fleet

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"facegate/daemon/broker"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
	"facegate/internal/testkit/mosquitto"
	"facegate/models"
	"facegate/models/builtin"
	"facegate/recognize"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	m.Run()
}

// modelOf is a model of people with the ids p0, p1 and so on, and made-up templates.
func modelOf(people, photos int) *models.Model {
	model := &models.Model{Method: models.LSGM, Fingerprint: builtin.Fingerprint()}
	for i := range people {
		person := models.Person{ID: fmt.Sprint("p", i), Name: fmt.Sprint("person ", i)}
		for n := range photos {
			pattern := fmt.Appendf(nil, "<template %d.%d>", i, n)
			template := bytes.Repeat(pattern, recognize.TemplateSize/len(pattern)+1)[:recognize.TemplateSize]
			person.Photos = append(person.Photos, models.Photo{Template: template})
		}
		model.People = append(model.People, person)
	}
	return model
}

func without(model *models.Model, id string) *models.Model {
	changed := *model
	changed.People = slices.DeleteFunc(slices.Clone(model.People), func(p models.Person) bool { return p.ID == id })
	return &changed
}

// A site is a real Mosquitto with the shipped ACL, a publisher, and room for the doors d0, d1 and so on.
type site struct {
	t         testing.TB
	broker    *mosquitto.Broker
	dir       string
	publisher *Publisher
	model     *models.Model // the last one published
}

func newSite(t testing.TB, doors int) *site {
	users := []string{"fleet", "homeassistant"}
	for i := range doors {
		users = append(users, fmt.Sprint("d", i))
	}
	s := &site{t: t, dir: t.TempDir()}
	acl := mosquitto.ACL(fixture.Root(t, "contrib", "mosquitto", "facegate.acl"))
	s.broker = mosquitto.Start(t, mosquitto.Users(users...), acl)
	check.Value(CreateKeys(t.Context(), s.dir))
	s.publisher = s.newPublisher("fleet")
	return s
}

func (s *site) connect(user, door string) *broker.Client {
	config := broker.Config{URL: s.broker.URL, Username: user, PasswordFile: s.broker.PasswordFile(user)}
	client := check.Value(broker.Connect(context.Background(), config, door))
	s.t.Cleanup(client.Close)
	check.OK(s.t, client.WaitConnected(s.t.Context()))
	return client
}

func (s *site) newPublisher(user string) *Publisher {
	publisher := check.Value(NewPublisher(s.dir, s.connect(user, "")))
	return publisher
}

func (s *site) publish(model *models.Model) Publication {
	s.t.Helper()
	s.model = model
	done := check.Value(s.publisher.Publish(s.t.Context(), model))
	return done
}

// awaitStatus waits until the publisher sees what done looks for.
func (s *site) awaitStatus(what string, done func(Status) bool) (status Status) {
	s.t.Helper()
	fixture.Eventually(s.t, what, func() bool {
		var err error
		status, err = s.publisher.Status(s.t.Context(), s.model, 0)
		check.OK(s.t, err)
		return done(status)
	})
	return status
}

// retained returns what the broker holds on one of the publisher's topics.
func (s *site) retained(topic string) []byte {
	return s.broker.As("fleet").Subscribe(s.t, topic).Next(s.t).Payload
}

// plant publishes with the publisher's login, but without its keys.
func (s *site) plant(topic string, payload []byte) {
	s.broker.As("fleet").Publish(s.t, topic, payload, true)
}

// A testDoor is a door's disk, and the Follower that runs on it.
type testDoor struct {
	*Follower
	site        *site
	name, state string
	adjust      func(*Follower)
	delivered   atomic.Pointer[models.Model]
	stop        func()
}

func (s *site) door(number int, adjust func(*Follower)) *testDoor {
	d := &testDoor{site: s, name: fmt.Sprint("d", number), state: s.t.TempDir(), adjust: adjust}
	d.installKey()
	d.start()
	return d
}

func (d *testDoor) installKey() {
	check.Value(InstallKey(filepath.Join(d.site.dir, DoorKeyFile), filepath.Join(d.state, DoorKeyFile)))
}

func (d *testDoor) start() {
	config := DefaultConfig()
	config.KeyFile = filepath.Join(d.state, DoorKeyFile)
	client := d.site.connect(d.name, d.name)
	d.delivered.Store(&models.Model{})
	door := check.Value(NewFollower(config, client, d.name, d.state, d.delivered.Store))
	d.Follower = door
	if d.adjust != nil {
		d.adjust(door)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { door.Run(ctx) })
	d.stop = func() {
		cancel()
		running.Wait()
		client.Close()
	}
	d.site.t.Cleanup(d.stop)
}

func (d *testDoor) refusal(id string) string { return d.Refusal(id, time.Now(), true) }

func (d *testDoor) awaitRefusal(id, want string) {
	d.site.t.Helper()
	what := fmt.Sprintf("%s answers %q for %s", d.name, want, id)
	fixture.Eventually(d.site.t, what, func() bool { return d.refusal(id) == want })
}

func (d *testDoor) awaitPeople(count int) {
	d.site.t.Helper()
	fixture.Eventually(d.site.t, fmt.Sprintf("%s has a model of %d", d.name, count), func() bool {
		return len(d.delivered.Load().People) == count && d.list.Load().copy.stored.Load() &&
			d.currentReport().Model == ModelCurrent
	})
}

func (d *testDoor) awaitProblem(part string) {
	d.site.t.Helper()
	fixture.Eventually(d.site.t, part, func() bool { return strings.Contains(d.currentReport().Problem, part) })
}
