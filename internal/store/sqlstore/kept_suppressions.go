package sqlstore

import (
	"context"

	"github.com/assent-mail/assent/internal/consent"
)

var keptSuppressions = newTable("kept_suppressions", "", []column[consent.KeptSuppression]{
	{"fingerprint", key, func(k *consent.KeptSuppression) any { return &k.Fingerprint }},
	{"cause", mutable, func(k *consent.KeptSuppression) any { return (*string)(&k.Cause) }},
	{"suppressed_at", mutable, func(k *consent.KeptSuppression) any { return &k.SuppressedAt }},
	{"lifted_at", mutable, func(k *consent.KeptSuppression) any { return &k.LiftedAt }},
})

// KeptSuppressions implements store.Eraser.
func (s *Store) KeptSuppressions(ctx context.Context, fingerprints []string) (map[string]*consent.KeptSuppression, error) {
	found := map[string]*consent.KeptSuppression{}
	return found, s.driver.Read(ctx, s.loads.suppressionsInto(found, fingerprints))
}

func (sql *loadStatements) suppressionsInto(found map[string]*consent.KeptSuppression, fingerprints []string) Query {
	return keptSuppressions.each(func(k *consent.KeptSuppression) { found[k.Fingerprint] = k }, sql.suppressions, fingerprints)
}
