package optin

import (
	"syscall"
	"time"
)

// On Linux, Go's timers wait whole milliseconds from when the work ended, and so would give that moment away.
func sleepExactly(d time.Duration) {
	left := syscall.NsecToTimespec(d.Nanoseconds())
	for syscall.Nanosleep(&left, &left) == syscall.EINTR {
	}
}
