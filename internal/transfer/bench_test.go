package transfer

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkRead is an import without its database: 100,000 rows are understood, sorted and gone through once.
func BenchmarkRead(b *testing.B) {
	var file strings.Builder
	file.WriteString("Email,First Name,Last Name,Status,Subscribed At,Signup IP,Tags\n")
	for i := range 100_000 {
		status := [...]string{"active", "unsubscribed"}[i%10/9]
		fmt.Fprintf(&file, "r%d@example.org,Name%d,\"Last, Jr.\",%s,2020-03-%02d 09:15:41,192.0.2.%d,readers\n", i*7919%100_000, i%5000, status, 1+i%28, i%250)
	}
	for b.Loop() {
		batch, err := Read(b.Context(), []File{fileOf("a.csv", file.String())}, Options{List: "weekly"}, today, func(int) {})
		if err != nil {
			b.Fatal(err)
		}
		for _, err := range batch.People() {
			if err != nil {
				b.Fatal(err)
			}
		}
		batch.Close()
	}
}
