package console

import (
	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/store"
)

const fewActions, manyActions = 100, 1000

type activityPage struct {
	Actions []*store.Action
	Nobody  uuid.UUID
	// More is set if a longer page would show more actions, and Full if even the longest page leaves some out.
	More, Full bool
}

func (c *Console) showActivity(v *visit) error {
	limit := fewActions
	if v.query("show") == "more" {
		limit = manyActions
	}
	actions, err := c.Records.Actions(v.ctx, uuid.Nil, limit)
	if err != nil {
		return err
	}
	return c.show(v, "activity", activityPage{
		Actions: actions, More: limit == fewActions && len(actions) == limit, Full: len(actions) == manyActions,
	})
}
