package pipeline

import (
	"facegate/internal/face"
	"facegate/models"
	"facegate/recognize"
)

// A matcher compares faces with the enrolled people, as recognize.Gallery does.
type matcher interface {
	Embed(crop face.Crop) (embedding recognize.Embedding, norm float32)
	Verified() bool
	Match(crop face.Crop) recognize.Match
	Threshold(falseAccept float64) float64
}

// A Gallery is the people who are enrolled at one moment. A change makes a new one, so no frame sees half of it.
type Gallery struct {
	// Model is what the gallery was made from.
	Model   *models.Model
	matcher matcher
	refusal func(*models.Person) string
}

// PrepareGallery makes a model ready for matching.
// refusal says why a person may not enter now, and is empty if they may.
func PrepareGallery(model *models.Model, params *recognize.Params, refusal func(*models.Person) string) *Gallery {
	return &Gallery{Model: model, matcher: model.NewGallery(params), refusal: refusal}
}
