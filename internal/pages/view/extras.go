package view

// Field is an extra text that the signup form asks for.
type Field struct {
	Key, Label, Value string
	// A field is neither where only some of the form's lists require it.
	Required, Optional bool
}

// Name is that of the field's input.
func (f Field) Name() string { return "fields." + f.Key }

// Offer is a download that the signup form promises.
type Offer struct{ Key, Name string }

// Download is an offer as its reader gets it, once they have confirmed.
type Download struct{ Name, URL string }

// file is a template of its own where there are downloads, which an operator's own confirmed.html would leave out.
func (c Confirmed) file() string {
	if len(c.Downloads) > 0 {
		return "offer.html"
	}
	return "confirmed.html"
}

func extraStates(one []List) []State {
	fields := []Field{
		{Key: "last_name", Label: "Last name", Required: true},
		{Key: "company", Label: "Company", Optional: true},
	}
	const name = "The Starter Guide"
	return []State{
		{"signup-with-fields-and-offer", Signup{Lists: one, Fields: fields, Offer: &Offer{"guide", name}}},
		{"check-inbox-with-offer", CheckInbox{Lists: []string{one[0].Key}, Email: sampleEmail, Offer: "guide"}},
		{"confirmed-with-offer", Confirmed{
			Flow: Newsletter, Lists: one, Downloads: []Download{{name, "https://example.org/guide.pdf"}},
		}},
	}
}
