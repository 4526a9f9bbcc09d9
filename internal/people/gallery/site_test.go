package gallery

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"facegate/internal/people/access"
	"facegate/internal/testkit/check"
)

const typedGroup = "closed_on_holidays: yes\naccess:\n  - doors: [front]\n    hours:\n      - mon 08:00-18:00\n"

func TestGroupsAreReadAsTypedAndAsWritten(t *testing.T) {
	typed := writeFiles(t, map[string]string{"Staff" + groupSuffix: typedGroup, holidaysFile: "holidays: [2027-12-25]"})
	want := access.Site{Holidays: access.Holidays{"2027-12-25"}, Groups: []access.Group{{
		Name: "Staff", ClosedOnHolidays: true,
		Access: []access.Window{{Doors: []string{"front"}, Hours: []string{"mon 08:00-18:00"}}},
	}}}
	written := Editor{Dir: t.TempDir()}
	check.OK(t, written.SetGroup(Listing{}, want.Groups[0]))
	if group := check.Value(Scan(written.Dir)).Site.Groups[0]; group.Problem != "" {
		t.Errorf("before there are holidays: %s", group.Problem)
	}
	check.OK(t, written.SetHolidays(want.Holidays))
	for _, dir := range []string{typed, written.Dir} {
		if diff := cmp.Diff(want, check.Value(Scan(dir)).Site); diff != "" {
			t.Error(diff)
		}
	}
}

func TestAGroupThatIsCutOrLacksItsHolidaysGrantsNothing(t *testing.T) {
	dir := writeFiles(t, map[string]string{"Staff" + groupSuffix: typedGroup})
	if problem := check.Value(Scan(dir)).Site.Groups[0].Problem; !strings.Contains(problem, holidaysFile) {
		t.Errorf("without holidays: %q", problem)
	}
	check.OK(t, Editor{Dir: dir}.SetHolidays(nil))
	for length := range len(typedGroup) - 1 {
		check.OK(t, os.WriteFile(filepath.Join(dir, "Staff"+groupSuffix), []byte(typedGroup[:length]), 0o600))
		rules := check.Value(Scan(dir)).Site.Resolve(access.Rules{Groups: []string{"Staff"}})
		if len(rules.Grants) > 0 {
			t.Errorf("%q grants %+v", typedGroup[:length], rules.Grants)
		}
	}
}

func TestACutNameInAGroupOpensNoOtherDoor(t *testing.T) {
	const start = "closed_on_holidays: no\naccess:\n  - hours: [daily]\n    doors:\n      - "
	for last, damaged := range map[string]bool{"door1": true, "1": true, "tür": true, "door1\n": false, "'a1'": false} {
		group := check.Value(Scan(writeFiles(t, map[string]string{"Staff" + groupSuffix: start + last}))).Site.Groups[0]
		if (group.Problem != "") != damaged {
			t.Errorf("%q: the problem is %q", last, group.Problem)
		}
	}
}

func TestAGroupWithDecomposedAccentsKeepsItsFile(t *testing.T) {
	editor := Editor{Dir: writeFiles(t, map[string]string{"Bu\u0308ro" + groupSuffix: typedGroup})}
	found := check.Value(Scan(editor.Dir))
	group, exists := found.Site.Group("bu\u0308ro")
	check.OK(t, editor.SetGroup(found, group))
	check.OK(t, editor.RemoveGroup(found, group.Name))
	if left := check.Value(Scan(editor.Dir)).Site.Groups; !exists || len(left) > 0 {
		t.Errorf("found: %v; left: %+v", exists, left)
	}
}
