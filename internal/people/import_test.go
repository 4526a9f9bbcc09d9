package people

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"facegate/internal/event"
	"facegate/internal/people/access"
	"facegate/internal/people/stafflist"
	"facegate/internal/spreadsheet"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

// An office has photos beside its staff list.
type office struct {
	*Service
	t   *testing.T
	dir string
}

func newOffice(t *testing.T) office {
	o := office{Service: newService(t), t: t, dir: t.TempDir()}
	o.put("a.jpg", sample(t, fixture.Resident).Pictures[0])
	o.put("b.jpg", sample(t, fixture.Stranger).Pictures[0])
	o.put("wall.jpg", Picture{Data: []byte("wall")})
	return o
}

func (o office) put(name string, picture Picture) {
	check.OK(o.t, os.WriteFile(filepath.Join(o.dir, name), picture.Data, 0o600))
}

// expect imports a list, and compares the changes and then the lines with errors.
func (o office) expect(list string, options ImportOptions, want ...string) ImportReport {
	o.t.Helper()
	if options.Photos == nil {
		options.Photos = PhotosIn(o.dir)
	}
	report := check.Value(o.Import(o.t.Context(), check.Value(stafflist.Read([]byte(list))), options))
	var got []string
	for _, change := range report.Changes {
		got = append(got, change.ID+" "+strings.Join(change.Details, ", "))
	}
	for _, note := range report.Errors {
		got = append(got, fmt.Sprint("error in ", note.Line))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		o.t.Errorf("%s%+v", diff, report.Errors)
	}
	return report
}

func TestASecondImportChangesOnlyWhatChanged(t *testing.T) {
	o := newOffice(t)
	const list = "id,name,photo,doors,phone\n0042,Ann,A.JPG,front,1\n43,Ann,b.jpg,,2\n"
	added := []string{"0042 added, doors: front, photo: a.jpg", "43 added, photo: b.jpg"}
	report := o.expect(list, ImportOptions{DryRun: true}, added...)
	if o.Count() != 0 || !slices.Equal(report.Ignored, []string{"phone"}) {
		t.Fatalf("a dry run left %d people; %+v", o.Count(), report)
	}
	o.expect(list, ImportOptions{}, added...)
	check.Value(o.Change(t.Context(), "43", Change{Rules: &RulesChange{Disabled: new(true)}}))
	before := o.model()

	o.expect(list, ImportOptions{})
	o.expect(strings.Replace(list, "0042", "42", 1), ImportOptions{})
	o.expect(list, ImportOptions{Photos: UploadedPhotos([]Picture{sample(t, fixture.Resident).Pictures[0]})})
	var exported bytes.Buffer
	check.OK(t, spreadsheet.WriteCSV(&exported, check.Value(o.Export(true))))
	if report := o.expect(exported.String(), ImportOptions{}); report.Unchanged != 2 || o.model() != before {
		t.Errorf("got %+v", report)
	}
	newOffice(t).expect(exported.String(), ImportOptions{}, added[0], "43 added, disabled: yes, photo: b.jpg")

	o.expect("id,name,doors\n43,Bea,back\n", ImportOptions{DisableUnlisted: true},
		"0042 disabled, as they are not listed", "43 name: Ann → Bea, doors: no limit → back")
	if bea := check.Value(o.Get("43")); !bea.Rules.Disabled || len(bea.Photos) != 1 {
		t.Errorf("columns that the list lacks were changed: %+v", bea)
	}
}

func TestARowWithAnErrorNeverWidensAccess(t *testing.T) {
	o := newOffice(t)
	const header = "id,name,photo,disabled,valid_until,doors\n"
	o.expect(header+"1,Ann,a.jpg,no,2020-01-01,front\n", ImportOptions{},
		"1 added, valid_until: 2020-01-01, doors: front, photo: a.jpg")
	for _, row := range []string{
		"1,Ann,a.jpg,no,03/04/2030,", "1,Ann,missing.jpg,no,,", "1,Ann,wall.jpg,no,,", "1,Ann,a.jpg,no",
		"01,Other,b.jpg,no,,", "2,Bob,wall.jpg,no,,", "2,,b.jpg,no,,", "2,Bob,b.jpg,no,soon,",
	} {
		before := o.model()
		o.expect(header+row+"\n", ImportOptions{}, "error in 2")
		if o.model() != before {
			t.Errorf("%s gave %+v", row, o.model().People[0].Rules)
		}
	}
	o.expect(header+"1,Ann,wall.jpg,yes,,\n", ImportOptions{}, "1 disabled: no → yes", "error in 2")
}

