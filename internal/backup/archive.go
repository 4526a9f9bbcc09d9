package backup

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"filippo.io/age"
)

// A backup is a gzipped tar file, inside an age file if it has a password. Its first entry is the
// manifest, and each other one lies under its role.
const (
	formatVersion = 1
	manifestName  = "facegate-backup.json"
	ageMagic      = "age-encryption.org/"
)

// A Manifest describes a backup.
type Manifest struct {
	Version int       `json:"version"`
	Created time.Time `json:"created"`
	Door    string    `json:"door"`
	Config  string    `json:"config"`  // where the config file was; empty if there was none
	Gallery string    `json:"gallery"` // likewise
}

var (
	errNotABackup = errors.New("it is not a backup made by `facegate backup`")
	errEncrypted  = errors.New("it is encrypted: give its password with --password-file")
	errDamaged    = errors.New("it is damaged or cut off")
)

// writeArchive has fill add the entries after the manifest.
func writeArchive(to io.Writer, password string, manifest Manifest, fill func(*tar.Writer) error) (err error) {
	if password != "" {
		recipient, failure := age.NewScryptRecipient(password)
		if failure != nil {
			return failure
		}
		recipient.SetWorkFactor(16) // 64 MB, which the smallest Pi can spare
		encrypted, failure := age.Encrypt(to, recipient)
		if failure != nil {
			return failure
		}
		defer func() { err = errors.Join(err, encrypted.Close()) }()
		to = encrypted
	}
	compressed, _ := gzip.NewWriterLevel(to, gzip.BestSpeed) // the level is valid
	archive := tar.NewWriter(compressed)
	content, err := json.Marshal(manifest)
	if err != nil {
		return err
	}
	header := tar.Header{Name: manifestName, Size: int64(len(content)), Mode: 0o600, ModTime: manifest.Created}
	if err := archive.WriteHeader(&header); err != nil {
		return err
	}
	if _, err := archive.Write(content); err != nil {
		return err
	}
	if err := fill(archive); err != nil {
		return err
	}
	return errors.Join(archive.Close(), compressed.Close())
}

// An entry is a file or folder in a backup.
type entry struct {
	*tar.Header
	role, within string // within is empty for the part itself
}

func (e entry) isDir() bool { return e.Typeflag == tar.TypeDir }

// readArchive visits every entry, and then verifies the checksum.
func readArchive(
	ctx context.Context, file, password string, visit func(entry, io.Reader) error,
) (manifest Manifest, err error) {
	opened, err := os.Open(file)
	if err != nil {
		return manifest, err
	}
	defer opened.Close()
	plain, err := decrypt(bufio.NewReader(opened), password)
	if err != nil {
		return manifest, err
	}
	decompressed, err := gzip.NewReader(plain)
	if err != nil {
		return manifest, errNotABackup
	}
	archive := tar.NewReader(damageReader{Reader: decompressed})
	header, err := archive.Next()
	if err != nil || header.Name != manifestName ||
		json.NewDecoder(io.LimitReader(archive, 1<<20)).Decode(&manifest) != nil || manifest.Version < 1 {
		return manifest, errNotABackup
	} else if manifest.Version > formatVersion {
		return manifest, fmt.Errorf("its format, %d, needs a newer facegate", manifest.Version)
	}
	for ctx.Err() == nil {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, damageReader{Reader: decompressed})
			return manifest, err
		} else if err != nil {
			return manifest, damaged(err)
		}
		if !filepath.IsLocal(header.Name) || header.Typeflag != tar.TypeReg && header.Typeflag != tar.TypeDir {
			return manifest, fmt.Errorf("%w: it holds %q", errNotABackup, header.Name)
		}
		role, within, _ := strings.Cut(path.Clean(header.Name), "/")
		if err := visit(entry{Header: header, role: role, within: within}, archive); err != nil {
			return manifest, err
		}
	}
	return manifest, ctx.Err()
}

func decrypt(file *bufio.Reader, password string) (io.Reader, error) {
	if start, _ := file.Peek(len(ageMagic)); string(start) != ageMagic {
		return file, nil
	} else if password == "" {
		return nil, errEncrypted
	}
	identity, err := age.NewScryptIdentity(password)
	if err != nil {
		return nil, err
	}
	identity.SetMaxWorkFactor(18)
	plain, err := age.Decrypt(file, identity)
	if err != nil {
		return nil, fmt.Errorf("the password is wrong, or the file is damaged: %w", err)
	}
	return plain, nil
}

func damaged(err error) error {
	if errors.Is(err, errDamaged) {
		return err
	}
	return fmt.Errorf("%w: %w", errDamaged, err)
}

// A damageReader says what its errors mean.
type damageReader struct{ io.Reader }

func (r damageReader) Read(buffer []byte) (int, error) {
	count, err := r.Reader.Read(buffer)
	if err != nil && !errors.Is(err, io.EOF) {
		err = damaged(err)
	}
	return count, err
}
