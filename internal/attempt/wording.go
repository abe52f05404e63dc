package attempt

// ReusesVersionOf reports whether an earlier wording has the same form version and another text.
// A form that states only that version then does not say which of the two it showed.
func (w Wording) ReusesVersionOf(earlier Wording) bool {
	return w.List == earlier.List && w.Locale == earlier.Locale && w.FormVersion == earlier.FormVersion &&
		w.ConsentText != earlier.ConsentText
}
