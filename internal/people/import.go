package people

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"facegate/internal/enrol"
	"facegate/internal/people/gallery"
	"facegate/internal/people/stafflist"
	"facegate/models"
)

// ImportOptions say how to import a staff list.
type ImportOptions struct {
	DryRun          bool // change nothing, and look at no face
	DisableUnlisted bool
	Confirm         bool // use the photos that would be held back
	Photos          PhotoSource
	// Only, unless nil, holds the changes to make, as a dry run gave them. One that would now differ is an error.
	Only []ImportChange
	// Progress, unless nil, is told how many of the changes are done.
	Progress func(done, total int)
}

// An ImportReport says what an import did, or would do.
type ImportReport struct {
	Changes   []ImportChange `json:"changes"`
	Unchanged int            `json:"unchanged"`
	Errors    []ImportNote   `json:"errors"` // such a row can only disable its person
	Warnings  []ImportNote   `json:"warnings"`
	Ignored   []string       `json:"ignored_columns"`
}

// An ImportChange is what is done to one person.
type ImportChange struct {
	Line    int      `json:"line,omitempty"` // 0 for somebody who is not listed
	ID      string   `json:"id"`
	Name    string   `json:"name"`
	New     bool     `json:"new"`
	Details []string `json:"details"`
	Photos  []string `json:"photos,omitempty"` // the files that it must read
}

// An ImportNote is about one line of the list.
type ImportNote struct {
	Line int    `json:"line"`
	Text string `json:"text"`
}

func (r *ImportReport) fail(line int, format string, args ...any) {
	r.Errors = append(r.Errors, ImportNote{Line: line, Text: fmt.Sprintf(format, args...)})
}

func (r *ImportReport) warn(line int, format string, args ...any) {
	r.Warnings = append(r.Warnings, ImportNote{Line: line, Text: fmt.Sprintf(format, args...)})
}

// Import makes the people match a staff list, by id. With an error, the report says what was done before it.
func (s *Service) Import(ctx context.Context, list stafflist.List, options ImportOptions) (ImportReport, error) {
	report := ImportReport{
		Changes:  []ImportChange{},
		Errors:   []ImportNote{},
		Warnings: []ImportNote{},
		Ignored:  append([]string{}, list.Ignored...),
	}
	if err := s.ReadOnly(); err != nil {
		return report, err
	}
	if options.DisableUnlisted && !slices.ContainsFunc(list.Rows, func(r stafflist.Row) bool { return r.ID != "" }) {
		return report, enrol.Refuse(enrol.ErrInvalid, "the list has nobody in it, so everybody would be disabled")
	}
	plans := s.planImport(list, options, &report)
	if options.Only != nil {
		plans = selectPlans(plans, options.Only, &report)
	}
	// Each part holds its photos in memory, and keeps other changes waiting while it is written.
	partSize := max(50, len(plans)/20)
	var err error
	for done := 0; done < len(plans) && err == nil; {
		// The changes with no photo to read come first, so that a revocation does not wait for any.
		part := plans[done:min(done+partSize, len(plans))]
		if i := slices.IndexFunc(part, (*plan).hasPhotos); i > 0 {
			part = part[:i]
		}
		if !options.DryRun {
			err = s.applyPlans(ctx, part, options, &report)
		}
		for _, p := range part {
			if err == nil && len(p.Details) > 0 {
				report.Changes = append(report.Changes, p.ImportChange)
			}
		}
		done += len(part)
		if options.Progress != nil {
			options.Progress(done, len(plans))
		}
	}
	byLine := func(a, b ImportNote) int { return a.Line - b.Line }
	slices.SortStableFunc(report.Errors, byLine)
	slices.SortStableFunc(report.Warnings, byLine)
	slices.SortStableFunc(report.Changes, func(a, b ImportChange) int { return a.Line - b.Line })
	return report, err
}

