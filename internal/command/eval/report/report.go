// Package report holds an evaluation's results, and writes them as tables, JSON and plots. Rates are in percent.
package report

import (
	"encoding/json"
	"io"
	"path/filepath"
	"slices"

	"facegate/internal/privatefile"
)

// Version is that of the JSON form.
const Version = 1

// A Report holds one result for each method of each experiment that was run.
type Report struct {
	Version    int    `json:"version"`
	Data       string `json:"data"`
	People     int    `json:"people"`
	Photos     int    `json:"photos"`
	Split      string `json:"split"`
	Episodes   int    `json:"episodes"`
	Seed       uint64 `json:"seed"`
	Distortion string `json:"distortion,omitempty"`

	Accuracy []Accuracy `json:"accuracy,omitempty"`
	Ablation []Figures  `json:"ablation,omitempty"` // the default method's stages
	Outliers []ROC      `json:"outliers,omitempty"`
	Sweeps   []Sweep    `json:"sweeps,omitempty"`
	Scale    []*Grid    `json:"scale,omitempty"`
	Skipped  []Photo    `json:"skipped,omitempty"` // photos that cannot be enrolled
}

// Figures sum up the answers of one method or stage, or about one person.
type Figures struct {
	Name      string   `json:"name"`
	Probes    int      `json:"probes"`
	Strangers int      `json:"strangers,omitempty"`
	Rank1     float64  `json:"rank1"`          // probes whose nearest person is right
	DIR1      *float64 `json:"dir1,omitempty"` // probes named rightly while 1% of the strangers are admitted
	*Decisions
}

// Decisions are made at the default threshold, by a method that has one.
type Decisions struct {
	Accepted float64 `json:"accepted"` // probes named rightly
	Misnamed int     `json:"misnamed"` // number of probes named wrongly
	Admitted int     `json:"admitted"` // number of strangers named
}

// Accuracy is how one method does, and where it fails.
type Accuracy struct {
	Figures
	People []Person `json:"people"`
	Weak   []Photo  `json:"weak,omitempty"` // worst first
}

// A Person is how one person's probes fared.
type Person struct {
	Figures
	TakenFor []Confusion `json:"taken_for,omitempty"`
}

// A Confusion counts the probes for which somebody else was nearest.
type Confusion struct {
	Name  string `json:"name"`
	Times int    `json:"times"`
}

// A Photo is one that something is wrong with.
type Photo struct {
	File     string   `json:"file"`
	Person   string   `json:"person"`
	Reason   string   `json:"reason"`
	TakenFor string   `json:"taken_for,omitempty"`
	Score    *float64 `json:"score,omitempty"`
}

// An ROC sets probes named rightly (Y) against strangers admitted (X), at each step of the former.
type ROC struct {
	Figures
	Points []Point `json:"points"`
}

// A Point lies on a curve.
type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// An Axis is what a sweep varies.
type Axis struct {
	Name  string `json:"name"`
	Label string `json:"label"`
}

// A Sweep sets rank1 (Y) against one setting (X).
type Sweep struct {
	Axis
	Probes int     `json:"probes"`
	Curves []Curve `json:"curves"`
}

// A Curve is one method's part of a sweep.
type Curve struct {
	Method string  `json:"method"`
	Points []Point `json:"points"`
}

// A Grid holds rank1 for each stretch of the height, and within that for each of the width.
type Grid struct {
	Method  string      `json:"method"`
	Probes  int         `json:"probes"`
	Widths  []float64   `json:"widths"`
	Heights []float64   `json:"heights"`
	Rank1   [][]float64 `json:"rank1"`
}

// AddPoint extends a method's curve in a sweep.
func (r *Report) AddPoint(axis Axis, method string, probes int, point Point) {
	sweep := findOrAdd(&r.Sweeps, Sweep{Axis: axis, Probes: probes}, func(s Sweep) bool { return s.Axis == axis })
	curve := findOrAdd(&sweep.Curves, Curve{Method: method}, func(c Curve) bool { return c.Method == method })
	curve.Points = append(curve.Points, point)
}

func findOrAdd[T any](list *[]T, fresh T, is func(T) bool) *T {
	i := slices.IndexFunc(*list, is)
	if i < 0 {
		i = len(*list)
		*list = append(*list, fresh)
	}
	return &(*list)[i]
}

// WriteJSON writes the whole report.
func (r *Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

// Save writes report.txt, report.json and a PNG file for each plot into a folder.
// They name people, so they are private.
func (r *Report) Save(dir string) error {
	tables := []file{{name: "report.txt", write: r.WriteText}, {name: "report.json", write: r.WriteJSON}}
	for _, f := range append(tables, r.plots()...) {
		if err := privatefile.Stream(filepath.Join(dir, f.name), f.write); err != nil {
			return err
		}
	}
	return nil
}

type file struct {
	name  string
	write func(io.Writer) error
}
