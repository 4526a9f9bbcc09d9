package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"facegate/daemon/config"
	"facegate/daemon/visit"
	"facegate/internal/secret"
	"facegate/models"
	"facegate/models/pinned"
)

const withoutVerifier = "strangers stay out, but so do most people enrolled from one photo, " +
	"and nearly everybody in a mask"

func checkNetworks(settings config.Config) []Finding {
	fetch := "facegate models fetch (with sudo for the service)"
	if settings.Models != "" {
		fetch = "facegate models fetch --models " + quoted(settings.Models)
	}
	var detector, liveness Finding
	switch path, err := pinned.Locate(settings.Models, pinned.YuNet); {
	case err == nil:
		detector = ok("detector", path)
	case errors.Is(err, fs.ErrNotExist):
		detector = warning("detector",
			"YuNet is not installed, and the cascade in its place is slower and misses more faces", fetch)
	default:
		detector = failure("detector", err.Error(), fetch)
	}

	_, first := pinned.Locate(settings.Models, pinned.MiniFASNetV2)
	_, second := pinned.Locate(settings.Models, pinned.MiniFASNetV1SE)
	switch {
	case settings.Visits.Liveness == visit.LivenessOff:
		liveness = warning("liveness", "off, so a photo of an enrolled person opens the door",
			"set liveness to required")
	case first != nil || second != nil:
		liveness = failure("liveness", fmt.Sprintf("nobody can be granted: %v", cmp.Or(first, second)), fetch)
	default:
		liveness = ok("liveness", "both networks are installed")
	}

	var verifier Finding
	switch path, err := pinned.Locate(settings.Models, pinned.MBF); {
	case err == nil:
		verifier = ok("verifier", path)
	case errors.Is(err, fs.ErrNotExist):
		verifier = warning("verifier", "not installed, so only the small built-in network decides: "+withoutVerifier,
			fetch)
	default:
		verifier = failure("verifier", err.Error(), fetch)
	}
	if settings.Fleet.Publisher { // it only enrols
		return []Finding{detector, verifier}
	}
	return []Finding{detector, liveness, verifier}
}

const enrolSomebody = "enrol somebody on the web page, or with: facegate people add"

func checkPeople(settings config.Config) []Finding {
	const subject = "people"
	if settings.Fleet.Enabled() {
		if _, err := os.Stat(secret.Path(settings.Fleet.KeyFile)); err != nil {
			return []Finding{failure(subject, "fleet.key_file: "+err.Error(),
				"install the fleet's door key (see docs/fleet.md)")}
		}
		return []Finding{ok(subject,
			"they come from the fleet; the publisher's facegate fleet status shows whether this door has them")}
	}
	model, err := models.Load(settings.Model)
	if err == nil && model.Method != models.LSGM {
		return []Finding{failure(subject, model.Check().Error(), "train it again without --method")}
	}
	if err == nil {
		err = model.Check()
	}
	entries, _ := os.ReadDir(settings.Gallery)
	switch {
	case denied(err):
		return []Finding{failure(subject, err.Error(), "run doctor with sudo")}
	case err != nil && len(entries) > 0:
		return []Finding{warning(subject, err.Error(), "start facegate, which builds the model from "+settings.Gallery)}
	case errors.Is(err, fs.ErrNotExist) && settings.Gallery != "":
		return []Finding{warning(subject, "nobody is enrolled", enrolSomebody)}
	case err != nil:
		return []Finding{failure(subject, err.Error(), "facegate train --gallery DIR --out "+quoted(settings.Model))}
	case len(model.People) == 0:
		return []Finding{warning(subject, "nobody is enrolled", enrolSomebody)}
	}
	findings := []Finding{ok(subject,
		fmt.Sprintf("%d enrolled from %d photos in %s", len(model.People), model.PhotoCount(), settings.Model))}
	if _, err := pinned.Locate(settings.Models, pinned.MBF); err == nil && !model.Verified() {
		findings = append(findings,
			warning(subject, "the model was made without the verifier, which is therefore not used: "+withoutVerifier,
				"start facegate, which adds it from the gallery; with no gallery, train the model again"))
	}
	const listed = 10
	first := len(findings)
	for _, person := range model.People {
		if person.Problem != "" {
			findings = append(findings,
				warning(subject, fmt.Sprintf("%q is disabled: %s", person.Name, person.Problem),
					fmt.Sprintf("correct the folder %q in the gallery", person.Folder)))
		} else if len(person.Photos) == 0 {
			findings = append(findings,
				warning(subject, fmt.Sprintf("%q has no usable photo", person.Name),
					"add a sharp one that shows their face alone"))
		}
	}
	if more := len(findings) - first - listed; more > 0 {
		findings = append(findings[:first+listed], warning(subject,
			fmt.Sprintf("%d more are disabled by a fault or have no usable photo", more), "see facegate people list"))
	}
	return findings
}
