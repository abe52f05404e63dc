//go:build !linux

package optin

import "time"

func sleepExactly(d time.Duration) { time.Sleep(d) }
