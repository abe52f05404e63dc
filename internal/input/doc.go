// Package input checks what callers send, and names the field at fault.
package input
