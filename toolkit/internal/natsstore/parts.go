package natsstore

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// maxInline is the longest field that stays in its envelope, in bytes.
const maxInline = 4 << 10

// parts is a field in Count messages, whose subjects start with Subject.
type parts struct {
	Subject string `json:"subject"`
	Count   int    `json:"count"`
}

var errNoPart = errors.New("a part of the call is missing from JetStream")

func (e *envelope) fields() map[string]*json.RawMessage {
	return map[string]*json.RawMessage{"arguments": &e.Arguments, "logged": &e.Logged, "value": &e.Value}
}

// storeParts takes the long fields out of an envelope. Those that was had already are not sent again.
func (s *Store) storeParts(e *envelope, was envelope) error {
	for name, field := range e.fields() {
		if len(*field) <= maxInline {
			continue
		}
		p := parts{Subject: fmt.Sprintf("part.%s.%s.%x", phaseOf(&e.Record), token(e.ID), sha256.Sum256(*field))}
		if was.Parts[name].Subject == p.Subject {
			p, *field = was.Parts[name], nil
		}
		for piece := range slices.Chunk(*field, s.partSize()) {
			if _, err := s.publish(fmt.Sprint(p.Subject, ".", p.Count), piece); err != nil {
				return err
			}
			p.Count++
		}
		if e.Parts == nil {
			e.Parts = map[string]parts{}
		}
		e.Parts[name], *field = p, nil
	}
	return nil
}

// loadParts leaves out what Trim has taken.
func (s *Store) loadParts(e *envelope) error {
	for name, field := range e.fields() {
		for n := range e.Parts[name].Count {
			m, err := s.last(fmt.Sprint(e.Parts[name].Subject, ".", n))
			if *field = append(*field, m.Data...); err != nil {
				return err
			} else if m.Seq == 0 && phaseOf(&e.Record) == open {
				return errNoPart
			} else if m.Seq == 0 {
				*field = nil
				break
			}
		}
	}
	return nil
}
