package people

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"

	"facegate/daemon/web"
	"facegate/internal/people"
	"facegate/internal/people/access"
)

// A socketClient calls the service of a running daemon, through its HTTP API.
type socketClient struct{ transport http.RoundTripper }

func (c socketClient) List(ctx context.Context) ([]people.Person, error) {
	var answer struct{ People []people.Person }
	err := c.call(ctx, http.MethodGet, "people", "", nil, &answer)
	return answer.People, err
}

func (c socketClient) Add(
	ctx context.Context, name string, rules access.Rules, upload people.Upload,
) (people.Enrolment, error) {
	return c.upload(ctx, "people", map[string]string{"name": name, "rules": string(toJSON(rules))}, upload)
}

func (c socketClient) AddPhotos(ctx context.Context, id string, upload people.Upload) (people.Enrolment, error) {
	return c.upload(ctx, personPath(id)+"/photos", map[string]string{}, upload)
}

func (c socketClient) Change(ctx context.Context, id string, change people.Change) (person people.Person, err error) {
	err = c.call(ctx, http.MethodPatch, personPath(id), "application/json", bytes.NewReader(toJSON(change)), &person)
	return person, err
}

func (c socketClient) ConfirmPhoto(ctx context.Context, id, file string) (person people.Person, err error) {
	err = c.call(ctx, http.MethodPost, personPath(id)+"/photos/"+url.PathEscape(file)+"/confirm", "", nil, &person)
	return person, err
}

func (c socketClient) Erase(ctx context.Context, id string, eraseName bool) (erasure people.Erasure, err error) {
	query := fmt.Sprint("?report=true&erase_name=", eraseName)
	err = c.call(ctx, http.MethodDelete, personPath(id)+query, "", nil, &erasure)
	return erasure, err
}

// capture takes pictures of the person at a camera.
func (c socketClient) capture(ctx context.Context, camera string) ([][]byte, error) {
	var answer struct{ Photos [][]byte }
	err := c.call(ctx, http.MethodPost, "cameras/"+url.PathEscape(camera)+"/capture", "", nil, &answer)
	return answer.Photos, err
}

func personPath(id string) string { return "people/" + url.PathEscape(id) }

func toJSON(value any) []byte {
	data, _ := json.Marshal(value) // strings and booleans cannot fail
	return data
}

func (c socketClient) upload(
	ctx context.Context, path string, fields map[string]string, upload people.Upload,
) (answer people.Enrolment, err error) {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	if upload.ID != "" {
		fields["id"] = upload.ID
	}
	if upload.Ask {
		fields["ask"] = "true"
	}
	if upload.Confirm {
		fields["confirm"] = "true"
	}
	for name, value := range fields {
		_ = form.WriteField(name, value) // a buffer takes every write
	}
	for _, photo := range upload.Pictures {
		part, _ := form.CreateFormFile("photo", photo.Name)
		_, _ = part.Write(photo.Data)
	}
	_ = form.Close()
	err = c.call(ctx, http.MethodPost, path, form.FormDataContentType(), &body, &answer)
	return answer, err
}

func (c socketClient) call(ctx context.Context, method, path, contentType string, body io.Reader, answer any) error {
	request, err := http.NewRequestWithContext(ctx, method, "http://localhost/api/"+path, body)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", contentType)
	request.Header.Set(web.OperatorHeader, web.LocalOperator())
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return fmt.Errorf("the daemon did not answer: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return refusalOf(response)
	}
	if response.StatusCode == http.StatusNoContent {
		return nil
	}
	return json.NewDecoder(response.Body).Decode(answer)
}

// refusalOf returns the error that the service would have.
func refusalOf(response *http.Response) error {
	var refusal struct {
		Error     string
		Skipped   []people.Skipped
		Questions []string
	}
	switch err := json.NewDecoder(response.Body).Decode(&refusal); {
	case err != nil:
		return errors.New("the daemon answered " + response.Status)
	case len(refusal.Questions) > 0:
		return people.UnconfirmedError{Questions: refusal.Questions}
	case len(refusal.Skipped) > 0:
		return people.UnusableError{Skipped: refusal.Skipped}
	}
	return errors.New(refusal.Error)
}
