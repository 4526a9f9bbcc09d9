package web

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"facegate/daemon/audit"
	"facegate/daemon/web/api"
	"facegate/internal/event"
	"facegate/internal/people"
	"facegate/internal/testkit/check"
)

// addOperator returns a client that is logged in as them.
func (v client) addOperator(name, role string) client {
	v.t.Helper()
	login := `{"name":"` + name + `","password":"` + testPassword + `"`
	v.send("POST", "/api/operators", login+`,"role":"`+role+`"}`)
	other := newClient(v.t, v.url)
	if got := other.send("POST", "/login", login+"}"); got.status != http.StatusNoContent {
		v.t.Fatalf("got %d %s", got.status, got.body)
	}
	return other
}

func TestAViewerCanOnlyLook(t *testing.T) {
	owner := emptySite(t)
	owner.logIn(testPassword)
	v := owner.addOperator("Zoë", "administrator")
	owner.send("PATCH", "/api/operators/zoë", `{"role":"viewer"}`)
	eachRoute(func(method, path string) {
		if method != http.MethodGet && path != "/api/session" {
			v.send(method, path, "{}", OperatorHeader, "owner").wantRefusal(t, http.StatusForbidden, "forbidden")
		}
	})
	decoded[api.People](t, v.send("GET", "/api/people", ""))
	v.send("DELETE", "/api/session", "")
	v.send("GET", "/api/people", "").wantRefusal(t, http.StatusUnauthorized, "login_required")
}

func TestOperatorsAreSeparate(t *testing.T) {
	owner := emptySite(t)
	owner.logIn(testPassword)
	for body, code := range map[string]string{
		`"name":"OWNER","role":"viewer"`: "invalid", `"name":"a (command)","role":"viewer"`: "invalid",
		`"name":"","role":"viewer"`: "invalid", `"name":"a"`: "invalid",
	} {
		owner.send("POST", "/api/operators", `{"password":"long enough, this",`+body+"}").wantRefusal(t, 400, code)
	}
	a, b := owner.addOperator("a", "administrator"), owner.addOperator("b", "viewer")
	a.send("POST", "/api/operators", `{"name":"B","role":"viewer","password":"long enough, this"}`).
		wantRefusal(t, 409, "name_taken")
	a.send("DELETE", "/api/operators/A", "").wantRefusal(t, 400, "invalid")
	a.send("PATCH", "/api/operators/a", `{"role":"viewer"}`).wantRefusal(t, 400, "invalid")
	a.send("POST", "/api/changes", "[]").wantRefusal(t, 404, "not_found")
	a.send("POST", "/login", `{"name":"c","password":"`+testPassword+`"}`).wantRefusal(t, 401, "wrong_password")

	a.send("DELETE", "/api/operators/b", "")
	owner.addOperator("b", "administrator") // the old session must not come back
	b.send("GET", "/api/session", "").wantRefusal(t, 401, "login_required")
	owner.send("PATCH", "/api/operators/a", `{"password":"another password"}`)
	a.send("GET", "/api/session", "").wantRefusal(t, 401, "login_required")

	check.OK(t, os.WriteFile(filepath.Join(privateDir(owner.server.StateDir), "operators.json"), nil, 0o600))
	decoded[api.Session](t, owner.send("GET", "/api/session", ""))
}

func TestChangesNameTheirOperatorAndNoSecret(t *testing.T) {
	d := newTestDoor(t)
	v := d.addOperator("ann", "administrator")
	zoe := decoded[people.Enrolment](t, v.upload("/api/people", "name", "Zoë", "photo", resident(t, 0))).Person
	person := "/api/people/" + zoe.ID
	v.send("PATCH", person, `{"name":"Zoë Doe","pin":"20481024","rules":{"disabled":true}}`)
	v.send("PATCH", person, `{"rules":{"disabled":true}}`)     // no change
	v.send("PATCH", person, `{"rules":{"hours":["someday"]}}`) // refused
	d.setGroup("Staff", staffGroup)
	request := httptest.NewRequest(http.MethodDelete, person+"?erase_name=true", nil)
	d.server.socket().ServeHTTP(httptest.NewRecorder(), request)

	var lines []string
	for _, record := range check.Value(audit.Read(d.AuditDir, audit.Filter{Type: event.TypeChange})) {
		lines = append(lines, record.Change.Operator+": "+record.Change.Action+": "+record.Change.Details)
	}
	d.want(strings.Join(lines, "\n"), `owner: operator: the operator ann added, as administrator
ann: add: added; 1 photo added
ann: disable: renamed; access switched off
ann: pin: PIN set
owner: group: the group Staff: none → front: mon-fri 08:00-18:00; closed on holidays
(socket): remove: somebody removed, and their name erased`)
	if all := string(d.send("GET", "/api/changes", "").body); strings.Contains(all, "Zoë") {
		t.Errorf("an erased name stays: %s", all)
	}
}
