package transfer

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"iter"
	"slices"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/transfer/sheet"
)

// runBytes is how much is sorted in memory at a time.
const runBytes = 8 << 20

// spool sorts claims by address, through a temporary file once they outgrow memory.
type spool struct {
	limit int
	// held are encoded claims, which sort by their first field.
	held      [][]byte
	heldBytes int
	file      *sheet.TempFile
	runEnds   []int64
	// withdrawals is the sum of their hashes, which no order of rows changes.
	withdrawals [2]uint64
	// unreadable has what is left of the addresses that were mistyped in rows that may be opt-outs.
	unreadable map[string]bool
}

func newSpool(limit int) *spool { return &spool{limit: limit, unreadable: map[string]bool{}} }

// entry is a claim, an objection to carrying its person over, or both.
type entry struct {
	consent.Claim
	// objects is set for a row that marks its person as unconfirmed, or that was not understood.
	objects bool
}

func (s *spool) add(c *entry) error {
	if c.Withdraws() {
		// Databases hold digests of these bytes, so they must not change.
		same := consent.Claim{
			Evidence: c.Address.Key, List: c.List, Status: c.Status, LeftAll: c.LeftAll, Suppressed: c.Suppressed,
		}
		sum := sha256.Sum256(encode(&entry{Claim: same}))
		s.withdrawals[0] += binary.BigEndian.Uint64(sum[:])
		s.withdrawals[1] += binary.BigEndian.Uint64(sum[8:])
	}
	encoded := encode(c)
	s.held, s.heldBytes = append(s.held, encoded), s.heldBytes+cap(encoded)
	if s.heldBytes < s.limit {
		return nil
	}
	return s.spill()
}

// WithdrawalsDigest is equal for batches that stop the same mail, however their files are spelled.
func (s *spool) WithdrawalsDigest() string {
	return hex.EncodeToString(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, s.withdrawals[0]),
		s.withdrawals[1]))
}

func (s *spool) spill() (err error) {
	if s.file == nil {
		if s.file, err = sheet.NewTempFile(); err != nil {
			return err
		}
	}
	slices.SortFunc(s.held, bytes.Compare)
	out := bufio.NewWriterSize(s.file, 64<<10)
	for _, encoded := range s.held { // Flush reports a failed write
		_, _ = out.Write(binary.AppendUvarint(out.AvailableBuffer(), uint64(len(encoded))))
		_, _ = out.Write(encoded)
	}
	if err := out.Flush(); err != nil {
		return err
	}
	end, err := s.file.Seek(0, io.SeekCurrent)
	clear(s.held)
	s.held, s.heldBytes, s.runEnds = s.held[:0], 0, append(s.runEnds, end)
	return err
}

// Person is all that the files say of one address.
type Person struct {
	Claims []consent.Claim
	// Rows can be more than the claims, since those that say the same are merged.
	Rows int
}

// People yields everyone once, in the order of their addresses, which is also the order of the database's index.
func (s *spool) People() iter.Seq2[Person, error] {
	return func(yield func(Person, error) bool) {
		var person Person
		var key string
		var objections []string
		flush := func() (more bool) {
			s.contradict(person.Claims, objections)
			more = person.Rows == 0 || yield(person, nil)
			person, objections = Person{}, objections[:0]
			return more
		}
		for encoded, err := range s.merged() {
			if err != nil {
				yield(Person{}, err)
				return
			}
			e := decode(encoded)
			if e.Address.Key != key && !flush() {
				return
			}
			key = e.Address.Key
			if e.objects && !slices.Contains(objections, e.List) {
				objections = append(objections, e.List)
			}
			if e.Status != "" || e.Withdraws() || !e.objects {
				person.Claims, person.Rows = consent.AddClaim(person.Claims, e.Claim), person.Rows+1
			}
		}
		flush()
	}
}

// contradict marks the active claims that another row speaks against. An objection with no list is to all of them.
func (s *spool) contradict(claims []consent.Claim, objections []string) {
	for i := range claims {
		c := &claims[i]
		switch {
		case c.Status != consent.Confirmed:
		case slices.Contains(objections, c.List) || slices.Contains(objections, ""):
			c.Contradicted, c.Reason = true, "another row has them as not confirmed, or was not understood"
		case len(s.unreadable) > 0 && resemblesAny(c.Address, s.unreadable):
			c.Contradicted, c.Reason = true, "a row with a mistyped address may be their opt-out"
		}
	}
}

// run is a sorted stretch of claims, and the first of them that is still to come.
type run struct {
	head []byte
	next func() ([]byte, error)
}

func (s *spool) merged() iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		var queue []*run // the least head last
		advance := func(r *run) (err error) {
			r.head, err = r.next()
			if errors.Is(err, io.EOF) {
				return nil
			}
			i, _ := slices.BinarySearchFunc(queue, r, func(a, b *run) int { return bytes.Compare(b.head, a.head) })
			queue = slices.Insert(queue, i, r)
			return err
		}
		var err error
		for _, r := range s.runs() {
			err = errors.Join(err, advance(r))
		}
		for err == nil && len(queue) > 0 {
			least := queue[len(queue)-1]
			queue = queue[:len(queue)-1]
			if !yield(least.head, nil) {
				return
			}
			err = advance(least)
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

func (s *spool) runs() []*run {
	slices.SortFunc(s.held, bytes.Compare)
	held := s.held
	runs := []*run{{next: func() (encoded []byte, err error) {
		if len(held) == 0 {
			return nil, io.EOF
		}
		encoded, held = held[0], held[1:]
		return encoded, nil
	}}}
	var start int64
	for _, end := range s.runEnds {
		in := bufio.NewReaderSize(io.NewSectionReader(s.file, start, end-start), 32<<10)
		var encoded []byte
		start, runs = end, append(runs, &run{next: func() ([]byte, error) {
			size, err := binary.ReadUvarint(in)
			if err != nil {
				return nil, err
			}
			encoded = slices.Grow(encoded[:0], int(size))[:size]
			_, err = io.ReadFull(in, encoded)
			return encoded, err
		}})
	}
	return runs
}

// Close removes the temporary file.
func (s *spool) Close() error {
	if s.file == nil {
		return nil
	}
	return s.file.Close()
}
