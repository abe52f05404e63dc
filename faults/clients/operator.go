package clients

import (
	"context"
	"fmt"
	"math/bits"
	"net/http"
	"time"

	"github.com/assent-mail/assent/faults/history"
	"github.com/assent-mail/assent/faults/rig"
)

const (
	betweenEdits = 3 * time.Second
)

// Operate makes the list Letters, and lets in the people who mix all features.
// It then rewords the list and invites its readers again and again, until leaving is closed.
func (c *Crowd) Operate(ctx context.Context, leaving <-chan struct{}) {
	c.editList(ctx, 1)
	c.awaitList(ctx)
	c.mixing.Store(true)
	for edit := uint(2); ; edit++ {
		select {
		case <-leaving:
			c.manage(ctx, post("/v1/invitations/stop", object{"list": history.Letters}))
			return
		case <-time.After(betweenEdits):
		}
		c.editList(ctx, edit)
		for _, audience := range []string{"outdated", "pending"} {
			c.manage(ctx, post("/v1/invitations", object{"list": history.Letters, "audience": audience}))
		}
	}
}

func (c *Crowd) awaitList(ctx context.Context) {
	for _, replica := range c.rig.Replicas {
		err := rig.Await(ctx, answerPatience, func() error {
			if answer := c.try(ctx, replica.Address, eligibility(history.Letters, "nobody@"+history.Domain)); answer.status != http.StatusOK {
				return fmt.Errorf("a replica does not know the new list: %d %s", answer.status, answer.body)
			}
			return nil
		})
		if err != nil {
			c.rig.History.Incident(err.Error())
		}
	}
}

// editList changes the policy ever more rarely, because each change has every reader invited.
func (c *Crowd) editList(ctx context.Context, edit uint) {
	topic, segment := c.rig.Resend.IDs(history.Letters)
	c.manage(ctx, request{method: http.MethodPut, path: "/v1/lists/" + history.Letters, body: object{
		"name": "Letters", "consent_text": fmt.Sprint(history.Wording, ", in wording ", edit),
		"policy_version": fmt.Sprint(bits.Len(edit)), "welcome_text": history.Welcome, "remind_after": "3s",
		"resend_topic_id": topic, "resend_segment_id": segment, "listmonk_list_id": c.rig.Listmonk.List.ID,
	}})
}

func (c *Crowd) manage(ctx context.Context, asked request) {
	if answer, _ := c.send(ctx, asked); answer.status/100 != 2 && ctx.Err() == nil {
		c.rig.History.Incident(fmt.Sprintf("%s %s answered %d: %s", asked.method, asked.path, answer.status, answer.body))
	}
}