func selectPlans(plans []*plan, wanted []ImportChange, report *ImportReport) (selected []*plan) {
	byID := map[string]*plan{}
	for _, p := range plans {
		byID[p.ID] = p
	}
	for _, change := range wanted {
		if p := byID[change.ID]; p != nil && slices.Equal(p.Details, change.Details) {
			selected = append(selected, p)
			delete(byID, change.ID)
		} else {
			report.fail(change.Line, "%s was changed elsewhere since the list was checked: check it again", change.Name)
		}
	}
	return selected
}

func (s *Service) applyPlans(ctx context.Context, plans []*plan, options ImportOptions, report *ImportReport) error {
	uploads := make([]enrol.Upload, len(plans))
	origins := make([][]gallery.Origin, len(plans))
	for i, p := range plans {
		uploads[i].Person = p.person
		for _, photo := range p.photos {
			data, origin, err := photo.load()
			if err != nil {
				report.fail(p.Line, "photo: %v", err)
				p.onlyDisable()
				uploads[i].Pictures = nil
				break
			}
			uploads[i].Pictures = append(uploads[i].Pictures, Picture{Name: photo.Name, Data: data})
			origins[i] = append(origins[i], origin)
		}
	}
	batches, err := s.config.Store.Prepare(ctx, func(models.Person) bool { return false }, uploads...)
	if err != nil {
		return err
	}
	var updates []*enrol.Update
	var applied []*plan
	for i, p := range plans {
		if options.Confirm {
			batches[i].Confirm()
		}
		batches[i].KeepHeld()
		p.judgePhotos(batches[i], report)
		if len(p.Details) == 0 {
			continue
		}
		update := &enrol.Update{ID: p.ID, New: p.New, Change: p.apply, Replaced: p.replaced}
		if p.New || p.hasPhotos() {
			update.Photos = batches[i]
			update.Origins = origins[i]
		}
		updates = append(updates, update)
		applied = append(applied, p)
	}
	if len(updates) == 0 {
		return nil
	}
	err = s.config.Store.Apply(ctx, updates)
	for i, update := range updates {
		if errors.Is(update.Err, syscall.ENOSPC) {
			err = update.Err
		}
		if update.Err != nil {
			report.fail(applied[i].Line, "%v", update.Err)
			applied[i].Details = nil
		} else {
			s.auditPlan(ctx, applied[i])
		}
	}
	return err
}

func (s *Service) auditPlan(ctx context.Context, p *plan) {
	before := p.person
	if p.New {
		before = models.Person{}
	}
	after := models.Person{ID: p.ID, Name: p.Name, Rules: before.Rules.Clone()}
	p.rules.Apply(&after.Rules)
	var more []string
	if p.hasPhotos() {
		more = append(more, count(len(p.photos), "photo", "photos")+" added")
	}
	if len(p.replaced) > 0 {
		more = append(more, count(len(p.replaced), "photo", "photos")+" erased")
	}
	s.auditChange(ctx, before, after, append(more, "from a staff list")...)
}

// Export returns everybody as the rows of a staff list, headings first. Look-alike entries are left out.
// withPhotos fills in the photos' paths on this machine.
func (s *Service) Export(withPhotos bool) ([][]string, error) {
	if store := s.config.Store; store == nil || store.Fault() != nil {
		return nil, s.ReadOnly()
	}
	model := s.model()
	rows := [][]string{stafflist.Columns}
	for _, person := range model.People {
		var photos []string
		for i := 0; withPhotos && i < len(person.Photos); i++ {
			path := filepath.Join(model.Source.Path, person.Folder, person.Photos[i].File.Name)
			if !strings.ContainsAny(path, ";|\n") { // those would split the cell
				photos = append(photos, path)
			}
		}
		if lookAlikeOf(person) == "" {
			rows = append(rows, stafflist.Cells(person.ID, person.Name, photos, person.Rules))
		}
	}
	return rows, nil
}
