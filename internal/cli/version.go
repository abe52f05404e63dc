package cli

import "runtime/debug"

// release is set by the linker in packages and images, which may be built without git.
var release string

type versionCommand struct{}

func (versionCommand) Run(root *commands, process *Process) error {
	return root.print(process, map[string]string{"version": version()}, "assent "+version()+"\n")
}

// version is the release, or else what the Go toolchain stamped into the binary.
func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
