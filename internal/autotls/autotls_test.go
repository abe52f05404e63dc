package autotls

import (
	"crypto/x509"
	"testing"
	"time"
)

func TestARenewalIsOverdueHalfwayThroughItsTime(t *testing.T) {
	const day = 24 * time.Hour
	issued := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		life, age time.Duration
		overdue   bool
	}{
		{90 * day, 74 * day, false}, {90 * day, 76 * day, true}, {90 * day, 91 * day, true},
		{6 * day, 4 * day, false}, {6 * day, 5 * day, true}, {365 * day, 340 * day, false},
	} {
		err := checkRenewed(&x509.Certificate{NotBefore: issued, NotAfter: issued.Add(c.life)}, issued.Add(c.age))
		if (err != nil) != c.overdue {
			t.Errorf("at %v of %v: got %v, want overdue = %v", c.age, c.life, err, c.overdue)
		}
	}
}
