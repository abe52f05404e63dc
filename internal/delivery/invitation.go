package delivery

import (
	"context"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/outbox"
)

// inBackground puts a source behind all mail that somebody waits for.
func inBackground(source outbox.Source) outbox.Source {
	source.Background, source.Prompt = true, false
	return source
}

// optOutPaths returns the unsubscribe links of the invitations among the attempts, by the attempts' IDs.
func (s *Jobs) optOutPaths(ctx context.Context, attempts map[uuid.UUID]*attempt.Attempt) (map[uuid.UUID]string, error) {
	var keys []string
	for _, a := range attempts {
		if a.Origin == attempt.FromInvitation {
			keys = append(keys, a.Address.Key)
		}
	}
	if len(keys) == 0 {
		return nil, nil
	}
	readers, err := s.Store.SubscribersByKey(ctx, keys)
	paths := make(map[uuid.UUID]string, len(keys))
	for id, a := range attempts {
		if reader := readers[a.Address.Key]; reader != nil && a.Origin == attempt.FromInvitation {
			paths[id] = s.Subscribers.InvitationOptOutPath(reader, a.Lists[0].List)
		}
	}
	return paths, err
}
