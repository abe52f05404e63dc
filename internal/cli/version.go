package cli

import (
	"encoding/json"
	"fmt"
	"runtime/debug"
)

type versionCommand struct{}

func (versionCommand) Run(root *commands, process *Process) error {
	if root.JSON {
		return json.NewEncoder(process.Stdout).Encode(map[string]string{"version": version()})
	}
	_, err := fmt.Fprintln(process.Stdout, "assent", version())
	return err
}

// version is what the Go toolchain stamped into the binary.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
