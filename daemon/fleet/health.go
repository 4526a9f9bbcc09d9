package fleet

import (
	"errors"
	"slices"
	"strings"
	"time"
)

// What can be wrong with a follower. With any but the last, nobody or no newcomer can get in.
var (
	ErrNoList = errors.New("this door has no access list, and lets nobody in: " +
		"run `facegate fleet publish`, and check the door's fleet key and the broker's ACL")
	ErrListExpired = errors.New("the access list is older than max_list_age, so nobody is let in: " +
		"keep `facegate fleet publish --watch` running")
	ErrListAgeUnknown = errors.New("the clock is not set, so the stored access list cannot be dated and " +
		"nobody is let in: connect a time server, or publish again")
	ErrNoModel = errors.New("this door has no model, and recognises nobody: " +
		"run `facegate fleet publish`, and check the broker's ACL and its limit on a message's size")
	ErrOtherRelease = errors.New("the fleet's model is for another release of facegate, so newcomers are " +
		"not recognised: run one release on the publisher and the doors")
	ErrNotStored = errors.New("this door cannot store the access list or the model: " +
		"free some space, or replace the SD card")
)

var followerErrors = []error{ErrNoList, ErrListExpired, ErrListAgeUnknown, ErrNoModel, ErrOtherRelease, ErrNotStored}

// causeOf is the text of one of those without its remedy.
func causeOf(err error) string {
	cause, _, _ := strings.Cut(err.Error(), ": ")
	return cause
}

// Problems returns what is wrong now. It does not block.
func (f *Follower) Problems() (problems []error) {
	list, model := f.list.Load(), f.model.Load()
	if err := f.listFault(list, time.Now(), f.clockSet()); err != nil {
		problems = append(problems, err)
	}
	if list.inForce() && list.model.fingerprint != f.fingerprint {
		problems = append(problems, ErrOtherRelease)
	}
	if list.inForce() && model.model == nil {
		problems = append(problems, ErrNoModel)
	}
	if list.withheld || f.storeProblem.text() != "" || model.unsaved != nil {
		problems = append(problems, ErrNotStored)
	}
	return problems
}

// listFault returns why the list lets nobody in, or nil.
func (f *Follower) listFault(list *activeList, now time.Time, clockSet bool) error {
	age := now.Sub(list.issued)
	switch {
	case !list.inForce():
		return ErrNoList
	// Both clocks count, so setting the wall clock back does not make a list young again.
	case age > f.config.MaxListAge, !list.arrived.IsZero() && time.Since(list.arrived) > f.config.MaxListAge:
		return ErrListExpired
	// Nothing tells for how long the door was switched off.
	case list.arrived.IsZero() && (!clockSet || age < -clockTolerance):
		return ErrListAgeUnknown
	}
	return nil
}

// SetHealth gives the door's own problems, in plain words and without names, for its report to the
// publisher. It does not block, and only a change is sent.
func (f *Follower) SetHealth(problems []string) {
	var others []string
	for _, text := range problems {
		text = strings.TrimSuffix(text, ".")
		// The report has the follower's own, as they are at that moment.
		if !slices.ContainsFunc(followerErrors, func(own error) bool { return strings.EqualFold(text, causeOf(own)) }) {
			others = append(others, text)
		}
	}
	f.health.Store(new(strings.Join(others, "; ")))
	f.reportWanted.Send()
}
