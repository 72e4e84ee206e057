package bundle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const ownerOnly = 0o600

// CheckTarget says early what Save would refuse. It proves nothing: Save decides.
func CheckTarget(path string, force bool) error {
	if err := checkOccupant(path, force); err != nil {
		return err
	}
	trial, err := createBeside(path)
	if err != nil {
		return cannotSave(path, err)
	}
	return errors.Join(trial.Close(), os.Remove(trial.Name()))
}

// checkOccupant keeps even a forced save from replacing a device, a folder or a link.
func checkOccupant(path string, force bool) error {
	switch info, err := os.Lstat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return cannotSave(path, err)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s exists and is not a plain file: name a new file", path)
	case !force:
		return cannotSave(path, fs.ErrExist)
	}
	return nil
}

// Save makes the file appear whole or not at all, for its owner's eyes only.
func Save(ctx context.Context, path string, data []byte, force bool) error {
	if err := checkOccupant(path, force); err != nil {
		return err
	}
	file, err := createBeside(path)
	if err != nil {
		return cannotSave(path, err)
	}
	defer func() { _ = os.Remove(file.Name()) }() // it is gone already after a rename
	_ = file.Chmod(ownerOnly)                     // against a umask that takes even the owner's rights. A FAT stick has no modes, and refuses
	_, err = file.Write(data)
	err = cmp.Or(err, file.Sync(), file.Close(), ctx.Err())
	switch {
	case err != nil:
	case force:
		err = os.Rename(file.Name(), path)
	default:
		err = publish(file.Name(), path, os.Link)
	}
	return cannotSave(path, err)
}

func createBeside(path string) (*os.File, error) {
	dir, _ := filepath.Split(path) // filepath.Dir would resolve ".." without regard to links
	return os.CreateTemp(cmp.Or(dir, "."), ".unstick-*.tmp")
}

// publish gives the file a name that nothing else has. Without hard links, it takes the name with an empty file first.
func publish(temporary, path string, link func(from, to string) error) error {
	if err := link(temporary, path); err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	claim, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, ownerOnly)
	if err != nil {
		return err
	}
	if err = cmp.Or(claim.Close(), os.Rename(temporary, path)); err != nil {
		_ = os.Remove(path)
	}
	return err
}

// cannotSave leaves the temporary name out, since the user never chose it.
func cannotSave(path string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrExist):
		return fmt.Errorf("%s exists: name another file, or replace it with --force", path)
	}
	return fmt.Errorf("cannot save %s: %w", path, cmp.Or(errors.Unwrap(err), err))
}
