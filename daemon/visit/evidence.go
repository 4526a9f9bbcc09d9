package visit

import (
	"math"

	"facegate/detect/liveness/verdict"
)

// The threshold is calibrated so that one comparison of a stranger clears it with probability p. Comparisons of
// one face are strongly correlated, so more of them never lower the threshold. There are two ways to be identified,
// and each has a bound that holds for a visit of any length, whatever the correlation:
//
//   - Majority: three in four of all the visit's comparisons clear. By the maximal ergodic inequality a
//     stranger ever gets there with probability at most 4p/3.
//   - Run: the last few comparisons all clear stricter thresholds, so that early failures can be overcome. A run
//     includes the last comparison of some group of runLength, and the groups' shares of p add up to 1.
const (
	minMatches = 3
	runLength  = 4
)

// runShare is the part of the false accept rate that the visit's nth comparison may spend on a run.
func runShare(n int) float64 {
	group := float64((n + runLength - 1) / runLength)
	return 1/math.Sqrt(group) - 1/math.Sqrt(group+1)
}

// A candidate is a visit's evidence for being one enrolled person.
type candidate struct {
	matches  int
	scoreSum float64
	// run counts the comparisons in a row, up to comparison number runEnd, that cleared the stricter threshold.
	run, runEnd int
	liveness    liveness
}

// add counts the visit's nth comparison, which cleared the threshold for this person.
func (c *candidate) add(n int, score float64, strictly bool) {
	c.matches++
	c.scoreSum += score
	if !strictly {
		return
	}
	if c.runEnd != n-1 {
		c.run = 0
	}
	c.run++
	c.runEnd = n
}

// identified reports whether the person is identified after the visit's first n comparisons.
func (c *candidate) identified(n int) bool {
	majority := c.matches >= minMatches && 4*c.matches >= 3*n
	run := c.run >= runLength && c.runEnd == n
	return majority || run
}

// Liveness goes by the mean of all of a visit's checks, so that holding a print up for longer gains nothing.
const (
	minChecks = 3
	// On alert, it takes more to pass.
	minChecksOnAlert = 6
	thresholdOnAlert = 0.7
	// A doubtful face gets until the visit's time is up. One below clearSpoof does not.
	clearSpoof = 0.2
)

type liveness struct {
	checks, uncheckable int
	sum                 float64
	last                float64
}

func (l *liveness) add(live float64, checked bool) {
	if !checked {
		l.uncheckable++
		l.last = 0
		return
	}
	l.checks++
	l.sum += live
	l.last = live
}

func (l *liveness) mean() float64 { return l.sum / float64(l.checks) }

func (l *liveness) passed(onAlert bool) bool {
	if onAlert && (l.checks < minChecksOnAlert || l.mean() <= thresholdOnAlert) {
		return false
	}
	return l.checks >= minChecks && l.mean() > verdict.Threshold && l.last > verdict.Threshold
}

func (l *liveness) failing() bool { return l.checks > 0 && l.mean() <= verdict.Threshold }

func (l *liveness) clearlyFailed() bool { return l.checks >= minChecks && l.mean() < clearSpoof }

func (l *liveness) impossible() bool { return l.checks == 0 && l.uncheckable >= minChecks }
