package health

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	fetchModels = "Run `sudo facegate models fetch`, then `sudo systemctl reload facegate`."
	askDoctor   = "Run `sudo facegate doctor` on the door for the details."
	checkRelay  = "Check its power and its address, or its line and that the service's gpio.conf is installed."
)

// PeopleDisabled counts the people whose folders are in doubt.
func PeopleDisabled(count int) Problem {
	return Problem{
		Code:    "folder_problems",
		Message: fmt.Sprintf("People who are refused until their folder is corrected: %d.", count),
		Remedy:  "The list of people says who, and why.",
		Notice:  true,
	}
}

// PhotosHeld counts the photos that may show somebody else.
func PhotosHeld(count int) Problem {
	return Problem{
		Code:    "photos_held",
		Message: fmt.Sprintf("Photos that may show somebody else, and are not in use: %d.", count),
		Remedy:  "Confirm or remove each, under its person.",
		Notice:  true,
	}
}

// Fleet is what keeps a door from following its fleet. The error's text is "cause: remedy".
func Fleet(fault error) Problem {
	cause, remedy, _ := strings.Cut(fault.Error(), ": ")
	return Problem{Code: "fleet", Message: sentence(cause), Remedy: sentence(remedy)}
}

func sentence(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:] + "."
}

// The problems that need no detail.
var (
	Starting = Problem{
		Code:    "starting",
		Message: "The door is starting.",
		Remedy:  "Wait a moment.",
	}
	BrokerDown = Problem{
		Code:    "broker_down",
		Message: "The MQTT broker cannot be reached, so no visit reaches Home Assistant or anything else behind it.",
		Remedy:  "Check that the broker runs. The door reconnects by itself. " + askDoctor,
	}
	BrokerDrops = Problem{
		Code:    "broker_drops",
		Message: "The MQTT broker drops this door's messages, so no visit reaches Home Assistant or anything else.",
		Remedy:  "Let the door's user read and write its topics in the broker's ACL. " + askDoctor,
	}
	LockFailing = Problem{
		Code:    "lock_failing",
		Message: "The lock's relay does not switch.",
		Remedy:  checkRelay + " Then try the Open button.",
	}
	LightFailing = Problem{
		Code:    "light_failing",
		Message: "The light's relay does not switch.",
		Remedy:  checkRelay,
	}
	SwitchFailing = Problem{
		Code:    "switch_failing",
		Message: "A switch at the door does not work.",
		Remedy:  "Check its line in the config, and that the service's gpio.conf is installed.",
	}
	PINFailing = Problem{
		Code:    "pin_failing",
		Message: "Tries at a PIN cannot be counted, so none is accepted.",
		Remedy:  "Free some disk space, or replace the SD card.",
	}
	HeldOpen = Problem{
		Code:    "held_open",
		Message: "The door is standing open.",
		Remedy:  "Shut it. If it is shut, check the wire of its contact.",
		Notice:  true,
	}
	NoOutput = Problem{
		Code:    "no_output",
		Message: "No broker and no lock is set, so visits are recorded but open nothing.",
		Remedy:  "Set broker.url or a lock in the config.",
		Notice:  true,
	}
	AuditFailing = Problem{
		Code:    "audit_failing",
		Message: "The audit log cannot be written, so visits may be missing from the history.",
		Remedy:  "Free some disk space, or replace the SD card. " + askDoctor,
	}
	LivenessMissing = Problem{
		Code:    "liveness_models_missing",
		Message: "The models that tell a live face from a photo are missing, so nobody is let in.",
		Remedy:  fetchModels,
	}
	VerifierMissing = Problem{
		Code:    "verifier_missing",
		Message: "The verifier's model is missing, so enrolled people are turned away more often, above all in a mask.",
		Remedy:  fetchModels,
		Notice:  true,
	}
	LivenessOff = Problem{
		Code:    "liveness_off",
		Message: "The liveness check is off, so a photo of an enrolled person opens the door.",
		Remedy:  "Set liveness to required in the config.",
		Notice:  true,
	}
	GalleryFailing = Problem{
		Code:    "gallery_failing",
		Message: "The gallery of people is not available.",
		Remedy:  "Check its folder, and the disk or share that it is on. " + askDoctor,
	}
	ModelFailing = Problem{
		Code:    "model_failing",
		Message: "New photos cannot be put to use, or the model cannot be saved.",
		Remedy:  "Free some disk space. " + askDoctor,
	}
	NobodyEnrolled = Problem{
		Code:    "nobody_enrolled",
		Message: "Nobody is enrolled with a usable photo, so nobody is let in.",
		Remedy:  "Add a person.",
	}
	NobodyAllowed = Problem{
		Code:    "nobody_allowed",
		Message: "Everybody's access is off, outside its dates or for other doors, so nobody is let in.",
		Remedy:  "Check each person's access, and this door's id.",
	}
	ClockUnset = Problem{
		Code:    "clock_unset",
		Message: "The door's clock is not set, so people with dates or hours are refused.",
		Remedy:  "Let the door reach a time server, or fit it with a battery-backed clock.",
	}
	OnAlert = Problem{
		Code:    "alert",
		Message: "Several visits were refused in a short time, so the door is stricter for a few minutes.",
		Remedy:  "Look at the recent visits. This ends by itself.",
		Notice:  true,
	}
	ReloadRefused = Problem{
		Code:    "reload_refused",
		Message: "The last change to the config was refused, so the door still uses the settings from before.",
		Remedy:  askDoctor,
		Notice:  true,
	}
)
