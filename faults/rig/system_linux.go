package rig

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// tiedToUs has a child get a signal if this process dies, and none from the terminal.
func tiedToUs(last os.Signal) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: last.(syscall.Signal), Setpgid: true}
}

// limitFiles fails each write of a process that reaches beyond so many bytes of its file. Zero lifts the limit.
func limitFiles(pid int, bytes int64) error {
	var limit unix.Rlimit
	if err := unix.Prlimit(pid, unix.RLIMIT_FSIZE, nil, &limit); err != nil {
		return err
	}
	if limit.Cur = limit.Max; bytes > 0 {
		limit.Cur = uint64(bytes)
	}
	return unix.Prlimit(pid, unix.RLIMIT_FSIZE, &limit, nil)
}
