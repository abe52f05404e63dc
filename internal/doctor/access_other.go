//go:build !unix

package doctor

// mayWrite assumes that writing is allowed, because on these systems only a real write would show it.
func mayWrite(string) error { return nil }
