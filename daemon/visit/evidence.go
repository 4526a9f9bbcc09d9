package visit

import (
	"math"

	"facegate/detect/liveness/verdict"
)

// The threshold is calibrated so that one comparison of a stranger clears it with probability p. Comparisons of
// one face are strongly correlated, so more of them never lower the threshold. Each usable observation is a trial,
// and one that is not compared counts as failed: choosing which to compare can only lower a stranger's odds.
// There are two ways to be identified, each with a bound for a visit of any length, whatever the correlation:
//
//   - Majority: three in four of all the visit's trials clear. By the maximal ergodic inequality a
//     stranger ever gets there with probability at most 4p/3.
//   - Run: the last few trials all clear stricter thresholds, so that early failures can be overcome. A run
//     includes the last trial of some group of runLength, and the groups' shares of p add up to 1.
const (
	minMatches = 3
	runLength  = 4
)

// runShare is the part of the false accept rate that the visit's nth trial may spend on a run.
func runShare(n int) float64 {
	group := float64((n + runLength - 1) / runLength)
	return 1/math.Sqrt(group) - 1/math.Sqrt(group+1)
}

// A streak counts consecutive numbers.
type streak struct{ length, end int }

func (s *streak) add(n int) {
	if s.end != n-1 {
		s.length = 0
	}
	s.length++
	s.end = n
}

// A candidate is a visit's evidence for being one enrolled person.
type candidate struct {
	matches  int
	scoreSum float64
	matched  streak // of comparisons
	run      streak // of trials that cleared the stricter threshold
	liveness livenessChecks
}

// add counts the visit's latest comparison, which cleared the threshold for this person.
func (c *candidate) add(v *visit, score float64, strictly bool) {
	c.matches++
	c.scoreSum += score
	c.matched.add(v.comparisons)
	if strictly {
		c.run.add(v.trials)
	}
}

// identified reports whether the visit's latest comparison identifies the person. Somebody who was identified earlier
// in the visit is compared less often, and so needs only to go on matching.
func (c *candidate) identified(v *visit, person string) bool {
	majority := c.matches >= minMatches && 4*c.matches >= 3*v.trials
	run := c.run.length >= runLength && c.run.end == v.trials
	return majority || run || v.identity == person && c.matched.length >= minMatches
}

// Liveness goes by the mean of all of a visit's checks, so that holding a print up for longer gains nothing.
const (
	minChecks = 3
	// On alert, and after a spoof of the same person, it takes more to pass.
	strictChecks    = 6
	strictThreshold = 0.7
	// A doubtful face gets until the visit's time is up. One below clearSpoof does not.
	clearSpoof = 0.2
)

type livenessChecks struct {
	checks, obstructed int
	sum                float64
	last               verdict.Result
}

func (l *livenessChecks) add(result verdict.Result) {
	l.last = result
	if result.Obstacle != verdict.None {
		l.obstructed++
		return
	}
	l.checks++
	l.sum += result.Live
}

func (l *livenessChecks) mean() float64 { return l.sum / float64(l.checks) }

func (l *livenessChecks) passed(strict bool) bool {
	if strict && (l.checks < strictChecks || l.mean() <= strictThreshold) {
		return false
	}
	return l.checks >= minChecks && l.mean() > verdict.Threshold && l.last.Passed()
}

// failing disregards one or two doubtful checks among obstructed ones, as when the light is barely enough.
func (l *livenessChecks) failing() bool {
	if l.checks == 0 || l.mean() > verdict.Threshold {
		return false
	}
	return l.checks >= minChecks || l.obstructed == 0 || l.mean() < clearSpoof
}

func (l *livenessChecks) clearlyFailed() bool { return l.checks >= minChecks && l.mean() < clearSpoof }

func (l *livenessChecks) impossible() bool {
	return l.obstructed >= minChecks && l.last.Obstacle != verdict.None && !l.failing()
}
