package doctor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"facegate/daemon/config"
	"facegate/daemon/fleet"
	"facegate/internal/secret"
)

const (
	permissions = "permissions"
	lowSpace    = 100 << 20
)

func checkPermissions(settings config.Config, user account) (findings []Finding) {
	folders := []string{settings.DataDir, settings.Audit.Dir}
	if settings.Gallery != "" {
		folders = append(folders, settings.Gallery, filepath.Dir(settings.Model))
	}
	slices.Sort(folders)
	folders = slices.Compact(folders)
	secrets := secretsOf(settings)
	inputs := []string{settings.File, settings.Model, settings.Models, settings.Broker.CAFile, settings.Broker.CertFile,
		settings.Web.CertFile}

	err := user.act(func() {
		for _, folder := range folders {
			findings = append(findings, user.checkFolder(folder)...)
		}
		for _, path := range slices.Concat(inputs, secrets) {
			findings = append(findings, user.checkInput(path)...)
		}
		for _, camera := range settings.Cameras {
			findings = append(findings, user.checkDevice(camera.Capture.Source)...)
		}
	})
	if err != nil {
		return []Finding{warning(permissions, "those of the user "+user.name+" were not checked",
			"run doctor with sudo")}
	}
	for _, path := range secrets {
		findings = append(findings, checkPrivate(secret.Path(path), "a secret")...)
		if _, err := os.Stat(secret.Path(path)); err != nil && user.service && !filepath.IsAbs(path) {
			findings = append(findings,
				warning(permissions,
					fmt.Sprintf("the systemd credential %q is not available, so the checks that need it fail", path),
					"give the unit a LoadCredential line for it (see docs/install.md), restart the service, and run "+
						"doctor while it runs"))
		}
	}
	findings = slices.Concat(findings, checkPrivate(settings.Model, "templates of faces"),
		checkPrivate(settings.Gallery, "photos of faces"), checkPrivate(settings.Audit.Dir, "who came when"))
	findings = append(findings, checkPrivate(fleet.SigningKeyPath(settings.DataDir), "the fleet's signing key")...)
	if len(findings) == 0 {
		findings = []Finding{ok(permissions,
			"the user "+user.name+" has what it needs, and faces and secrets are private")}
	}
	return append(findings, checkSpace(settings.Audit.Dir)...)
}

func secretsOf(settings config.Config) []string {
	paths := []string{settings.Broker.PasswordFile, settings.Broker.KeyFile, settings.Web.KeyFile,
		settings.Fleet.KeyFile, settings.Lock.Relay.PasswordFile, settings.Light.PasswordFile}
	for _, camera := range settings.Cameras {
		paths = append(paths, camera.Capture.PasswordFile)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}

// checkFolder checks that a folder is writable and its files readable, or that it can be created.
func (a account) checkFolder(folder string) []Finding {
	if a.service && !inside(folder, config.ServiceDataDir) {
		return []Finding{warning(permissions,
			"the service's sandbox lets it write only in "+config.ServiceDataDir+", not in "+folder,
			"move it there, or run sudo systemctl edit facegate and add under [Service]: ReadWritePaths="+folder)}
	}
	existing := nearestExisting(folder)
	remedy := fmt.Sprintf("sudo install -d -m 700 %[1]s && sudo chown -R %[2]s %[1]s", quoted(folder), quoted(a.name))
	if err := may(existing, unix.R_OK|unix.W_OK|unix.X_OK); err != nil {
		if a.service && existing == filepath.Dir(config.ServiceDataDir) {
			return nil // systemd makes the data folder
		}
		return []Finding{failure(permissions, fmt.Sprintf("the user %s cannot write in %s: %v", a.name, existing, err),
			remedy)}
	}
	// What was copied in with sudo belongs to root.
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "lost+found" {
			return fs.SkipDir
		}
		if denied(err) || denied(may(path, unix.R_OK)) {
			return fmt.Errorf("the user %s cannot read %q", a.name, path)
		}
		return nil
	})
	if err != nil {
		return []Finding{failure(permissions, err.Error(), remedy)}
	}
	return nil
}

// checkInput leaves out relative paths, which are credentials that systemd reads
// for the service, and missing files, which the check of their user reports.
func (a account) checkInput(path string) []Finding {
	switch {
	case !filepath.IsAbs(path):
		return nil
	case a.service && (inside(path, "/home") || inside(path, "/root") || inside(path, "/tmp")):
		return []Finding{failure(permissions, "the service's sandbox hides "+path, "move it to /etc/facegate")}
	case denied(may(path, unix.R_OK)):
		return []Finding{failure(permissions, fmt.Sprintf("the user %s cannot read %s", a.name, path),
			fmt.Sprintf("sudo chown %s %s, and let that user into the folders above it", quoted(a.name), quoted(path)))}
	}
	return nil
}

func (a account) checkDevice(source string) []Finding {
	if strings.Trim(source, "0123456789") == "" {
		source = "/dev/video" + source
	}
	if !inside(source, "/dev") || !denied(may(source, unix.R_OK|unix.W_OK)) {
		return nil
	}
	return []Finding{failure(permissions, fmt.Sprintf("the user %s cannot open %s", a.name, source),
		"sudo usermod -aG video "+quoted(a.name)+", and log in again")}
}

// checkPrivate checks that other users are kept out, by the path's own mode or by a folder above it.
func checkPrivate(path, content string) []Finding {
	path, err := filepath.EvalSymlinks(path)
	if err != nil || path == "." {
		return nil
	}
	path, _ = filepath.Abs(path)
	right := fs.FileMode(0o004)
	for at := path; at != "/"; at, right = filepath.Dir(at), 0o001 {
		if info, err := os.Stat(at); err != nil || info.Mode()&right == 0 {
			return nil
		}
	}
	return []Finding{warning(permissions,
		fmt.Sprintf("every user of this machine can read %s, which holds %s", path, content),
		"sudo chmod o-rwx "+quoted(path))}
}

func checkSpace(folder string) []Finding {
	var disk unix.Statfs_t
	if err := unix.Statfs(nearestExisting(folder), &disk); err != nil {
		return nil // checkFolder says why
	}
	free := disk.Bavail * uint64(disk.Bsize)
	detail := fmt.Sprintf("%d MB free for %s", free>>20, folder)
	if free < lowSpace {
		return []Finding{warning("disk", detail,
			"make room, as with: sudo journalctl --vacuum-size=50M; sudo apt clean")}
	}
	return []Finding{ok("disk", detail)}
}

func nearestExisting(path string) string {
	for path != filepath.Dir(path) {
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		path = filepath.Dir(path)
	}
	return path
}

func inside(path, folder string) bool { return strings.HasPrefix(filepath.Clean(path)+"/", folder+"/") }

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

// quoted makes a word safe to paste into a shell.
func quoted(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
