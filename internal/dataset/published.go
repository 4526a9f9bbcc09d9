package dataset

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// The file names of the published sets.
var (
	yaleName    = regexp.MustCompile(`^yaleB\d\d_P\d\dA([+-]\d{3})E([+-]\d\d)\.`)
	yaleAmbient = regexp.MustCompile(`^yaleB\d\d_P\d\d_Ambient\.`) // taken with every flash off
	arName      = regexp.MustCompile(`(?i)^([mwf]-\d{2,3})-(\d\d?)\.(.+)$`)
	georgiaName = regexp.MustCompile(`^(s\d\d)_\d\d\.`) // the cropped edition, which has no folders
)

func isPublished(name string) bool { return yaleName.MatchString(name) || personInName(name) != "" }

// personInName is empty unless a file's name says whom it shows.
func personInName(name string) string {
	if parts := georgiaName.FindStringSubmatch(name); parts != nil {
		return parts[1]
	}
	person, _, _ := parseAR(name)
	return person
}

// yaleLight is the angle in degrees between the flash and the camera's axis.
func yaleLight(name string) (degrees float64, ok bool) {
	parts := yaleName.FindStringSubmatch(name)
	if parts == nil {
		return 0, false
	}
	cosine := 1.0
	for _, digits := range parts[1:] {
		angle, _ := strconv.ParseFloat(digits, 64)
		cosine *= math.Cos(angle * math.Pi / 180)
	}
	return math.Acos(cosine) * 180 / math.Pi, true
}

// Each of AR's two sittings has the same 13 shots. These are the first of each kind.
const (
	arShots      = 13
	arExpression = 1
	arLight      = 5
	arSunglasses = 8
	arScarf      = 11
)

// parseAR gives the person, and the shot's number within its sitting.
func parseAR(name string) (person string, shot int, ok bool) {
	parts := arName.FindStringSubmatch(name)
	if parts == nil {
		return "", 0, false
	}
	number, _ := strconv.Atoi(parts[2])
	return strings.ToLower(parts[1]), (number-1)%arShots + 1, true
}

func isRawAR(name string) bool {
	parts := arName.FindStringSubmatch(name)
	return parts != nil && (strings.EqualFold(parts[3], "raw") || strings.EqualFold(parts[3], "raw.Z"))
}

// rawToPPM converts one of AR's files, which hold a red, a green and a blue plane and no header.
func rawToPPM(raw []byte) ([]byte, error) {
	const width, height = 768, 576
	const plane = width * height
	if len(raw) != 3*plane {
		return nil, errors.New("not 768x576 raw pixels: unpack a .raw.Z file with gunzip first")
	}
	ppm := fmt.Appendf(make([]byte, 0, len(raw)+32), "P6\n%d %d\n255\n", width, height)
	for i := range plane {
		ppm = append(ppm, raw[i], raw[plane+i], raw[2*plane+i])
	}
	return ppm, nil
}
