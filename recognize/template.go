package recognize

import (
	"image"
	"math"
	"unsafe"

	"facegate/internal/face"
	"facegate/recognize/descriptor"
	"facegate/recognize/despeckle"
	"facegate/recognize/gradient"
	"facegate/recognize/region"
	"facegate/recognize/verifier"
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
const VerifierTemplateSize = region.Count * (verifier.Size + 1)

// A VerifierTemplate holds the direction of each region's embedding, less the background's mean, and then their norms.
type VerifierTemplate [VerifierTemplateSize]byte

const stepsPerNorm = 16

// NewVerifierTemplate centres and quantises the regions' embeddings.
func NewVerifierTemplate(v, mean *region.Vectors) (t VerifierTemplate) {
	for r, centred := range v {
		for i, m := range &mean[r] {
			centred[i] -= m
		}
		step := quantise(t.Region(r), centred[:])
		t[region.Count*verifier.Size+r] = uint8(min(stepsPerNorm*step/inverseLength(t.Region(r))+0.5, math.MaxUint8))
	}
	return t
}

// Region is one region's embedding. It shares the template's memory.
func (t *VerifierTemplate) Region(r int) []int8 {
	return (*[verifier.Size]int8)(unsafe.Pointer(&t[r*verifier.Size]))[:]
}

// norm falls when a region is covered, blurred or dark.
func (t *VerifierTemplate) norm(r int) float32 {
	return float32(t[region.Count*verifier.Size+r]) / stepsPerNorm
}

// A Photo is all that is kept of an enrolled photo.
type Photo struct {
	Template *Template
	Verifier *VerifierTemplate // nil if it was made without the verifier
}

// Enrol describes a photo for enrolment.
func (p *Params) Enrol(crop face.Crop) Photo {
	crop = despeckled(crop)
	pose := crop.Pose()
	t := new(Template)
	if crop.Assumed {
		*t.framing() = p.findFraming(crop.Image, pose)
		pose = t.framing().correct(pose)
	}
	t.Map().Extract(crop.Image, pose)
	*t.Embedding() = p.withMirror(NewEmbedding(new(p.Net.Describe(crop.Image, pose))), crop.Image, pose)
	photo := Photo{Template: t}
	if p.Verifier != nil {
		var in verifier.Input
		var v region.Vectors
		region.Align(&in, crop.Image, crop.Color, pose)
		v.Add(p.Verifier, &in, 0.5)
		region.Mirror(&in)
		v.Add(p.Verifier, &in, 0.5)
		photo.Verifier = new(NewVerifierTemplate(&v, &p.Background.RegionMeans))
	}
	return photo
}

// despeckled repairs a speckled crop, which then has no colour.
func despeckled(crop face.Crop) face.Crop {
	if clean := despeckle.Clean(crop); clean != crop.Image {
		crop.Image = clean
		crop.Color = nil
	}
	return crop
}

// Embed runs only the descriptor, which is enough to follow a face. The norm falls with the picture's quality.
func (p *Params) Embed(crop face.Crop) (e Embedding, norm float32) {
	vector := p.Net.Describe(despeckle.Clean(crop), crop.Pose())
	return NewEmbedding(&vector), vector.Length()
}

var mirror = face.About(face.Point{X: (descriptor.Side - 1) / 2.0}, -1, 1, 0)

// withMirror averages a face's embedding with that of its mirror image, which cancels some of the network's noise.
func (p *Params) withMirror(e Embedding, img *image.Gray, pose face.Affine) Embedding {
	return MeanEmbedding(e, NewEmbedding(new(p.Net.Describe(img, mirror.Then(pose)))))
}
