package eval

import (
	"cmp"
	"math"
	"slices"

	"facegate/internal/command/eval/report"
	"facegate/internal/dataset"
	"facegate/recognize"
)

func percent(part, whole int) float64 {
	return math.Round(1e4*float64(part)/float64(max(whole, 1))) / 100
}

func count(outcomes []outcome, is func(outcome) bool) (n int) {
	for _, o := range outcomes {
		if is(o) {
			n++
		}
	}
	return n
}

func isProbe(o outcome) bool { return !o.stranger }

func rank1(outcomes []outcome) float64 {
	return percent(count(outcomes, outcome.right), count(outcomes, isProbe))
}

func figures(name string, outcomes []outcome, thresholded bool) report.Figures {
	f := report.Figures{Name: name, Probes: count(outcomes, isProbe), Rank1: rank1(outcomes)}
	f.Strangers = len(outcomes) - f.Probes
	if f.Strangers > 0 {
		f.DIR1 = new(percent(namedRightly(outcomes)[f.Strangers/100], f.Probes))
	}
	if thresholded {
		f.Decisions = &report.Decisions{
			Accepted: percent(count(outcomes, func(o outcome) bool { return o.named && o.right() }), f.Probes),
			Misnamed: count(outcomes, func(o outcome) bool { return o.named && !o.right() && !o.stranger }),
			Admitted: count(outcomes, func(o outcome) bool { return o.named && o.stranger }),
		}
	}
	return f
}

// namedRightly counts the probes that are named rightly at the lowest threshold that admits no stranger,
// then at most one, and so on up to all.
func namedRightly(outcomes []outcome) []int {
	var right, strangers []float64 // negated, so that the surest sort first
	for _, o := range outcomes {
		switch {
		case o.right():
			right = append(right, -o.score)
		case o.stranger && o.person >= 0:
			strangers = append(strangers, -o.score)
		case o.stranger:
			strangers = append(strangers, math.Inf(1))
		}
	}
	slices.Sort(right)
	slices.Sort(strangers)
	counts := make([]int, len(strangers)+1)
	for i, cut := range append(strangers, math.Inf(1)) {
		counts[i], _ = slices.BinarySearch(right, cut)
	}
	return counts
}

func (r *run) recordOutliers(method string, outcomes []outcome) {
	roc := report.ROC{Figures: figures(method, outcomes, calibrated(method))}
	counts := namedRightly(outcomes)
	for admitted, named := range counts {
		if admitted == 0 || admitted == roc.Strangers || named > counts[admitted-1] {
			roc.Points = append(roc.Points, report.Point{
				X: percent(admitted, roc.Strangers), Y: percent(named, roc.Probes),
			})
		}
	}
	r.report.Outliers = append(r.report.Outliers, roc)
}

func (r *run) recordAccuracy(method string, outcomes []outcome) {
	accuracy := report.Accuracy{
		Figures: figures(method, outcomes, calibrated(method)), Weak: r.weakPhotos(method, outcomes),
	}
	owned := make([][]outcome, len(r.set.People))
	for _, o := range outcomes {
		if !o.stranger {
			owned[o.photo.Person] = append(owned[o.photo.Person], o)
		}
	}
	for person, own := range owned {
		if len(own) > 0 {
			accuracy.People = append(accuracy.People,
				report.Person{
					Figures: figures(r.set.People[person], own, calibrated(method)), TakenFor: r.confusions(own),
				})
		}
	}
	r.report.Accuracy = append(r.report.Accuracy, accuracy)
	if calibrated(method) {
		r.report.Ablation = ablation(r.stages, outcomes)
	}
}

func ablation(inputs []recognize.Stage, outcomes []outcome) (stages []report.Figures) {
	for part, input := range inputs {
		alone := slices.Clone(outcomes)
		for i, o := range alone {
			if o.parts != nil {
				alone[i].prediction = o.parts[part]
			}
		}
		stages = append(stages, figures(input.Name, alone, false))
	}
	return append(stages, figures("boosted graph", outcomes, false))
}

// confusions lists whom one person's probes were taken for, most often first.
func (r *run) confusions(own []outcome) (confusions []report.Confusion) {
	times := make([]int, len(r.set.People))
	for _, o := range own {
		if !o.right() && o.person >= 0 {
			times[o.person]++
		}
	}
	for other, n := range times {
		if n > 0 {
			confusions = append(confusions, report.Confusion{Name: r.set.People[other], Times: n})
		}
	}
	slices.SortStableFunc(confusions, func(a, b report.Confusion) int { return b.Times - a.Times })
	return confusions
}

// weakPhotos lists the probes that were not named rightly: first those most surely taken
// for somebody else, which may be in the wrong folder, and then the least sure.
func (r *run) weakPhotos(method string, outcomes []outcome) []report.Photo {
	var confused, unsure []report.Photo
	for _, o := range outcomes {
		photo := report.Photo{
			File: o.photo.File, Person: r.set.People[o.photo.Person], Score: new(math.Round(100*o.score) / 100),
		}
		switch {
		case o.stranger || o.person < 0: // a photo without a face is listed as skipped
		case !o.right():
			photo.Reason, photo.TakenFor = "confused", r.set.People[o.person]
			confused = append(confused, photo)
		case calibrated(method) && !o.named:
			photo.Reason = cmp.Or(string(o.flaw), "no_match")
			unsure = append(unsure, photo)
		}
	}
	slices.SortStableFunc(confused, func(a, b report.Photo) int { return cmp.Compare(*b.Score, *a.Score) })
	slices.SortStableFunc(unsure, func(a, b report.Photo) int { return cmp.Compare(*a.Score, *b.Score) })
	return append(confused, unsure...)
}

// skipped lists the photos that cannot be enrolled.
func skipped(set *dataset.Set) (photos []report.Photo) {
	for _, photo := range set.Photos {
		if photo.Problem != nil {
			photos = append(photos, report.Photo{
				File: photo.File, Person: set.People[photo.Person], Reason: photo.Problem.Error(),
			})
		}
	}
	return photos
}
