//go:build !linux

package rig

import (
	"errors"
	"os"
	"syscall"
)

func tiedToUs(os.Signal) *syscall.SysProcAttr { return &syscall.SysProcAttr{} }

func limitFiles(int, int64) error { return errors.New("the fault run needs Linux") }
