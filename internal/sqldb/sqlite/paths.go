package sqlite

import (
	"os"
	"path/filepath"
)

// Two small files in the ledger's folder remember what the ledger itself cannot. No "ledger.db*" matches them.
const (
	// UsedMark says that the folder has had a ledger.
	UsedMark = "has-ledger"
	// damageMark says that damage was found. A node that sees it stops, and the next start checks the whole file.
	damageMark = "damage-found"
)

// paths says where a ledger's files are.
type paths struct {
	// The log is SQLite's write-ahead log, and the index is the memory that connections share to search it.
	main, log, index     string
	usedMark, damageMark string
}

func locate(path string) (paths, error) {
	main, err := filepath.Abs(path)
	if err != nil {
		return paths{}, err
	}
	// SQLite keeps its other files beside the target of a link.
	target, err := filepath.EvalSymlinks(main)
	if err != nil {
		target = main
	}
	folder := filepath.Dir(main)
	return paths{
		main: main, log: target + "-wal", index: target + "-shm",
		usedMark: filepath.Join(folder, UsedMark), damageMark: filepath.Join(folder, damageMark),
	}, nil
}

// markUsed and markDamaged leave a sentence for whoever finds the file.
func (at paths) markUsed() error {
	if exists(at.usedMark) {
		return nil
	}
	return writeMark(at.usedMark, "While this file is here, Dibs starts no new ledger in this folder.")
}

func (at paths) markDamaged(damage error) {
	_ = writeMark(at.damageMark, damage.Error()) // The damage is reported either way.
}

func writeMark(path, sentence string) error {
	err := os.WriteFile(path, []byte(sentence+"\n"), 0o600)
	syncFolder(filepath.Dir(path))
	return err
}

// syncFolder makes a folder's names survive a power cut, on the systems that can sync one.
func syncFolder(path string) {
	if folder, err := os.Open(path); err == nil { //nolint:gosec // the operator's own path
		_ = folder.Sync()
		_ = folder.Close()
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
