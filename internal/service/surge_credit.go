package service

import (
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/surge"
)

const domainsMark = "surge domains"

// creditScope is what credit needs.
func (s *Service) creditScope(a *attempt.Attempt) (scope store.Scope) {
	if s.earnsCredit(a) {
		if scope = markScope(meterMark); !a.Address.IsAtLargeProvider() {
			scope.Marks = append(scope.Marks, domainsMark)
		}
	}
	return scope
}

func (s *Service) earnsCredit(a *attempt.Attempt) bool {
	return s.settings.SurgePerHour > 0 && a.Flow == attempt.Newsletter && a.Address.TestRun() == ""
}

// credit raises the hour's allowance for a confirmation.
func (s *Service) credit(st *state, a *attempt.Attempt) {
	if !s.earnsCredit(a) {
		return
	}
	earned := a.Address.IsAtLargeProvider()
	if !earned {
		earned = markIn[surge.Domains](st, domainsMark).Earns(s.keyedHash("@domain "+surge.Owner(a.Address)), st.Now)
	}
	if earned {
		s.meterIn(st).Credit(surge.ParseAdmission(a.Admission), a.RequestedAt)
	}
}
