package recognize

import (
	"image"
	"unsafe"

	"facegate/internal/face"
	"facegate/recognize/descriptor"
	"facegate/recognize/despeckle"
	"facegate/recognize/gradient"
)

// TemplateSize is the length of a Template.
const TemplateSize = len(gradient.Map{}) + descriptor.Size + len(framing{})

// A Template holds an enrolled photo's gradient map, embedding and framing.
type Template [TemplateSize]byte

// Map is the template's gradient map. It shares the template's memory, which keeps large galleries small.
func (t *Template) Map() *gradient.Map { return (*gradient.Map)(unsafe.Pointer(t)) }

// Embedding is the template's embedding. It shares the template's memory.
func (t *Template) Embedding() *Embedding {
	return (*Embedding)(unsafe.Pointer(&t[len(gradient.Map{})]))
}

func (t *Template) framing() *framing { return (*framing)(unsafe.Pointer(&t[len(t)-len(framing{})])) }

// VerifierTemplateSize is the length of a VerifierTemplate.
const VerifierTemplateSize = 2048

// A VerifierTemplate holds the verifier's embeddings of an enrolled photo.
type VerifierTemplate [VerifierTemplateSize]byte

// A Photo is all that is kept of an enrolled photo.
type Photo struct {
	Template *Template
	Verifier *VerifierTemplate // nil if it was made without the verifier
}

// Enrol describes a photo for enrolment.
func (p *Params) Enrol(crop face.Crop) Photo { return Photo{Template: new(p.Template(crop))} }

// Embed runs only the descriptor, which is enough to follow a face. The norm falls with the picture's quality.
func (p *Params) Embed(crop face.Crop) (e Embedding, norm float32) {
	vector := p.Net.Describe(despeckle.Clean(crop), crop.Pose())
	return NewEmbedding(&vector), vector.Length()
}

// Template is the part of Enrol that needs no verifier.
func (p *Params) Template(crop face.Crop) (t Template) {
	img := despeckle.Clean(crop)
	pose := crop.Pose()
	if crop.Assumed {
		*t.framing() = p.findFraming(img, pose)
		pose = t.framing().correct(pose)
	}
	t.Map().Extract(img, pose)
	*t.Embedding() = p.withMirror(NewEmbedding(new(p.Net.Describe(img, pose))), img, pose)
	return t
}

var mirror = face.About(face.Point{X: (descriptor.Side - 1) / 2.0}, -1, 1, 0)

// withMirror averages a face's embedding with that of its mirror image, which cancels some of the network's noise.
func (p *Params) withMirror(e Embedding, img *image.Gray, pose face.Affine) Embedding {
	return MeanEmbedding(e, NewEmbedding(new(p.Net.Describe(img, mirror.Then(pose)))))
}