func TestAnImportedPhotoOfSomebodyElseIsHeldAndACorrectedOneReplaces(t *testing.T) {
	o := newOffice(t)
	o.put("1.jpg", photo(t, 1, 1))
	o.put("2.jpg", photo(t, 1, 1))
	const list = "id,name,photo\n1,Ann,1.jpg\n2,Bob,2.jpg\n"
	report := o.expect(list, ImportOptions{}, "1 added, photo: 1.jpg", "2 added, photo: 2.jpg")
	if bob := check.Value(o.Get("2")); len(report.Warnings) != 1 || len(bob.Photos) != 0 || !bob.Skipped[0].Held {
		t.Fatalf("got %+v, and %+v", report.Warnings, bob)
	}
	o.put("2.jpg", photo(t, 2, 1))
	o.expect(list, ImportOptions{}, "2 photo: 2.jpg, erased photo: 2.jpg")
	o.put("1.jpg", photo(t, 3, 1))
	o.expect(list, ImportOptions{}, "1 photo: 1.jpg")
	o.expect(list, ImportOptions{})
	check.Value(o.ConfirmPhoto(t.Context(), "1", "1 (2).jpg"))
	o.expect(list, ImportOptions{}, "1 erased photo: 1.jpg")
}

func TestAChangeOfAGroupReachesItsMembers(t *testing.T) {
	o := newOffice(t)
	expect := func(when, want, why string) {
		t.Helper()
		if got := check.Value(o.Why("1", "front", when)); got.Reason != want || !strings.Contains(got.Why, why) {
			t.Errorf("at %s: got %+v", when, got)
		}
	}
	o.expect("id,name,photo,groups\n1,Ann,a.jpg,staff\n", ImportOptions{}, "1 added, groups: staff, photo: a.jpg")
	expect("2027-03-01 09:00", event.ReasonWrongDoor, `there is no group "staff"`)
	hours := []access.Window{{Doors: []string{"front"}, Hours: []string{"mon-fri 08:00-18:00"}}}
	group := check.Value(o.ChangeGroup(t.Context(), "Staff", GroupChange{Access: &hours, ClosedOnHolidays: new(true)}))
	expect("2027-03-01 09:00", "", "the group Staff")
	check.Value(o.ChangeHolidays(t.Context(), []string{"2027-03-01"}, nil))
	expect("2027-03-01 09:00", event.ReasonOutOfHours, "holiday")
	if _, err := o.ChangeGroup(t.Context(), "staff", GroupChange{Revision: "old"}); err == nil || group.Members != 1 {
		t.Errorf("a stale save gave %v; the group is %+v", err, group)
	}

	check.OK(t, os.WriteFile(o.config.DataDir+"/gallery/holidays.yaml", []byte("holidays:"), 0o600))
	check.OK(t, o.config.Store.Reload(t.Context()))
	expect("2027-03-02 09:00", event.ReasonWrongDoor, "value is missing")
	if o.config.Store.Health().Warning == nil {
		t.Error("the damage is not reported")
	}
	check.OK(t, o.RemoveGroup(t.Context(), "staff"))
	expect("2027-03-02 09:00", event.ReasonWrongDoor, "there is no group")
}

func TestASpanCutInTwoDoesNotWidenHours(t *testing.T) {
	o := newOffice(t)
	o.expect("id,name,hours\n1,Ann,mon-fri; 08:00-18:00\n2,Bo,\"Mon\n08:00-18:00\"\n", ImportOptions{},
		"error in 2", "error in 3")
}

func TestSomebodyInNoGroupIsWarnedOfAtASiteWithGroups(t *testing.T) {
	o := newOffice(t)
	check.Value(o.ChangeGroup(t.Context(), "Staff", GroupChange{}))
	report := o.expect("id,name,photo,groups\n1,Ann,a.jpg,\n", ImportOptions{DryRun: true}, "1 added, photo: a.jpg")
	if len(report.Warnings) != 1 || !strings.Contains(report.Warnings[0].Text, "every door") {
		t.Errorf("got %+v", report.Warnings)
	}
}
