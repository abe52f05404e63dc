package surge

import (
	"cmp"
	"net/netip"
	"slices"
)

// senderShare is what one network or one mailbox may spend. It is well under
// the Open pool's share, so one sender alone never makes anybody else wait.
// Its least size is the default daily cap: with less, requests for a mailbox would be free while they still get mail.
var senderShare = share{size: 36.0 / 300, refill: 5.0 / 300, least: 10}

// Only the busiest senders are remembered. A sender who is pushed out of the
// table is one of many, and the pools deal with floods from many.
const rememberedNetworks, rememberedMailboxes = 16, 8

// Key stands for a network or a mailbox. It is a keyed hash, and too short to identify either. Zero is for none.
type Key uint16

// NetworkOf is the part of an IP address that one sender usually controls: a /24 or a /48.
// It is empty for a text that is no address.
func NetworkOf(ip string) string {
	addr, err := netip.ParseAddr(ip)
	if err != nil {
		return ""
	}
	addr = addr.Unmap()
	if addr.Is4() {
		return netip.PrefixFrom(addr, 24).Masked().String()
	}
	return netip.PrefixFrom(addr, 48).Masked().String()
}

// senders has a token bucket for each of the busiest senders.
type senders []sender

type sender struct {
	Key  Key     `json:"k"`
	Used float64 `json:"u"`
	// Places is how many a network has taken in rushes while it was past its share.
	Places int `json:"p,omitempty"`
}

func (s senders) find(key Key) *sender {
	for i := range s {
		if s[i].Key == key {
			return &s[i]
		}
	}
	return nil
}

func (s senders) used(key Key) float64 {
	if found := s.find(key); found != nil {
		return found.Used
	}
	return 0
}

// add counts a request. In a full table, a new sender replaces the one that has used least.
func (s *senders) add(key Key, most int) {
	switch found := s.find(key); {
	case key == 0:
	case found != nil:
		found.Used++
	case len(*s) < most:
		*s = append(*s, sender{Key: key, Used: 1})
	default:
		least := slices.MinFunc(*s, func(a, b sender) int { return cmp.Compare(a.Used, b.Used) })
		*s.find(least.Key) = sender{Key: key, Used: 1}
	}
}

func (s senders) refund(key Key, credit int) {
	if found := s.find(key); found != nil {
		found.Used, found.Places = reduce(found.Used, float64(credit)), max(found.Places-credit, 0)
	}
}

func (s *senders) refill(by float64) {
	for i := range *s {
		(*s)[i].Used = reduce((*s)[i].Used, by)
	}
	*s = slices.DeleteFunc(*s, func(each sender) bool { return each.Used == 0 })
}

func (m *Meter) isOverShare(network Key) bool {
	return m.Networks.used(network)+1 > m.size(senderShare)
}

// placeFor returns a held request's place in the rush, or zero. A place counts towards its network's share.
// Past that share a network gets a limited number more: enough for an audience in one hall, and too few to
// crowd out a launch.
func (m *Meter) placeFor(r Request) int64 {
	if !r.Solved || !m.Rush.isOn(m.now) {
		return 0
	}
	if m.isOverShare(r.Network) {
		network := m.Networks.find(r.Network)
		if network.Places >= m.perHour/2 {
			return 0
		}
		network.Places++
	} else {
		m.Networks.add(r.Network, rememberedNetworks)
	}
	return m.Rush.takePlace(r.ID)
}

// countMailbox counts a request, and reports whether the mailbox was already past its share.
func (m *Meter) countMailbox(mailbox Key) (past bool) {
	past = m.Mailboxes.used(mailbox)+1 > m.size(senderShare)
	if !past {
		m.Mailboxes.add(mailbox, rememberedMailboxes)
	}
	return past
}
