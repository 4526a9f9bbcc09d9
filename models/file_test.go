package models

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"google.golang.org/protobuf/encoding/protowire"

	"facegate/internal/people/access"
	"facegate/internal/people/gallery"
	"facegate/internal/testkit/check"
)

// sample is what testdata/version1.model holds. Its templates are made up.
func sample() *Model {
	return &Model{
		Method: LSGM, Fingerprint: "synthetic", Framing: Cropped,
		Source: Source{Path: "/srv/gallery", Inode: 1 << 63}, State: []byte{1, 2},
		People: []Person{
			{
				ID: "first", Name: "李明", Folder: "李明",
				Rules: access.Rules{
					ValidFrom: "2027-01-01", ValidUntil: "2027-12-31", Hours: []string{"sat"}, Doors: []string{"front"},
				},
				Photos: []Photo{
					{
						File:     gallery.File{Name: "a.jpg", Size: 1234, Modified: 1_800_000_000e9},
						Template: []byte("0123456789"),
					},
					{File: gallery.File{Name: "not UTF-8 \xeb.png", Modified: -1}, Template: []byte("abcdefghij")},
				},
				Skipped: []Photo{{File: gallery.File{Name: "b.jpg", Size: 9}, Reason: "no face"}},
			},
			{
				ID: "second", Name: "a/b", Folder: "a_b",
				Rules: access.Rules{Disabled: true}, Problem: "unreadable rules",
			},
		},
	}
}

func TestAVersion1FileStillOpens(t *testing.T) {
	got, err := Load("testdata/version1.model")
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(sample(), got); diff != "" {
		t.Error(diff)
	}
	if !bytes.Equal(sample().Encode(), check.Value(os.ReadFile("testdata/version1.model"))) {
		t.Error("the same model is written as other bytes")
	}
}

func TestVerifierTemplatesAreStored(t *testing.T) {
	model := sample()
	model.VerifierFingerprint = "verifier"
	model.People[0].Photos[1].VerifierTemplate = []byte{7}
	if got := check.Value(Decode(model.Encode())); !cmp.Equal(got, model) || got.Equal(sample()) {
		t.Errorf("got %+v", got)
	}
}

func TestSaveReplacesTheFilePrivately(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Chmod(path, 0o644), sample().Save(path)); err != nil {
		t.Fatal(err)
	}
	got, err := Load(path)
	if err != nil || !cmp.Equal(got, sample()) {
		t.Fatalf("got %+v, %v", got, err)
	}
	if info, err := os.Stat(path); err != nil || info.Mode() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
	if files, err := os.ReadDir(filepath.Dir(path)); err != nil || len(files) != 1 {
		t.Errorf("the folder holds %v, %v", files, err)
	}
}

func TestEveryCutAndEveryFlippedBitIsRefused(t *testing.T) {
	data := sample().Encode()
	for i := range data {
		if _, err := Decode(data[:i]); !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), "cut off") {
			t.Fatalf("cut at %d: %v", i, err)
		}
		for bit := range 8 {
			flipped := bytes.Clone(data)
			flipped[i] ^= 1 << bit
			if _, err := Decode(flipped); err == nil {
				t.Fatalf("bit %d of byte %d went unnoticed", bit, i)
			}
		}
	}
}

func TestLoadSaysWhatIsWrong(t *testing.T) {
	newer := sample().Encode()
	newer[len(magic)+3] = version + 1
	twins := sample()
	twins.People[1].ID = twins.People[0].ID
	for name, c := range map[string]struct {
		data []byte
		want error
	}{
		"picture":  {[]byte("\xff\xd8\xff\xe0 JFIF"), ErrNotModel},
		"newer":    {newer, ErrNewer},
		"empty":    {nil, ErrDamaged},
		"trailing": {append(sample().Encode(), 0), ErrDamaged},
		"twins":    {twins.Encode(), ErrDamaged},
	} {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, c.data, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(path); !errors.Is(err, c.want) || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

// framed puts a true header before any body.
func framed(body []byte) []byte {
	header := binary.BigEndian.AppendUint32([]byte(magic), version)
	header = binary.BigEndian.AppendUint64(header, uint64(len(body)))
	return append(binary.BigEndian.AppendUint32(header, crc32.Checksum(body, castagnoli)), body...)
}

func TestFieldsOfALaterReleaseArePassedOver(t *testing.T) {
	body := protowire.AppendTag(sample().Encode()[headerSize:], 99, protowire.BytesType)
	got, err := Decode(framed(protowire.AppendString(body, "later")))
	if err != nil || !cmp.Equal(got, sample()) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(sample().Encode())
	f.Add(sample().Encode()[headerSize:])
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, file := range [][]byte{data, framed(data)} {
			model, err := Decode(file)
			if err != nil {
				continue
			}
			again, err := Decode(model.Encode())
			if err != nil || !cmp.Equal(model, again, cmpopts.EquateEmpty()) {
				t.Fatalf("%+v came back as %+v, %v", model, again, err)
			}
		}
	})
}
