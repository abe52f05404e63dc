package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
)

// peakRSS returns the most resident memory, in MiB, that a Linux process has
// had since it started.
func peakRSS(pid int) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	return parsePeakRSS(string(status))
}

func parsePeakRSS(status string) (float64, error) {
	_, line, _ := strings.Cut(status, "\nVmHWM:")
	var kibibytes float64
	if _, err := fmt.Sscanf(line, "%f kB", &kibibytes); err != nil {
		return 0, errors.New("the process reports no peak memory")
	}
	return round(kibibytes / 1024), nil
}
