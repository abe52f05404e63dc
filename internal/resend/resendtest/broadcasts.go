package resendtest

const broadcastIDPrefix = "b0000000-0000-4000-8000-"

// Broadcast lists one as sent now, with the topic or with none. It mails nobody: see WouldSend.
func (f *Fake) Broadcast(topic string) {
	f.locked(func() {
		now := restTime(f.now())
		sent := object{
			"id": numberedID(broadcastIDPrefix, len(f.broadcasts)), "name": "Broadcast", "status": "sent",
			"created_at": now, "scheduled_at": nil, "sent_at": now,
		}
		if !f.options.Unknowns.HideBroadcastTopics {
			sent["topic_id"] = orNull(topic)
		}
		f.broadcasts = append(f.broadcasts, sent)
	})
}

func (f *Fake) listBroadcasts(c *call) reply { return listingOf(f.broadcasts).page(c, everything) }
