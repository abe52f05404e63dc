package optin

import (
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/surge"
	"github.com/assent-mail/assent/internal/txn"
)

const domainsEntry = "surge domains"

func (s *Allowance) creditScope(a *attempt.Attempt) txn.Scope {
	switch {
	case !s.earnsCredit(a):
		return txn.Scope{}
	case a.Address.IsAtLargeProvider():
		return txn.Entries(meterEntry)
	}
	return txn.Entries(meterEntry, domainsEntry)
}

func (s *Allowance) earnsCredit(a *attempt.Attempt) bool {
	return s.SurgePerHour > 0 && a.Flow == attempt.Newsletter && isCounted(a.Address)
}

// credit raises the hour's allowance for a confirmation.
func (s *Allowance) credit(tx *txn.Tx, a *attempt.Attempt) {
	if !s.earnsCredit(a) {
		return
	}
	earned := a.Address.IsAtLargeProvider()
	if !earned {
		domain := s.keyedHash("@domain " + surge.Owner(a.Address))
		earned = txn.Entry[surge.Domains](tx, domainsEntry).Earns(domain, tx.Now)
	}
	if earned {
		s.meterIn(tx).Credit(surge.ParseAdmission(a.Admission), a.RequestedAt)
	}
}
