//go:build !unix

package doctor

// mayWrite gives the benefit of the doubt, as only a write would tell.
func mayWrite(string) error { return nil }
