// Package spelling finds the name that a mistyped one was meant to be.
package spelling

import "strings"

// Nearest returns the candidate that word is most likely a slip for, or "".
func Nearest(word string, candidates []string) string {
	// Two edits cover a swap of neighbours; more would pair unrelated names.
	best, bestDistance := "", 3
	for _, candidate := range candidates {
		if d := editDistance(strings.ToLower(word), strings.ToLower(candidate)); d < bestDistance {
			best, bestDistance = candidate, d
		}
	}
	return best
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			replace := diagonal
			if a[i] != b[j] {
				replace++
			}
			diagonal = row[j+1]
			row[j+1] = min(replace, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

// Hint ends a complaint about an unknown word: "; did you mean …?", or nothing.
func Hint(word string, candidates []string) string {
	if meant := Nearest(word, candidates); meant != "" {
		return "; did you mean " + meant + "?"
	}
	return ""
}
