package resendtest

// What a reader can do on Resend's own page. Each method takes a contact's
// address or ID, fires the webhooks that the API would, and reports whether
// it changed anything. The page offers no choice that is made already.

// JoinTopic opts a contact in to a topic.
func (f *Fake) JoinTopic(ref, topic string) bool { return f.chooseOnPage(ref, topic, true) }

// LeaveTopic opts a contact out of a topic.
func (f *Fake) LeaveTopic(ref, topic string) bool { return f.chooseOnPage(ref, topic, false) }

// Unsubscribe sets a contact's global flag.
func (f *Fake) Unsubscribe(ref string) bool { return f.flagOnPage(ref, true) }

// Resubscribe clears a contact's global flag.
func (f *Fake) Resubscribe(ref string) bool { return f.flagOnPage(ref, false) }

func (f *Fake) chooseOnPage(ref, topic string, optedIn bool) (changed bool) {
	f.actOn(ref, func(c *contact) {
		changed = f.topic(topic) != nil && f.optedIn(c, topic) != optedIn
		if changed {
			f.choose(c, choice{topic, subscription(optedIn)})
		}
	})
	return changed
}

func (f *Fake) flagOnPage(ref string, unsubscribed bool) (changed bool) {
	f.actOn(ref, func(c *contact) {
		changed = c.unsubscribedAt(f.now()) != unsubscribed
		if changed {
			f.setUnsubscribed(c, unsubscribed)
		}
	})
	return changed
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
