package fleet

import (
	"bytes"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"google.golang.org/protobuf/proto"

	"facegate/daemon/fleet/fleetpb"
	"facegate/internal/people/access"
	"facegate/internal/testkit/check"
	"facegate/models"
)

// Runs are repeatable unless the command line names another seed.
func init() { _ = flag.Set("rapid.seed", "1") }

func sampleList() accessList {
	return accessList{
		sequence: 7, issued: time.Unix(1_800_000_000, 0),
		model:  manifest{fingerprint: "synthetic", parts: []digest{{1}, {2}}},
		people: map[tag]access.Rules{tagOf("a"): {}, tagOf("b"): {Hours: []string{"sat"}}},
	}
}

var listFields = cmp.AllowUnexported(accessList{}, manifest{})

// The key in testdata was made for this test, and guards nothing.
func sampleKey() (doorKey, []byte) {
	key := check.Value(readDoorKey("testdata/door.key"))
	envelope := check.Value(os.ReadFile("testdata/version1.list"))
	return key, envelope
}

func TestAVersion1KeyAndListStillOpen(t *testing.T) {
	key, envelope := sampleKey()
	got := check.Value(key.openList(envelope))
	if diff := cmp.Diff(sampleList(), got, listFields); diff != "" {
		t.Error(diff)
	}
	if !bytes.Equal(sampleList().encode(), check.Value(key.open(kindList, envelope))) {
		t.Error("the list is no longer encoded to the same bytes")
	}
	for i := 0; i < len(envelope); i += 1 + i/100 {
		flipped := bytes.Clone(envelope)
		flipped[i] ^= 1 << (i % 8)
		if _, err := key.openList(flipped); err == nil {
			t.Fatalf("a flipped bit in byte %d went unnoticed", i)
		}
	}
}

func TestAListFromALaterReleaseAppliesAndFailsClosed(t *testing.T) {
	escorted := tagOf("c")
	later := &fleetpb.AccessList{People: [][]byte{append(escorted[:], `{"escort":true}`...)}}
	later.ProtoReflect().SetUnknown([]byte{15 << 3, 1}) // field 15
	got := check.Value(decodeList(append(sampleList().encode(), check.Value(proto.Marshal(later))...)))
	if !got.people[escorted].Disabled || got.people[tagOf("a")].Disabled {
		t.Errorf("got %+v", got.people)
	}
}

func TestPartsHoldEverybodyOnceAndNothingPrivateBeyondTemplates(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		model := modelOf(rapid.IntRange(0, 30).Draw(t, "people"), rapid.IntRange(0, 5).Draw(t, "photos"))
		for i := range model.People {
			model.People[i].Folder, model.People[i].Rules.ValidFrom = "private", "private"
		}
		model.VerifierFingerprint = rapid.SampledFrom([]string{"", "verifier"}).Draw(t, "verifier")
		for _, person := range model.People {
			for i := range person.Photos {
				person.Photos[i].VerifierTemplate = []byte(model.VerifierFingerprint)
			}
		}
		names, encoded := split(model)
		parts := map[digest]*models.Model{}
		for i, data := range encoded {
			part, err := decodePart(names.parts[i], data)
			if err != nil || bytes.Contains(data, []byte("private")) {
				t.Fatalf("part %d: %v", i, err)
			}
			parts[names.parts[i]] = part
		}
		joined := join(names, parts)
		if len(joined.People) != len(model.People) || joined.PhotoCount() != model.PhotoCount() {
			t.Fatalf("%d people with %d photos came back", len(joined.People), joined.PhotoCount())
		}
		if joined.VerifierFingerprint != model.VerifierFingerprint || joined.PhotoCount() > 0 &&
			string(joined.People[0].Photos[0].VerifierTemplate) != model.VerifierFingerprint {
			t.Fatal("the verifier's templates did not come back")
		}
		model.People = rapid.Permutation(model.People).Draw(t, "order")
		if again, _ := split(model); !again.equal(names) {
			t.Fatal("the parts depend on the order of people")
		}
	})
}

func TestKeyFiles(t *testing.T) {
	dir, ctx := filepath.Join(t.TempDir(), "publisher"), t.Context()
	if _, err := RotateKeys(ctx, dir); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("rotating no keys gave %v", err)
	}
	created := check.Value(CreateKeys(ctx, dir))
	if _, err := CreateKeys(ctx, dir); err == nil {
		t.Error("creating keys again replaced them")
	}
	text := check.Value(os.ReadFile(filepath.Join(dir, DoorKeyFile)))
	signing := check.Value(os.ReadFile(filepath.Join(dir, signingKeyFile)))
	install := func(content string) (string, error) {
		from := filepath.Join(t.TempDir(), "copy")
		check.OK(t, os.WriteFile(from, []byte(content), 0o644))
		return InstallKey(from, filepath.Join(dir, "installed"))
	}
	for want, content := range map[string]string{
		"must stay with the publisher": string(signing),
		"cut off":                      string(text[:len(text)-5]),
		"not a key":                    "hello",
	} {
		_, err := install(content)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "AGE-SECRET") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if id, err := install("\uFEFF " + strings.TrimSpace(string(text)) + " \r\n"); err != nil || id != created {
		t.Errorf("a pasted key gave %q, %v", id, err)
	}
	for _, name := range []string{signingKeyFile, DoorKeyFile, "installed"} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Mode() != 0o600 {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
}

func FuzzEnvelope(f *testing.F) {
	key, envelope := sampleKey()
	f.Add(envelope)
	f.Fuzz(func(t *testing.T, data []byte) {
		if list, err := key.openList(data); err == nil && !cmp.Equal(list, sampleList(), listFields) {
			t.Fatalf("a list that nobody signed was opened: %+v", list)
		}
	})
}

func FuzzList(f *testing.F) {
	f.Add(sampleList().encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		list, err := decodeList(data)
		if err != nil {
			return
		}
		if again, err := decodeList(list.encode()); err != nil || !cmp.Equal(list, again, listFields) {
			t.Fatalf("%+v came back as %+v, %v", list, again, err)
		}
	})
}

func FuzzReport(f *testing.F) {
	f.Add([]byte(`{"version":1,"key":"\u001b[2J","sequence":3,"issued":"2027-01-02T13:04:05Z","problem":"a\nb"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		report, _ := decodeReport(data)
		var table strings.Builder
		check.OK(t, Status{Doors: []DoorStatus{{Door: "door", Report: report}}}.WriteTable(&table))
		if strings.Count(table.String(), "\n") != 4 || strings.Contains(table.String(), "\x1b") {
			t.Fatalf("the report broke the table: %q", &table)
		}
	})
}
