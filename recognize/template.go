package recognize

import (
	"image"
	"unsafe"

	"facegate/face"
	"facegate/recognize/descriptor"
	"facegate/recognize/despeckle"
	"facegate/recognize/gradient"
)

// TemplateSize is the length of a Template.
const TemplateSize = len(gradient.Map{}) + descriptor.Size + len(framing{})

// A Template is all that is kept of an enrolled photo: its gradient map, its look and its framing.
type Template [TemplateSize]byte

// Map is the template's gradient map. It shares the template's memory, which keeps large galleries small.
func (t *Template) Map() *gradient.Map { return (*gradient.Map)(unsafe.Pointer(t)) }

// Look is the template's look. It shares the template's memory.
func (t *Template) Look() *Look { return (*Look)(unsafe.Pointer(&t[len(gradient.Map{})])) }

func (t *Template) framing() *framing { return (*framing)(unsafe.Pointer(&t[len(t)-len(framing{})])) }

// Template describes a photo for enrolment.
func (p *Params) Template(crop face.Crop) (t Template) {
	img, pose := despeckle.Clean(crop), crop.Pose()
	if crop.Guessed {
		*t.framing() = p.frame(img, pose)
		pose = t.framing().correct(pose)
	}
	t.Map().Extract(img, pose)
	*t.Look() = p.withMirror(NewLook(new(p.Net.Describe(img, pose))), img, pose)
	return t
}

var mirror = face.About(face.Point{X: (descriptor.Side - 1) / 2.0}, -1, 1, 0)

// withMirror averages a face's look with that of its mirror image, which cancels some of the network's noise.
func (p *Params) withMirror(look Look, img *image.Gray, pose face.Affine) Look {
	return MeanLook(look, NewLook(new(p.Net.Describe(img, mirror.Then(pose)))))
}
