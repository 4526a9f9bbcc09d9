package api

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"

	"facegate/internal/people/access"
	"facegate/internal/people/gallery"
)

// A Client calls the API over a transport that needs no password.
type Client struct{ Transport http.RoundTripper }

// People lists everybody.
func (c Client) People(ctx context.Context) ([]Person, error) {
	var answer People
	err := c.call(ctx, http.MethodGet, "people", "", nil, &answer)
	return answer.People, err
}

// Add enrols a new person.
func (c Client) Add(ctx context.Context, name string, rules access.Rules, photos []gallery.Picture) (Enrolment, error) {
	encoded, err := json.Marshal(rules)
	if err != nil {
		return Enrolment{}, err
	}
	return c.upload(ctx, "people", map[string]string{"name": name, "rules": string(encoded)}, photos)
}

// AddPhotos gives a person more photos.
func (c Client) AddPhotos(ctx context.Context, id string, photos []gallery.Picture) (Enrolment, error) {
	return c.upload(ctx, personPath(id)+"/photos", nil, photos)
}

// Change renames a person or changes their rules.
func (c Client) Change(ctx context.Context, id string, change Change) (person Person, err error) {
	body, err := json.Marshal(change)
	if err == nil {
		err = c.call(ctx, http.MethodPatch, personPath(id), "application/json", bytes.NewReader(body), &person)
	}
	return person, err
}

// Remove erases a person.
func (c Client) Remove(ctx context.Context, id string) error {
	return c.call(ctx, http.MethodDelete, personPath(id), "", nil, nil)
}

// Capture takes pictures of the person at a camera.
func (c Client) Capture(ctx context.Context, camera string) ([][]byte, error) {
	var answer Capture
	err := c.call(ctx, http.MethodPost, "cameras/"+url.PathEscape(camera)+"/capture", "", nil, &answer)
	return answer.Photos, err
}

func personPath(id string) string { return "people/" + url.PathEscape(id) }

func (c Client) upload(
	ctx context.Context, path string, fields map[string]string, photos []gallery.Picture,
) (answer Enrolment, err error) {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for name, value := range fields {
		_ = form.WriteField(name, value) // a buffer takes every write
	}
	for _, photo := range photos {
		part, _ := form.CreateFormFile("photo", photo.Name)
		_, _ = part.Write(photo.Data)
	}
	_ = form.Close()
	err = c.call(ctx, http.MethodPost, path, form.FormDataContentType(), &body, &answer)
	return answer, err
}

func (c Client) call(ctx context.Context, method, path, contentType string, body io.Reader, answer any) error {
	request, err := http.NewRequestWithContext(ctx, method, "http://localhost/api/"+path, body)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", contentType)
	response, err := c.Transport.RoundTrip(request)
	if err != nil {
		return fmt.Errorf("the daemon did not answer: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		refusal := &Error{Message: "the daemon answered " + response.Status}
		_ = json.NewDecoder(response.Body).Decode(refusal) // the status says enough otherwise
		return refusal
	}
	if answer == nil {
		return nil
	}
	return json.NewDecoder(response.Body).Decode(answer)
}
