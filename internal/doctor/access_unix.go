//go:build unix

package doctor

import "syscall"

// mayWrite asks without writing.
func mayWrite(path string) error {
	const writeOK = 2 // W_OK
	return syscall.Access(path, writeOK)
}
