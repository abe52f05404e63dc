package consent

// addFields fills in the fields that a reader lacks, and reports whether there were any. Importing a file
// again therefore adds the columns that were left out before. It leaves alone a reader who has confirmed here.
func (s *Subscriber) addFields(c *Claim, outcome Outcome, isNew bool) bool {
	sub := s.Subscription(c.List)
	isImported := c.Status == Confirmed && outcome != KeptOut && sub != nil && sub.IsImported()
	if !isNew && !isImported {
		return false
	}
	before := s.Fields
	s.Fields = before.Or(c.Fields)
	return s.Fields != before
}
