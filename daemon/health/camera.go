package health

import (
	"cmp"
	"fmt"
)

func ofCamera(camera, code, what, remedy string) Problem {
	return Problem{Code: code, Camera: camera, Message: fmt.Sprintf("The camera %q %s.", camera, what), Remedy: remedy}
}

func notice(problem Problem) Problem {
	problem.Notice = true
	return problem
}

// CameraOffline is a camera that sends no frames. The cause and remedy may be empty.
func CameraOffline(camera, cause, remedy string) Problem {
	what := "sends no pictures"
	if cause != "" {
		what += ": " + cause
	}
	remedy = cmp.Or(remedy, "check its power, and its cable or network")
	return ofCamera(camera, "camera_offline", what, sentence(remedy))
}

// CameraStuck is a pipeline that makes no progress.
func CameraStuck(camera string) Problem {
	return ofCamera(camera, "stuck", "is no longer being examined",
		"The service restarts by itself. If this goes on, restart the device.")
}

// CameraTurned is a camera whose faces would be upright with rotate set to the given degrees.
func CameraTurned(camera string, rotate int) Problem {
	return ofCamera(camera, "camera_turned", "is sideways or upside down, so it recognises nobody",
		fmt.Sprintf("Turn its picture on the page, or set its rotate to %d in the config.", rotate))
}

// NoColour is a camera whose recent faces could not be checked for liveness.
func NoColour(camera string) Problem {
	return ofCamera(camera, "no_colour", "shows too little colour to tell a live face from a photo",
		"Light the doorway, and keep the camera out of its night mode.")
}

// FacesTooSmall is a camera whose recent faces were all too small. They may be passers-by.
func FacesTooSmall(camera string) Problem {
	return notice(ofCamera(camera, "faces_too_small", "has lately seen only faces that are too small to recognise",
		"Move it closer, or use a stream with more pixels. If they are passers-by, set its zone."))
}

// CameraDelayed is a camera whose pictures arrive too late to open the door.
func CameraDelayed(camera string) Problem {
	return ofCamera(camera, "camera_delayed", "sends pictures that are over a second old, which let nobody in",
		"Lower its resolution or frame rate, or give it a better connection.")
}

// CameraFrozen is a camera that repeats one picture of a face.
func CameraFrozen(camera string) Problem {
	return ofCamera(camera, "camera_frozen", "keeps sending the same picture, which lets nobody in",
		"Restart the camera.")
}
