package web

import (
	"embed"
	"io/fs"
	"net/http"
	"sync"
	"time"

	"facegate/daemon/web/login"
	"facegate/internal/enrol"
	"facegate/internal/people"
)

//go:embed page
var embedded embed.FS

// The page needs no inline script or style, and never turns a string into markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; " +
	"connect-src 'self'; form-action 'none'; base-uri 'none'; frame-ancestors 'none'; " +
	"require-trusted-types-for 'script'; trusted-types 'none'"

type server struct {
	Deps
	people        *people.Service
	gate          *login.Gate
	uploads       slots
	pictureChecks pictureChecks
	cameraSetup   sync.Mutex // held from the check of a revision to the save
}

func newServer(deps Deps) *server {
	return &server{
		Deps: deps,
		people: people.New(people.Config{
			Store: deps.Store, Door: deps.Door, EraseRecent: deps.EraseRecent,
			DataDir: deps.StateDir, AuditDir: deps.AuditDir, ModelsDir: deps.ModelsDir,
			Publisher: deps.Fleet != nil, Audit: deps.Audit,
		}),
		gate:    login.NewGate(privateDir(deps.StateDir), deps.Sessions, time.Now),
		uploads: make(slots, 2),
	}
}

func (s *server) routes() map[string]endpoint {
	return map[string]endpoint{
		"GET /api/session":                            s.session,
		"DELETE /api/session":                         s.logOut,
		"GET /api/health":                             s.health,
		"GET /api/people":                             s.listPeople,
		"POST /api/people":                            s.editing(s.addPerson),
		"GET /api/people/{id}":                        s.getPerson,
		"PATCH /api/people/{id}":                      s.editing(s.changePerson),
		"DELETE /api/people/{id}":                     s.editing(s.removePerson),
		"POST /api/people/{id}/photos":                s.editing(s.addPhotos),
		"GET /api/people/{id}/photos/{file}":          s.getPhoto,
		"DELETE /api/people/{id}/photos/{file}":       s.editing(s.removePhoto),
		"POST /api/people/{id}/photos/{file}/confirm": s.editing(s.confirmPhoto),
		"GET /api/cameras/{camera}/view":              s.view,
		"POST /api/cameras/{camera}/capture":          s.capture,
		"GET /api/cameras/{camera}/setup":             s.getSetup,
		"PUT /api/cameras/{camera}/setup":             s.putSetup,
		"POST /api/lock/open":                         s.openLock,
		"GET /api/visits":                             s.listVisits,
		"GET /api/visits.csv":                         s.exportVisits,
		"GET /api/visits/{visit}/picture":             s.getVisitPicture,
		"POST /api/visits/{visit}/not-me":             s.report,
		"DELETE /api/visits/{visit}/not-me":           s.undoReport,
		"GET /api/people/{id}/why":                    s.why,
		"GET /api/groups":                             s.listGroups,
		"PATCH /api/groups/{name}":                    s.editing(s.changeGroup),
		"DELETE /api/groups/{name}":                   s.editing(s.removeGroup),
		"PATCH /api/holidays":                         s.editing(s.changeHolidays),
		"POST /api/import":                            s.editing(s.importList),
		"GET /api/export":                             s.exportList,
		"GET /api/attendance.csv":                     s.exportAttendance,
		"GET /api/changes":                            s.listChanges,
		"GET /api/doors":                              s.listDoors,
		"DELETE /api/doors/{door}":                    s.forgetDoor,
		"GET /api/operators":                          s.listOperators,
		"POST /api/operators":                         s.addOperator,
		"PATCH /api/operators/{name}":                 s.changeOperator,
		"DELETE /api/operators/{name}":                s.removeOperator,
	}
}

// api asks for no login: it is for socket and site to wrap.
func (s *server) api() http.Handler {
	mux := http.NewServeMux()
	for pattern, handler := range s.routes() {
		mux.Handle(pattern, handler)
	}
	mux.Handle("/", endpoint(func(_ http.ResponseWriter, r *http.Request) (any, error) {
		return nil, enrol.Refuse(enrol.ErrNotFound, "there is no route %s %q", r.Method, r.URL.Path)
	}))
	return mux
}

// site is all that the network can reach.
func (s *server) site() http.Handler {
	page, _ := fs.Sub(embedded, "page") // fails only for a malformed name
	mux := http.NewServeMux()
	mux.Handle("/api/", s.requireLogin(s.api()))
	mux.Handle("POST /login", endpoint(s.logIn))
	mux.Handle("GET /{$}", http.FileServerFS(page))
	mux.Handle("GET /{file}", http.FileServerFS(page))

	sameOrigin := http.NewCrossOriginProtection()
	sameOrigin.SetDenyHandler(endpoint(func(http.ResponseWriter, *http.Request) (any, error) {
		return nil, errCrossOrigin
	}))
	guarded := sameOrigin.Handler(mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store") // keeps faces out of the browser's cache
		guarded.ServeHTTP(w, r)
	})
}
