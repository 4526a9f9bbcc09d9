// Package backup moves a door or a fleet's publisher to another machine as one file.
//
// The file names things by their role and not by their path, and the config says where each role
// lies. So a backup opens in any later release, and on a machine with another layout.
package backup

import (
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"
	"strings"

	"facegate/daemon/config"
	"facegate/daemon/fleet"
	"facegate/internal/secret"
	"facegate/models/pinned"
)

// The roles that restoring treats specially. All roles' names are part of the format.
const (
	roleConfig    = "config"
	roleData      = "data"
	roleGallery   = "gallery"
	roleModel     = "model"
	roleAudit     = "audit"
	rolePublisher = "publisher"
	roleFleet     = "fleet"
)

const serviceOverrides = "/etc/systemd/system/facegate.service.d"

// A part is a file or folder with one role.
type part struct {
	role, path string
	// foreign marks what facegate does not write itself. It keeps its permissions, and is not replaced unasked.
	foreign bool
	// setting is the config's key that names this file, if one does.
	setting string
}

// partsOf lists what belongs to a door. publisherDir may be empty for the default.
func partsOf(settings config.Config, publisherDir string) (parts []part) {
	add := func(p part) {
		if p.path != "" {
			p.path, _ = filepath.Abs(p.path) // without a working directory, nothing is found there
			parts = append(parts, p)
		}
	}
	add(part{role: roleConfig, path: settings.File, foreign: true})
	add(part{role: roleData, path: settings.DataDir}) // first, so that it exists with its owner
	add(part{role: roleGallery, path: settings.Gallery})
	add(part{role: roleModel, path: settings.Model})
	add(part{role: rolePublisher, path: cmp.Or(publisherDir, fleet.PublisherDir(settings.DataDir))})
	add(part{role: roleFleet, path: filepath.Join(settings.DataDir, "fleet")})
	add(part{role: roleAudit, path: settings.Audit.Dir})
	add(part{role: "models", path: settings.Models, foreign: true})
	if folders := pinned.DefaultFolders(); settings.Models == "" {
		// The last folder belongs to the package.
		for i, role := range []string{"machine-models", "user-models"}[:min(2, len(folders)-1)] {
			add(part{role: role, path: folders[len(folders)-2-i], foreign: true})
		}
	}
	if settings.File == config.DefaultFile { // the service's credentials, and the lines that load them
		add(part{role: "etc", path: filepath.Dir(config.DefaultFile), foreign: true})
		add(part{role: "service", path: serviceOverrides, foreign: true})
	}
	eachFileSetting(reflect.ValueOf(settings), "", func(key, path string) {
		add(part{role: "file." + key, path: secret.Path(path), foreign: true, setting: key})
	})
	return parts
}

// eachFileSetting visits every setting whose key ends in _file, so that a new one cannot be forgotten.
func eachFileSetting(value reflect.Value, key string, visit func(key, path string)) {
	switch value.Kind() {
	case reflect.String:
		if strings.HasSuffix(key, "_file") && value.String() != "" {
			visit(key, value.String())
		}
	case reflect.Pointer:
		eachFileSetting(value.Elem(), key, visit)
	case reflect.Slice:
		for i := range value.Len() {
			eachFileSetting(value.Index(i), fmt.Sprintf("%s.%d", key, i), visit)
		}
	case reflect.Struct:
		for field, content := range value.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
			if field.IsExported() && name != "-" {
				eachFileSetting(content, strings.Trim(key+"."+name, "."), visit)
			}
		}
	default:
	}
}
