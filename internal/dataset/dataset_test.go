package dataset

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"facegate/internal/testkit/fixture"
)

// portrait is a PGM picture that is higher than wide, as the published cropped ones are.
var portrait = append([]byte("P5\n40 48\n255\n"), bytes.Repeat([]byte{40, 90, 200}, 40*16)...)

func write(t *testing.T, dir, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func folderOf(t *testing.T, names ...string) string {
	dir := t.TempDir()
	for _, name := range names {
		write(t, dir, name, portrait)
	}
	return dir
}

func open(t *testing.T, path, root string) *Set {
	t.Helper()
	s, err := Open(path, root)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *Set) files(photos []int) (files []string) {
	for _, i := range photos {
		files = append(files, filepath.Base(s.Photos[i].File))
	}
	slices.Sort(files)
	return files
}

// split takes every photo as read.
func (s *Set) split(name string, seed uint64) ([]Episode, error) {
	for i := range s.Photos {
		s.Photos[i].Read = true
	}
	split, err := ParseSplit(name)
	if err != nil {
		return nil, err
	}
	return s.Episodes(split, seed)
}

func TestLayoutsAsDistributed(t *testing.T) {
	for name, test := range map[string]struct {
		files []string
		want  map[string]int
	}{
		"gallery": {
			[]string{
				"Zoë/a.JPG", "Zoë/b.png", "Zoë/.DS_Store", "Zoë/notes.txt", "李明/s01_01.jpg", "loose.jpg",
			}, map[string]int{"Zoë": 2, "李明": 1},
		},
		"Yale": {[]string{
			"yaleB01/yaleB01_P00A+000E+00.pgm", "yaleB01/yaleB01_P00_Ambient.pgm",
			"yaleB01/yaleB01_P00.info", "yaleB01/WS_FTP.LOG",
			"yaleB11/yaleB11_P00A+050E-40.pgm.bad", "yaleB11/yaleB11_P00A-005E+10.pgm",
		}, map[string]int{"yaleB01": 1, "yaleB11": 1}},
		"Georgia Tech": {
			[]string{"s01/01.jpg", "s01/02.jpg", "s02/01.jpg"}, map[string]int{"s01": 2, "s02": 1},
		},
		"Georgia Tech cropped": {
			[]string{"s01_01.jpg", "s01_02.jpg", "s02_01.jpg"}, map[string]int{"s01": 2, "s02": 1},
		},
		"AR cropped": {
			[]string{
				"M-001-01.bmp", "M-001-14.bmp", "W-001-01.bmp", "M-001-01.pts",
			}, map[string]int{"m-001": 2, "w-001": 1},
		},
		"AR discs": {
			[]string{
				"dbf1/m-001-1.raw", "dbf1/m-002-1.raw", "dbf5/m-001-14.raw.Z",
			}, map[string]int{"m-001": 2, "m-002": 1},
		},
	} {
		s, got := open(t, folderOf(t, test.files...), ""), map[string]int{}
		for _, photo := range s.Photos {
			got[s.People[photo.Person]]++
		}
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	if _, err := Open(folderOf(t, "a.jpg", "outer/inner/b.jpg"), ""); err == nil ||
		!strings.Contains(err.Error(), "one folder of them for each person") {
		t.Errorf("a folder without people gave %v", err)
	}
}

func TestLoadKnowsCroppedEditionsAndSaysWhyItSkips(t *testing.T) {
	dir := folderOf(t, "M-001-01.pgm", "dbf1/m-001-2.raw.Z", "Ann/scene.pgm")
	write(t, dir, "Ann/broken.jpg", []byte("not a picture"))
	write(t, dir, "dbf1/m-001-3.raw", make([]byte, 768*576*3))
	s := open(t, dir, "")
	if err := s.Load(t.Context(), false, t.TempDir()); err != nil {
		t.Fatal(err)
	}
	for _, photo := range s.Photos {
		want := map[string]struct {
			read    bool
			problem string
		}{
			"M-001-01.pgm": {true, "<nil>"}, "m-001-2.raw.Z": {false, "gunzip"}, "m-001-3.raw": {true, "no face"},
			"scene.pgm": {true, "no face"}, "broken.jpg": {false, "JPEG"},
		}[filepath.Base(photo.File)]
		if photo.Read != want.read || !strings.Contains(fmt.Sprint(photo.Problem), want.problem) {
			t.Errorf("%s: read %t, problem %v; want %+v", photo.File, photo.Read, photo.Problem, want)
		}
	}
}

func TestRawPlanesBecomePixels(t *testing.T) {
	const plane = 768 * 576
	raw := make([]byte, 3*plane)
	raw[plane-1], raw[2*plane-1], raw[3*plane-1] = 1, 2, 3
	if ppm, err := rawToPPM(raw); err != nil || !bytes.HasSuffix(ppm, []byte{0, 1, 2, 3}) {
		t.Errorf("the last pixel is not (1, 2, 3): %v", err)
	}
}

func TestSplitsAreSeededAndNeverProbeAnEnrolledPhoto(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, probed := &Set{}, 0
		for person, photos := range rapid.SliceOfN(rapid.IntRange(1, 12), 1, 6).Draw(t, "photos") {
			for n := range photos {
				s.add(fmt.Sprint(person, "-", n), s.person(fmt.Sprint(person), ""))
			}
			if photos > 1 {
				probed += photos
			}
		}
		name, seed := rapid.SampledFrom([]string{"folds", "half", "1"}).Draw(t, "split"), rapid.Uint64().Draw(t, "seed")
		episodes, err := s.split(name, seed)
		if again, _ := s.split(name, seed); (err != nil) != (probed == 0) || !cmp.Equal(episodes, again) {
			t.Fatalf("%v, then %v: %v", episodes, again, err)
		}
		var probes []int
		for _, e := range episodes {
			all := s.files(slices.Concat(e.Enrol, e.Probes))
			if len(all) != len(s.Photos) || len(slices.Compact(all)) != len(s.Photos) {
				t.Fatalf("%v does not use each photo once", e)
			}
			probes = append(probes, e.Probes...)
		}
		if name == "folds" && (len(probes) != probed || len(slices.Compact(s.files(probes))) != probed) {
			t.Fatalf("the folds probe %v, want %d different photos", probes, probed)
		}
		halved, noStrangers := s.WithStrangers(episodes, seed)
		for _, roles := range [][]Episode{episodes, halved} {
			s.Protocol = roles
			if err := (protocol{Set: s}).check(); err != nil && noStrangers == nil {
				t.Fatal(err)
			}
		}
	})
}

