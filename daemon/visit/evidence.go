package visit

import "math"

// The threshold is calibrated so that one look at a stranger clears it with probability p, and looks at one
// face are anything but independent. So more looks never lower the bar. There are two ways to be identified,
// and each has a bound that holds for a visit of any length, however its looks are correlated:
//
//   - Majority: three in four of all the visit's looks clear. By the maximal ergodic inequality a
//     stranger ever gets there with probability at most 4p/3.
//   - Run: the last few looks all clear stricter thresholds, so that an early doubt is not held against
//     somebody for ever. A run includes the last look of some group of runLength looks, and the groups'
//     shares of p add up to 1.
const (
	minMatches = 3
	runLength  = 4
)

// runShare is the part of the false accept rate that the visit's nth look may spend on a run.
func runShare(n int) float64 {
	group := float64((n + runLength - 1) / runLength)
	return 1/math.Sqrt(group) - 1/math.Sqrt(group+1)
}

// A claim is a visit's evidence for being one enrolled person.
type claim struct {
	matches  int
	scoreSum float64
	// run counts the looks in a row, up to look number runEnd, that cleared the stricter threshold.
	run, runEnd int
	liveness    liveness
}

// add counts the visit's nth look, which cleared the threshold for this person.
func (c *claim) add(n int, score float64, strictly bool) {
	c.matches++
	c.scoreSum += score
	if !strictly {
		return
	}
	if c.runEnd != n-1 {
		c.run = 0
	}
	c.run, c.runEnd = c.run+1, n
}

// holds reports whether the person is identified after the visit's first n looks.
func (c *claim) holds(n int) bool {
	majority := c.matches >= minMatches && 4*c.matches >= 3*n
	run := c.run >= runLength && c.runEnd == n
	return majority || run
}

// Liveness goes by the mean of all of a visit's checks, so that holding a print up for longer gains nothing.
const (
	minChecks = 3
	liveAbove = 0.5
	// On alert, it takes more to pass.
	minChecksOnAlert = 6
	liveAboveOnAlert = 0.7
	// A doubtful face gets until the visit's time is up. One below plainSpoof does not.
	plainSpoof = 0.2
)

type liveness struct {
	checks, uncheckable int
	sum                 float64
	last                float64
}

func (l *liveness) add(live float64, checked bool) {
	if !checked {
		l.uncheckable, l.last = l.uncheckable+1, 0
		return
	}
	l.checks, l.sum, l.last = l.checks+1, l.sum+live, live
}

func (l *liveness) mean() float64 { return l.sum / float64(l.checks) }

func (l *liveness) passed(onAlert bool) bool {
	checks, above := minChecks, liveAbove
	if onAlert {
		checks, above = minChecksOnAlert, liveAboveOnAlert
	}
	return l.checks >= checks && l.mean() > above && l.last > liveAbove
}

func (l *liveness) failing() bool { return l.checks > 0 && l.mean() <= liveAbove }

func (l *liveness) plainlyFailed() bool { return l.checks >= minChecks && l.mean() < plainSpoof }

func (l *liveness) impossible() bool { return l.checks == 0 && l.uncheckable >= minChecks }
