package backup

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"facegate/daemon/audit"
	"facegate/daemon/config"
	"facegate/internal/privatefile"
	"facegate/internal/yamlfile"
	"facegate/models"
)

// asideMark is in the name of whatever a restore has moved out of its way.
const asideMark = ".before-restore-"

// RestoreOptions say what to do with what is there already.
type RestoreOptions struct {
	Options
	KeepConfig bool // use the config at hand, and not the backup's
	Force      bool // move people, keys and records that are in the way aside
}

// A restorer has read a backup to its end, and so knows that it is whole.
type restorer struct {
	RestoreOptions
	summary Summary
	entries []entry
	sums    map[string][]byte // by entry name
	config  []byte
	parts   map[string]part // by role
	stamp   string
}

// Restore unpacks a backup. It changes nothing unless the backup is whole and nothing is in the
// way, and it deletes nothing.
func Restore(ctx context.Context, o RestoreOptions) (Summary, error) {
	r := &restorer{RestoreOptions: o, sums: map[string][]byte{}, stamp: time.Now().Format("20060102-150405")}
	var err error
	if r.summary.Manifest, err = readArchive(ctx, o.File, o.Password, r.survey); err != nil {
		return r.summary, fmt.Errorf("%s: %w", o.File, err)
	}
	settings, undo, err := r.placeConfig()
	if err == nil {
		r.parts = map[string]part{}
		for _, p := range partsOf(settings, o.PublisherDir) {
			r.parts[p.role] = p
		}
		delete(r.parts, roleConfig)
		err = r.checkRoom()
	}
	if err != nil {
		return r.summary, errors.Join(err, undo())
	}
	if settings.Door != r.summary.Door {
		r.summary.Notes = append(r.summary.Notes, fmt.Sprintf("The door's id here is %q. Rules, the broker's ACL "+
			"and automations know it as %q: set `door` to that in the config.", settings.Door, r.summary.Door))
	}
	if err = r.clear(); err == nil {
		_, err = readArchive(ctx, o.File, o.Password, r.unpack)
	}
	if err == nil {
		err = r.followGallery()
	}
	if err != nil {
		return r.summary, fmt.Errorf("the restore is incomplete, so run it again with --force: %w", err)
	}
	return r.summary, nil
}

func (r *restorer) survey(e entry, content io.Reader) error {
	r.entries = append(r.entries, e)
	r.summary.count(e.role, e.within, e.FileInfo())
	sum := sha256.New()
	if e.role == roleConfig {
		var err error
		if r.config, err = io.ReadAll(io.LimitReader(content, 1<<20)); err != nil {
			return err
		}
		sum.Write(r.config)
	}
	_, err := io.Copy(sum, content)
	r.sums[e.Name] = sum.Sum(nil)
	return err
}

// placeConfig returns the settings that say where everything goes. Some of them depend on the
// config file's own path, so it is put in place first; undo takes that back.
func (r *restorer) placeConfig() (settings config.Config, undo func() error, err error) {
	undo = func() error { return nil }
	file := cmp.Or(r.Config, r.summary.Config)
	i := slices.IndexFunc(r.entries, func(e entry) bool { return e.role == roleConfig })
	if i >= 0 && !r.KeepConfig && !r.holds(file, r.entries[i]) {
		present := config.Default()
		err := yamlfile.Read(file, &present)
		untouched := errors.Is(err, fs.ErrNotExist) || err == nil && reflect.DeepEqual(present, config.Default())
		if !untouched && !r.Force {
			return settings, undo, fmt.Errorf("%s has other settings than the backup's config: "+
				"give --keep-config to use them, or --force to replace them", file)
		}
		aside, err := r.moveAside(file)
		if err != nil {
			return settings, undo, err
		}
		undo = func() error {
			if aside == "" {
				return os.RemoveAll(file)
			}
			return os.Rename(aside, file)
		}
		if err := write(file, r.entries[i], true, bytes.NewReader(r.config)); err != nil {
			return settings, undo, err
		}
	}
	settings, err = config.Load(file)
	return settings, undo, err
}

// holds reports whether the file has the entry's content.
func (r *restorer) holds(file string, e entry) bool {
	opened, err := os.Open(file)
	if err != nil {
		return false
	}
	defer opened.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, opened)
	return err == nil && bytes.Equal(sum.Sum(nil), r.sums[e.Name])
}

// exclusiveRoles are the folders that must not be merged: somebody whom the backup lacks would stay enrolled.
var exclusiveRoles = []string{roleGallery, rolePublisher, roleFleet, roleAudit}

// contents lists a folder, without what belongs to others.
func (r *restorer) contents(role string) (paths []string) {
	p := r.parts[role]
	entries, _ := os.ReadDir(p.path) // a folder that cannot be read cannot be written either
	for _, e := range entries {
		if name := e.Name(); name != "lost+found" && !strings.Contains(name, asideMark) {
			paths = append(paths, filepath.Join(p.path, name))
		}
	}
	return paths
}