func TestARSplitIsThePublishedOne(t *testing.T) {
	s := &Set{}
	for shot := 1; shot <= 26; shot++ {
		s.add(fmt.Sprintf("m-001-%02d.bmp", shot), s.person("m-001", "m-001"))
	}
	shots := func(photos []int) string {
		return strings.NewReplacer("m-001-", "", ".bmp", "").Replace(strings.Join(s.files(photos), " "))
	}
	for name, want := range map[string]string{"sunglasses": "08 09 10 21 22 23", "scarf": "11 12 13 24 25 26"} {
		episodes, err := s.split(name, 1)
		if err != nil {
			t.Fatal(err)
		}
		enrolled, probes := shots(episodes[0].Enrol), shots(episodes[0].Probes)
		if enrolled != "01 02 03 04 14 15 16 17" || probes != want {
			t.Errorf("%s enrols %s and probes %s", name, enrolled, probes)
		}
	}
	for name, want := range map[string]string{"light": "Yale's or AR's file names",
		"0": "is not folds", "26": "nothing to test"} {
		if _, err := s.split(name, 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the split %s gave %v", name, err)
		}
	}
}

func TestYaleSplitsByLightAgreeWithTheProtocols(t *testing.T) {
	s := open(t, fixture.Data(t, "data", "CroppedYale"), "")
	for name, file := range map[string]string{"light": "yale-all.csv", "mild": "yale-mild.csv"} {
		fixed := open(t, fixture.Data(t, "protocols", file), fixture.Data(t))
		episodes, err := s.split(name, 1)
		if err != nil {
			t.Fatal(err)
		}
		// The protocols enrol 15 of each person's 19 frontal lights, and probe the other four.
		got, want := episodes[0], fixed.Protocol[0]
		enrolled := s.files(got.Enrol)
		if !slices.Equal(s.files(slices.Concat(got.Enrol, got.Probes)),
			fixed.files(slices.Concat(want.Enrol, want.Probes))) ||
			len(enrolled) > 19*len(s.People) ||
			slices.ContainsFunc(fixed.files(want.Enrol), func(file string) bool {
				return !slices.Contains(enrolled, file)
			}) {
			t.Errorf("%s has %d and %d photos, %s %d and %d", name, len(got.Enrol),
				len(got.Probes), file, len(want.Enrol), len(want.Probes))
		}
	}
}

