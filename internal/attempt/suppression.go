package attempt

// EndsWithSuppression reports whether a bounce or complaint for the address ends the attempt. A link that the
// reader may hold stays good, unless its mail still waits: only ending the attempt stops the next try.
func (a *Attempt) EndsWithSuppression() bool {
	waits := a.Mail.Delivery == Queued || a.Mail.Delivery == Paused
	return waits || !a.MayHaveArrived()
}
