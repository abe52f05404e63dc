package resendtest

// What a reader can do on Resend's own page. Each method takes a contact's
// address or ID, fires the webhooks that the API would, and reports whether
// there is such a contact.

// JoinTopic opts a contact in to a topic.
func (f *Fake) JoinTopic(ref, topic string) bool {
	return f.actOn(ref, func(c *contact) { f.choose(c, choice{topic, subscription(true)}) })
}

// LeaveTopic opts a contact out of a topic.
func (f *Fake) LeaveTopic(ref, topic string) bool {
	return f.actOn(ref, func(c *contact) { f.choose(c, choice{topic, subscription(false)}) })
}

// Unsubscribe sets a contact's global flag.
func (f *Fake) Unsubscribe(ref string) bool {
	return f.actOn(ref, func(c *contact) { f.setUnsubscribed(c, true) })
}

// Resubscribe clears a contact's global flag.
func (f *Fake) Resubscribe(ref string) bool {
	return f.actOn(ref, func(c *contact) { f.setUnsubscribed(c, false) })
}

// actOn goes by the exact spelling, so that a test means the same under any Unknowns.
func (f *Fake) actOn(ref string, act func(*contact)) bool {
	f.lock()
	defer f.mu.Unlock()
	c := f.byID(ref)
	if c == nil {
		c = f.byAddress[ref]
	}
	if c != nil {
		act(c)
	}
	return c != nil
}