const cleanProtocol = "episode,role,person,file\n1,enrol,Zoë,a.pgm\n1,probe,Zoë,b.pgm\n" +
	"1,stranger,Bo,c.pgm\n2,enrol,Bo,c.pgm\n2,stranger,Zoë,b.pgm\n"

func TestProtocolAsSpreadsheetsSaveIt(t *testing.T) {
	dir := folderOf(t, "a.pgm", "b.pgm", "c.pgm")
	utf16, err := unicode.UTF16(unicode.LittleEndian,
		unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(cleanProtocol, ",", "\t"))
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean":         cleanProtocol,
		"Windows":       "\ufeff" + strings.NewReplacer(",", ";", "\n", "\r\n").Replace(cleanProtocol),
		"UTF-16":        utf16,
		"title, blanks": "My split,,,\n" + strings.NewReplacer(",", " , ", "\n", "\n,,,\n").Replace(cleanProtocol),
		"reordered": "File,Note,Person,Role,Episode\na.pgm,,Zoë,Enrol,1\nb.pgm,,Zoe\u0308,probe,1\n" +
			"c.pgm,,Bo,stranger,1\n./c.pgm,x,Bo,enroll,2\nb.pgm,,Zoë,stranger,2",
	} {
		s := open(t, write(t, dir, "split.csv", []byte(text)), "")
		want := []Episode{
			{Enrol: []int{0}, Probes: []int{1}, Strangers: []int{2}}, {Enrol: []int{2}, Strangers: []int{1}},
		}
		if !cmp.Equal(s.Protocol, want) || !slices.Equal(s.People, []string{"Zoë", "Bo"}) {
			t.Errorf("%s: got %v of %q", name, s.Protocol, s.People)
		}
	}
}

func TestBadProtocolsNameTheCause(t *testing.T) {
	dir := folderOf(t, "a.pgm", "b.pgm", "c.pgm", "d.pgm")
	for text, want := range map[string]string{
		"a,b\n1,2\n":                           "CSV file with the header episode,role,person,file",
		"episode,role,person,file\n":           "no probes",
		cleanProtocol + "1,test,Zoë,d.pgm":     `line 7: the role is "test"`,
		cleanProtocol + "1,probe,Zoë":          "line 7: the file is missing",
		cleanProtocol + "1,probe,Zoë,e.pgm":    "--root",
		cleanProtocol + "1,probe,Zoë,a.pgm":    `in episode "1" twice`,
		cleanProtocol + "2,probe,Bo,a.pgm":     `of "Bo" here and of "Zoë" above`,
		cleanProtocol + "01,enrol,Al,d.pgm":    `episode "01" needs`,
		cleanProtocol + "1,probe,Al,d.pgm":     `"Al" is not enrolled`,
		cleanProtocol + "1,stranger,Zoë,d.pgm": `"Zoë" is enrolled`,
	} {
		if _, err := Open(write(t, dir, "split.csv", []byte(text)), ""); err == nil ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
