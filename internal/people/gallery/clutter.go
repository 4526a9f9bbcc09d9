package gallery

import (
	"path/filepath"
	"regexp"
	"strings"
)

// IsClutter reports whether a name is one that systems, editors and file servers leave in folders.
func IsClutter(name string) bool {
	switch name = strings.ToLower(name); name {
	case "thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r", "__macosx", "lost+found",
		"$recycle.bin", "recycler", "recycle bin", "system volume information", "found.000",
		"network trash folder", "temporary items", "thevolumesettingsfolder", "trashbox", "_gsdata_",
		"@eadir", "@tmp", "@sharebin", "@sharesnap", "@recycle", "@recently-snapshot", "@transcode", "@__thumb",
		"#recycle", "#snapshot", "~snapshot":
		return true
	}
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "@syno") ||
		strings.HasSuffix(name, "~") || strings.HasSuffix(name, ":zone.identifier")
}

// partialCopy matches what rsync, WinSCP, rclone, Syncthing and browsers call a file that is still arriving.
var partialCopy = regexp.MustCompile(`^\..+\.\w{3,4}\.[A-Za-z0-9]{6}$|\.(part|partial|filepart|crdownload|tmp)$`)

// resemblesPersonFile spots rules under a wrong name, such as Notepad's person.yaml.txt.
// Passing over them would lift the limits that they set.
func resemblesPersonFile(name string) bool {
	name = strings.TrimSuffix(strings.ToLower(name), ".txt")
	return name == "person" || filepath.Ext(name) == ".yaml" || filepath.Ext(name) == ".yml"
}

// derivesFromPersonFile spots the backups and temporary files that editors and copying tools make of it.
func derivesFromPersonFile(name string) bool {
	return strings.Contains(strings.ToLower(name), "person.y")
}
