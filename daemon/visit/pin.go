package visit

import (
	"cmp"
	"slices"
	"time"
)

// confirmationLasts is how long a right PIN waits for the next frame of its face.
const confirmationLasts = 5 * time.Second

// A Challenge is an identified face in view, which its person's PIN would let in.
type Challenge struct {
	Visit  string
	Person string // the id
}

type challenge struct {
	Challenge
	matched        time.Duration // when the face last matched
	confirmedUntil time.Duration
}

// Challenges lists the faces that a PIN entered now may count for, latest match first.
func (d *Door) Challenges(now time.Duration) []Challenge {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	slices.SortStableFunc(d.challenges, func(a, b challenge) int { return cmp.Compare(b.matched, a.matched) })
	var open []Challenge
	for _, c := range d.challenges {
		if now-c.matched < absenceTimeout {
			open = append(open, c.Challenge)
		}
	}
	return open
}

// Confirm records that the person's PIN was entered, and reports whether the challenge still stood.
// The grant follows with the visit's next frame that matches.
func (d *Door) Confirm(answered Challenge, now time.Duration) bool {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	i := slices.IndexFunc(d.challenges, func(c challenge) bool { return c.Challenge == answered })
	if i >= 0 {
		d.challenges[i].confirmedUntil = now + confirmationLasts
	}
	return i >= 0
}

// challenge opens or renews a visit's challenge, and reports whether it has been confirmed.
func (d *Door) challenge(v *visit, person string, at time.Duration) (confirmed bool) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	asked := Challenge{Visit: v.id, Person: person}
	i := slices.IndexFunc(d.challenges, func(c challenge) bool { return c.Challenge == asked })
	if i < 0 {
		d.challenges = append(d.challenges, challenge{Challenge: asked, matched: at})
		return false
	}
	d.challenges[i].matched = at
	return at < d.challenges[i].confirmedUntil
}

func (d *Door) withdrawChallenge(visit string) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.challenges = slices.DeleteFunc(d.challenges, func(c challenge) bool { return c.Visit == visit })
}
