package baseline

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"facegate/internal/face"
)

// sealed gives data a right checksum again.
func sealed(data []byte) []byte {
	body := slices.Clone(data[:len(data)-crc32.Size])
	return binary.BigEndian.AppendUint32(body, crc32.ChecksumIEEE(body))
}

func TestStateSurvivesStorageAndDamageIsRefused(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 1))
	people, probe := gallery(rng, 2, 0, 2, 2), face.Whole(portrait(2, rng))
	for i, name := range Names {
		trained := train(t, name, 0, people)
		data := Encode(trained)
		decoded, err := Decode(name, data)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		_, want := trained.Scores(probe)
		if nearest, score := decoded.Scores(probe); nearest != 2 || score != want {
			t.Errorf("%s: decoded, it gives person %d and %g, want 2 and %g", name, nearest, score, want)
		}
		if _, err := Decode(Names[(i+1)%len(Names)], data); !errors.Is(err, errDamaged) {
			t.Errorf("%s read as another method: %v", name, err)
		}
		for range 40 {
			flipped := slices.Clone(data)
			flipped[rng.IntN(len(data))] ^= 1 << rng.IntN(8)
			for _, damaged := range [][]byte{flipped, data[:rng.IntN(len(data))], nil} {
				if _, err := Decode(name, damaged); !errors.Is(err, errDamaged) {
					t.Fatalf("%s: damage gave %v", name, err)
				}
			}
		}
		data[0]++
		if _, err := Decode(name, sealed(data)); err == nil || !strings.Contains(err.Error(), "newer release") {
			t.Errorf("%s: a newer version gave %v", name, err)
		}
	}
}

func TestInconsistentStateIsRefused(t *testing.T) {
	people := gallery(rand.New(rand.NewPCG(2, 2)), 2, 2, 2)
	for _, test := range []struct {
		name  string
		spoil func(*state)
	}{
		{"src", func(s *state) { s.Faces = s.Faces[1:] }},
		{"src", func(s *state) { s.Classes[0] = -1 }},
		{"src", func(s *state) { s.Classes = nil }},
		{"src", func(s *state) { s.People = 2 }},
		{"vote", func(s *state) { s.Blocks = 0 }},
		{"lsgm-paper", func(s *state) { s.Blocks = 5 }},
		{"lsgm-paper", func(s *state) { s.Graph = nil }},
		{"lhml", func(s *state) { s.ShadingDegree = 99 }},
		{"lhml", func(s *state) { s.Warps = make([]warp, 99) }},
		{"lsgm-paper", func(s *state) { s.Graph.Edges[0].To = 99 }},
		{"meta", func(s *state) { s.SVM = nil }},
		{"eigen-ns", func(s *state) { s.Axes = nil }},
		{"fisher-ns", func(s *state) { s.Axes = mat.NewDense(2, 2, nil) }},
		{"eigen-svm", func(s *state) { s.SVM.Scale = nil }},
	} {
		c := train(t, test.name, 0, people)
		test.spoil(c.learned())
		if _, err := Decode(test.name, Encode(c)); !errors.Is(err, errDamaged) {
			t.Errorf("%s: got %v", test.name, err)
		}
	}
}

// Between them, the stored methods use every field of a version 1 state. Each knows portraits 0 to 2.
var storedMethods = []string{"meta", "fisher-svm"}

func stored(t testing.TB, name string) []byte {
	data, err := os.ReadFile("testdata/" + name + ".version1")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestVersion1StillOpens(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 3))
	for _, name := range storedMethods {
		c, err := Decode(name, stored(t, name))
		if err != nil {
			t.Fatal(err)
		}
		for person := range 3 {
			if nearest, _ := c.Scores(face.Whole(portrait(person, rng))); nearest != person {
				t.Errorf("%s takes person %d for %d", name, person, nearest)
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	for i, name := range storedMethods {
		f.Add(uint(i), stored(f, name))
	}
	probe := face.Whole(portrait(0, rand.New(rand.NewPCG(2, 4))))
	f.Fuzz(func(t *testing.T, method uint, data []byte) {
		if len(data) < crc32.Size {
			return
		}
		if c, err := Decode(storedMethods[method%uint(len(storedMethods))], sealed(data)); err == nil {
			if nearest, _ := c.Scores(probe); nearest < 0 || nearest >= c.People() {
				t.Errorf("person %d of %d", nearest, c.People())
			}
		}
	})
}