func (r *restorer) checkRoom() error {
	if audit.InUse(r.parts[roleAudit].path) {
		return errors.New("facegate is running on this data: stop it first, with `sudo systemctl stop facegate`")
	}
	if r.Force {
		return nil
	}
	for _, role := range exclusiveRoles {
		if len(r.contents(role)) > 0 {
			return fmt.Errorf("%s is not empty: give --force to move its content aside", r.parts[role].path)
		}
	}
	for _, e := range r.entries {
		file := filepath.Join(r.parts[e.role].path, e.within)
		if _, err := os.Lstat(file); err == nil && r.parts[e.role].foreign && !e.isDir() && !r.holds(file, e) {
			return fmt.Errorf("%s differs from the backup's: give --force to move it aside", file)
		}
	}
	return nil
}

// clear moves the content of each exclusive folder into a hidden one within it, as it may be a mount point.
func (r *restorer) clear() error {
	for _, role := range exclusiveRoles {
		aside := filepath.Join(r.parts[role].path, asideMark+r.stamp)
		paths := r.contents(role)
		for _, path := range paths {
			if err := privatefile.MkdirAll(aside); err != nil {
				return err
			}
			if err := os.Rename(path, filepath.Join(aside, filepath.Base(path))); err != nil {
				return err
			}
		}
		if len(paths) > 0 {
			r.noteAside(aside)
		}
	}
	if !slices.ContainsFunc(r.entries, func(e entry) bool { return e.role == roleModel }) {
		_, err := r.moveAside(r.parts[roleModel].path)
		return err
	}
	return nil
}

// moveAside returns the file's new path, or "" if there is no such file.
func (r *restorer) moveAside(file string) (string, error) {
	aside := filepath.Join(filepath.Dir(file), asideMark+r.stamp+"-"+filepath.Base(file))
	if err := os.Rename(file, aside); errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	r.noteAside(aside)
	return aside, nil
}

func (r *restorer) noteAside(path string) {
	r.summary.Notes = append(r.summary.Notes, "What was here before is in "+path+". Delete it when the door works.")
}

func (r *restorer) unpack(e entry, content io.Reader) error {
	p, wanted := r.parts[e.role]
	file := filepath.Join(p.path, e.within)
	switch {
	case !wanted && e.within == "" && e.role != roleConfig:
		r.summary.Notes = append(r.summary.Notes, "The config has no place for "+e.role+": it is left out.")
		return nil
	case !wanted:
		return nil
	case e.isDir():
		return makeFolder(file, e, p.foreign)
	case r.holds(file, e):
		return nil
	}
	if _, err := r.moveAside(file); err != nil {
		return err
	}
	return write(file, e, p.foreign, content)
}

// followGallery tells the model where its gallery is now. A model that seems to be from another
// gallery is used alone, and then changes to the people have no effect.
func (r *restorer) followGallery() error {
	file, gallery := r.parts[roleModel].path, r.parts[roleGallery].path
	model, err := models.Load(file)
	if err != nil || gallery == "" || gallery == r.summary.Gallery || model.Source.Path != r.summary.Gallery {
		return nil // the daemon reports a model that it cannot use
	}
	model.Source = models.Source{Path: gallery}
	return model.Save(file)
}

func makeFolder(path string, e entry, foreign bool) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	if err := makeParent(path, foreign); err != nil {
		return err
	}
	if err := privatefile.MkdirAll(path); err != nil {
		return err
	}
	return setOwnership(path, e, foreign)
}

func makeParent(path string, foreign bool) error {
	if foreign { // the service's user has to reach it
		return os.MkdirAll(filepath.Dir(path), 0o755)
	}
	return privatefile.MkdirAll(filepath.Dir(path))
}

func write(file string, e entry, foreign bool, content io.Reader) error {
	if err := makeParent(file, foreign); err != nil {
		return err
	}
	if err := privatefile.Stream(file, func(to io.Writer) error {
		_, err := io.Copy(to, content)
		return err
	}); err != nil {
		return err
	}
	return errors.Join(os.Chtimes(file, time.Time{}, e.ModTime), setOwnership(file, e, foreign))
}

// setOwnership goes by names, as the service's user has another number on another machine. Without
// such a user, or if it was root, the file stays with the owner of its folder.
func setOwnership(path string, e entry, foreign bool) (err error) {
	if mode := e.FileInfo().Mode().Perm(); foreign && e.isDir() {
		err = os.Chmod(path, mode|0o700)
	} else if foreign {
		err = os.Chmod(path, mode)
	}
	if os.Geteuid() != 0 {
		return err
	}
	uid, gid := -1, -1
	if owner, unknown := user.Lookup(e.Uname); unknown == nil && owner.Uid != "0" {
		uid, _ = strconv.Atoi(owner.Uid)
	}
	if group, unknown := user.LookupGroup(e.Gname); unknown == nil && group.Gid != "0" {
		gid, _ = strconv.Atoi(group.Gid)
	}
	return errors.Join(err, os.Chown(path, uid, gid))
}
