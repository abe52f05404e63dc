package field

import "testing"

func TestValuesMergeByKey(t *testing.T) {
	stored := ValuesOf(map[string]string{"company": "Acme", "city": `"Köln" <b>`})
	typed := ValuesOf(map[string]string{"company": "Initech", "city": ""})

	want := ValuesOf(map[string]string{"city": `"Köln" <b>`, "company": "Initech"})
	if got := typed.Or(stored); got != want || got.Map()["city"] != `"Köln" <b>` {
		t.Errorf("got %s, want %s", got, want)
	}
	if none := ValuesOf(map[string]string{"city": ""}); none != "" || none.Or(stored) != stored || stored.Or(none) != stored {
		t.Errorf("an empty text is stored as %q, or changes the values that it is merged with", none)
	}
}
