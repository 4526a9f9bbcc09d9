// Package eval measures how well each method recognises the people of a data set.
package eval

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"facegate/internal/command/eval/report"
	"facegate/internal/dataset"
	"facegate/models"
	"facegate/models/builtin"
	"facegate/recognize"
	"facegate/recognize/baseline"
)

// Options say what to measure.
type Options struct {
	Data    string // a folder of people or a protocol file
	Root    string // where a protocol's paths start
	Cropped bool
	Models  string // the folder of third-party models; empty for the default folders

	Methods     []string // from Methods, or "all"
	Experiments []string // from Experiments, or "all"
	Split       string   // see dataset.ParseSplit
	Distort     string   // of every probe, after an experiment's own; see ParseDistortion
	Seed        uint64
	SweepProbes int // how many probes each point of a sweep has; zero for all
}

// Experiments lists what can be measured.
var Experiments = []string{
	"accuracy", "outliers", "translation", "rotation", "scale", "shrinking", "corruption", "occlusion", "blocks",
}

// A run is one evaluation under way.
type run struct {
	Options
	distortion Distortion
	set        *dataset.Set
	params     *recognize.Params
	enrolled   []*recognize.Photo // for each photo of the set, once it has been enrolled
	stages     []recognize.Stage  // of the default method
	report     report.Report
}

// Run carries out the experiments. The same options give the same report.
func Run(ctx context.Context, options Options) (*report.Report, error) {
	r := &run{Options: options}
	split, err := r.parse()
	if err != nil {
		return nil, err
	}
	if r.set, err = dataset.Open(r.Data, r.Root); err != nil {
		return nil, err
	}
	if err := r.set.Load(ctx, r.Cropped, r.Models); err != nil {
		return nil, err
	}
	episodes, err := r.set.Episodes(split, r.Seed)
	if err != nil {
		return nil, err
	}
	if r.params, err = builtin.Open(r.Models); err != nil {
		return nil, err
	}
	r.enrolled = make([]*recognize.Photo, len(r.set.Photos))
	r.report = report.Report{
		Version: report.Version, Data: r.Data, People: len(r.set.People), Photos: len(r.set.Photos),
		Split: r.set.SplitName(split), Episodes: len(episodes), Seed: r.Seed,
		Distortion: r.Distort, Skipped: skipped(r.set),
	}
	if err := r.experiment(ctx, episodes); err != nil {
		return nil, err
	}
	return &r.report, nil
}

// parse checks the options before any slow work.
func (r *run) parse() (dataset.Split, error) {
	var errs [5]error
	r.Methods, errs[0] = choose("method", r.Methods, Methods)
	r.Experiments, errs[1] = choose("experiment", r.Experiments, Experiments)
	r.distortion, errs[2] = ParseDistortion(r.Distort)
	if r.SweepProbes < 0 {
		errs[3] = errors.New("the number of probes cannot be negative")
	}
	split, err := dataset.ParseSplit(r.Split)
	errs[4] = err
	return split, errors.Join(errs[:]...)
}

// choose keeps the order asked for. Nothing asked for is the first that is known.
func choose(kind string, asked, known []string) ([]string, error) {
	var chosen []string
	for _, name := range asked {
		switch name = strings.TrimSpace(name); {
		case name == "all":
			return known, nil
		case !slices.Contains(known, name):
			return nil, fmt.Errorf("no %s is called %q: there are %s and all", kind, name, strings.Join(known, ", "))
		case !slices.Contains(chosen, name):
			chosen = append(chosen, name)
		}
	}
	if chosen == nil {
		return known[:1], nil
	}
	return chosen, nil
}

func (r *run) wants(experiment string) bool { return slices.Contains(r.Experiments, experiment) }

func (r *run) experiment(ctx context.Context, episodes []dataset.Episode) error {
	ownStrangers := dataset.HasStrangers(episodes)
	var halved []dataset.Episode
	if r.wants("outliers") && !ownStrangers {
		var err error
		if halved, err = r.set.WithStrangers(episodes, r.Seed); err != nil {
			return err
		}
	}
	for _, method := range r.Methods {
		conditions := r.sweeps(method)
		if r.wants("accuracy") || r.wants("outliers") && ownStrangers {
			conditions = append(conditions, condition{record: func(outcomes []outcome) {
				if r.wants("accuracy") {
					r.recordAccuracy(method, outcomes)
				}
				if ownStrangers {
					r.recordOutliers(method, outcomes)
				}
			}})
		}
		if err := r.try(ctx, method, 0, episodes, conditions); err != nil {
			return err
		}
		if halved != nil {
			outliers := condition{record: func(outcomes []outcome) { r.recordOutliers(method, outcomes) }}
			if err := r.try(ctx, method, 0, halved, []condition{outliers}); err != nil {
				return err
			}
		}
	}
	if r.wants("blocks") {
		return r.varyBlocks(ctx, episodes)
	}
	return nil
}

// varyBlocks tries the chosen methods that have blocks to vary, or else the two that need no training.
func (r *run) varyBlocks(ctx context.Context, episodes []dataset.Episode) error {
	methods := slices.DeleteFunc(slices.Clone(r.Methods), func(method string) bool {
		return !baseline.HasBlocks(method)
	})
	if len(methods) == 0 {
		methods = []string{"vote", "lhml"}
	}
	for _, method := range methods {
		for _, blocks := range baseline.BlockCounts {
			point := r.point(report.Axis{Name: "blocks", Label: "Number of blocks"}, method, float64(blocks), nil)
			if err := r.try(ctx, method, blocks, episodes, []condition{point}); err != nil {
				return err
			}
		}
	}
	return nil
}

func calibrated(method string) bool { return method == models.LSGM }
