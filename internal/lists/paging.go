package lists

// A subscriber comes with all its subscriptions, and an attempt with the wording of all its lists. With hundreds
// of lists, a thousand of either would fill the memory, so they are read a few at a time and a page ends early.

// entriesPerPage bounds the subscriptions and wordings on a page. They make about a megabyte of JSON.
const entriesPerPage = 3500

// RecordsPerRead is how many subscribers or attempts fit on a page, if each has every list.
func (c *Catalog) RecordsPerRead() int { return max(entriesPerPage/max(len(c.Current().All), 1), 1) }

// FillPage calls read for up to perRead records at a time, until there are no more or the page is full.
// The page has at least one record if there is any. more reports whether another follows it.
func FillPage[T any](
	limit, perRead int, entriesOf func(T) int, read func(n int) ([]T, error),
) (page []T, more bool, err error) {
	for entries := 0; ; {
		wanted := min(limit+1-len(page), perRead)
		records, err := read(wanted)
		if err != nil {
			return nil, false, err
		}
		for _, record := range records {
			entries += entriesOf(record)
			if len(page) == limit || entries > entriesPerPage && len(page) > 0 {
				return page, true, nil
			}
			page = append(page, record)
		}
		if len(records) < wanted {
			return page, false, nil
		}
	}
}
