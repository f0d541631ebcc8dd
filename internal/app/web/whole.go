package web

import (
	"context"

	"github.com/tokpare/tokpare/internal/data/format"
)

// These give all of a text that the page shows only in part.

func (s *server) encoding(_ context.Context, q question, data []byte) ([]byte, error) {
	f, err := format.Lookup(q.format)
	if err != nil {
		return nil, err
	}
	doc, err := s.parse(q, data, nil)
	if err != nil {
		return nil, err
	}
	return f.Append(nil, q.policy().Select(doc.Root).Value)
}

func (s *server) shapedText(ctx context.Context, q question, data []byte) ([]byte, error) {
	text, _, err := q.shape(ctx, data)
	return text, err
}

func (s *server) decodedText(_ context.Context, _ question, data []byte) ([]byte, error) {
	return readableText(data, s.Limits)
}
