package kiosk

import (
	"context"
	"image"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"facegate/daemon/pipeline"
)

type fakeKeypad struct{ entered []string }

func (*fakeKeypad) Asks(visitID string) bool { return visitID == "asked" }

func (k *fakeKeypad) Enter(pin string) error {
	k.entered = append(k.entered, pin)
	return nil
}

func handler(keypad Keypad, inService bool, faces ...pipeline.ViewFace) http.Handler {
	return Handler(Deps{
		Keypad:    keypad,
		InService: func() bool { return inService },
		Views: func(context.Context) <-chan pipeline.View {
			views := make(chan pipeline.View, 1)
			views <- pipeline.View{Faces: faces}
			return views
		},
	})
}

func call(h http.Handler, request *http.Request) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	h.ServeHTTP(response, request)
	return response
}

func read(h http.Handler) string {
	request := httptest.NewRequest(http.MethodGet, "http://127.0.0.1/screen", nil)
	return strings.TrimSpace(call(h, request).Body.String())
}

func TestAScreenGivesNoReasonAndNoNameBeforeAGrant(t *testing.T) {
	const look, refused = `{"say":"look"}`, `{"say":"not_recognised"}`
	const welcome = `{"say":"welcome","name":"Zoë"}`
	behind := pipeline.ViewFace{Box: image.Rect(0, 0, 10, 10), Visit: "behind", Name: "Other", Granted: true}
	for _, c := range []struct {
		face           pipeline.ViewFace
		atFirst, later string
	}{
		{pipeline.ViewFace{Visit: "v"}, look, look},
		{pipeline.ViewFace{Visit: "v", Flaw: "too_small", Type: "unknown"}, `{"say":"closer"}`, `{"say":"closer"}`},
		{pipeline.ViewFace{Visit: "v", Flaw: "turned_away", Type: "unknown"}, look, look},
		{pipeline.ViewFace{Visit: "v", Type: "unknown", Reason: "no_match"}, look, refused},
		{pipeline.ViewFace{Visit: "v", Type: "spoof", Reason: "spoof"}, look, refused},
		{pipeline.ViewFace{Visit: "v", Type: "known", Name: "Zoë", Reason: "disabled"}, look, refused},
		{pipeline.ViewFace{Visit: "asked", Type: "known", Name: "Zoë"}, `{"say":"pin"}`, `{"say":"pin"}`},
		{pipeline.ViewFace{Visit: "v", Type: "known", Name: "Zoë", Granted: true}, welcome, welcome},
	} {
		synctest.Test(t, func(t *testing.T) {
			c.face.Box = image.Rect(0, 0, 100, 100)
			h := handler(&fakeKeypad{}, true, behind, c.face)
			atFirst := read(h)
			time.Sleep(refusalDelay)
			if later := read(h); atFirst != c.atFirst || later != c.later {
				t.Errorf("%+v: %s, and then %s", c.face, atFirst, later)
			}
		})
	}
	if got := read(handler(&fakeKeypad{}, false, behind)); got != `{"say":"out_of_service"}` {
		t.Errorf("a door that opens nothing says %s", got)
	}
}

func TestOnlyThisMachinesOwnPageIsServed(t *testing.T) {
	keypad := &fakeKeypad{}
	h := handler(keypad, true)
	fromAnotherSite := httptest.NewRequest(http.MethodPost, "http://localhost/pin", strings.NewReader("1234"))
	fromAnotherSite.Header.Set("Sec-Fetch-Site", "cross-site")
	for _, request := range []*http.Request{
		fromAnotherSite,
		httptest.NewRequest(http.MethodGet, "http://other.invalid/screen", nil),
		httptest.NewRequest(http.MethodGet, "http://localhost/api/people", nil),
		httptest.NewRequest(http.MethodPost, "http://localhost/pin", strings.NewReader(strings.Repeat("1", 13))),
	} {
		if code := call(h, request).Code; code < http.StatusBadRequest || keypad.entered != nil {
			t.Errorf("%s %s: %d", request.Method, request.URL, code)
		}
	}
	for listen, valid := range map[string]bool{"": true, "[::1]:8422": true, ":8422": false, "127.0.0.1": false} {
		if err := (Config{Listen: listen}).Validate(); (err == nil) != valid {
			t.Errorf("%q: %v", listen, err)
		}
	}
}
