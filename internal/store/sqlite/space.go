package sqlite

import (
	"errors"
	"fmt"
	"os"
)

// CheckSpace implements sqlstore.Driver. It asks the disk, and not SQLite, because a test write to
// the database would go into the log's reused space, and from there into every replica of the file.
func (d *driver) CheckSpace() error {
	const needed = 64 << 10
	file, err := os.CreateTemp(d.folder, ".assent-space-*")
	if err == nil {
		_, err = file.Write(make([]byte, needed))
		err = errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	if err != nil {
		return classify(fmt.Errorf("the data folder takes no writes: %w", err))
	}
	return nil
}
