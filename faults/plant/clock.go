package plant

import "context"

// Only root can set a machine's clock, and Go reads it without the C library, so nothing can be preloaded either.
// These edits of the standard library move the wall clock of one process, and leave its monotonic clock alone, as a real jump does.
var movableClock = []edit{
	{root: "GOROOT", file: "src/time/time.go", old: "sec, nsec, mono := runtimeNow()", new: "sec, nsec, mono := runtimeNow(); sec += *secondsAhead"},
	{root: "GOROOT", file: "src/time/seconds_ahead.go", new: `package time

import (
	"syscall"
	"unsafe"
)

var secondsAhead = func() *int64 {
	path, _ := syscall.Getenv("FAULTS_CLOCK")
	if path == "" {
		return new(int64)
	}
	file, _ := syscall.Open(path, syscall.O_RDONLY, 0)
	shared, err := syscall.Mmap(file, 0, 8, syscall.PROT_READ, syscall.MAP_SHARED)
	if err != nil {
		panic(err)
	}
	return (*int64)(unsafe.Pointer(&shared[0]))
}()
`},
}

// ClockOverlay is Overlay with no bug, for a build whose clock is ahead by the seconds in the file that FAULTS_CLOCK names.
func ClockOverlay(ctx context.Context, folder string) (flag string, err error) {
	return overlay(ctx, folder, movableClock)
}
