//go:build !linux

package service

import "time"

func sleepExactly(d time.Duration) { time.Sleep(d) }
