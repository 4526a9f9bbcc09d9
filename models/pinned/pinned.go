// Package pinned finds and downloads the third-party networks. Each is pinned by
// its hash, because OpenCV may crash on a damaged file.
package pinned

import (
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// File is one pinned network.
type File struct {
	Name string
	// Origin is the address of the folder that its makers publish it in.
	Origin string
	SHA256 string
	Size   int64
	// Notice is a licence notice that must go with every copy. Fetch writes it beside the file.
	Notice string
}

const (
	openCVZoo = "https://github.com/opencv/opencv_zoo/raw/966be4cb6eefc2a4f586ed0581bf4bbaa2533070" +
		"/models/face_detection_yunet"
	antiSpoofing = "https://github.com/yakhyo/face-anti-spoofing/raw/c175efef505bc275f7835cc9aa2aecab305ac184/weights"
	espDL        = "https://github.com/espressif/esp-dl/raw/12c0616de145b704e1149c474b9a1e852e631d67" +
		"/models/human_face_recognition/models/p4"
)

//go:embed human_face_feat_mbf_s8_v1.LICENSE
var mbfNotice string

// The face detector (MIT), the two liveness networks (Apache-2.0) and the verifier (MIT).
var (
	YuNet = File{
		Name: "face_detection_yunet_2023mar.onnx", Origin: openCVZoo, Size: 232589,
		SHA256: "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
	}
	MiniFASNetV2 = File{
		Name: "MiniFASNetV2.onnx", Origin: antiSpoofing, Size: 1743561,
		SHA256: "4eed38f0bde33c9b805942a5f25e42ce1161e2bda545254be622be957727794e",
	}
	MiniFASNetV1SE = File{
		Name: "MiniFASNetV1SE.onnx", Origin: antiSpoofing, Size: 1742315,
		SHA256: "d819a69bac6b9ade2a0f4d9b60b618e1260f7bf3ba1fddff6c5d82131cb1083f",
	}
	MBF = File{
		Name: "human_face_feat_mbf_s8_v1.espdl", Origin: espDL, Size: 3522832, Notice: mbfNotice,
		SHA256: "0cd2629f7111b821f419531d0d3ff33d81018391fa57039acd1022a4531cfd48",
	}
)

// All lists every pinned file.
var All = []File{YuNet, MiniFASNetV2, MiniFASNetV1SE, MBF}

const (
	localFolder   = "/usr/local/share/facegate/models"
	packageFolder = "/usr/share/facegate/models"
)

// DefaultFolders lists where Locate looks, in order: the user's data folder, then the machine's.
func DefaultFolders() []string {
	if own := userFolder(); own != "" {
		return []string{own, localFolder, packageFolder}
	}
	return []string{localFolder, packageFolder}
}

// downloadFolder is the default folder to download into. Root's serves the whole machine.
func downloadFolder() string {
	if os.Geteuid() == 0 {
		return localFolder
	}
	return DefaultFolders()[0]
}

func userFolder() string {
	if data := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(data) {
		return filepath.Join(data, "facegate", "models")
	}
	if home, err := os.UserHomeDir(); err == nil {
		return filepath.Join(home, ".local", "share", "facegate", "models")
	}
	return ""
}

// Locate returns the path of an intact copy of the file in dir, or in the
// default folders if dir is empty. The error is fs.ErrNotExist if there is no copy at all.
func Locate(dir string, file File) (string, error) {
	path, err := file.find(dir)
	if err != nil {
		return "", err
	}
	return path, nil
}

// Read returns the contents of the copy that Locate finds.
func Read(dir string, file File) ([]byte, error) {
	path, err := Locate(dir, file)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// find returns the first copy, intact or not.
func (f File) find(dir string) (string, error) {
	folders := []string{dir}
	if dir == "" {
		folders = DefaultFolders()
	}
	for _, folder := range folders {
		path := filepath.Join(folder, f.Name)
		err := f.check(path)
		// The service's sandbox closes home folders.
		if errors.Is(err, fs.ErrNotExist) || dir == "" && folder == userFolder() && errors.Is(err, fs.ErrPermission) {
			continue
		}
		return path, err
	}
	return "", absentError{name: f.Name, folders: folders}
}

type absentError struct {
	name    string
	folders []string
}

func (e absentError) Error() string {
	folders := strings.Join(e.folders, " or ")
	return fmt.Sprintf("%s is not in %s; `facegate models fetch` downloads it", e.name, folders)
}

func (absentError) Unwrap() error { return fs.ErrNotExist }

var errMismatch = errors.New("its SHA-256 is not the pinned one")

func (f File) check(path string) error {
	content, err := os.Open(path)
	if err != nil {
		return err
	}
	defer content.Close()
	err = f.verify(content)
	if errors.Is(err, errMismatch) {
		return fmt.Errorf("%s is damaged or another version: %w; `facegate models fetch --models %s` replaces it",
			path, err, filepath.Dir(path))
	}
	return err
}

// verify reads at most one byte more than the file should have.
func (f File) verify(content io.Reader) error {
	hash := sha256.New()
	if _, err := io.Copy(hash, io.LimitReader(content, f.Size+1)); err != nil {
		return err
	}
	if hex.EncodeToString(hash.Sum(nil)) != f.SHA256 {
		return errMismatch
	}
	return nil
}
