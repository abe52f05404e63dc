package cli

import "runtime/debug"

type versionCommand struct{}

func (versionCommand) Run(root *commands, process *Process) error {
	return root.print(process, map[string]string{"version": version()}, "assent "+version()+"\n")
}

// version is what the Go toolchain stamped into the binary.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
