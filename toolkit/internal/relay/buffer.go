package relay

import "sync"

// Piece is some of a run's output.
type Piece struct {
	Stream string `json:"stream"`
	Text   string `json:"text"`
}

// maxBuffered bounds what a call streams, in bytes, whatever its policy allows. Its result has the head and the tail.
const maxBuffered = 1 << 20

// Buffer holds output for a caller who may be slow.
type Buffer struct {
	// Ready gets a value when there is something to take.
	Ready chan struct{}

	mu     sync.Mutex
	pieces []Piece
	total  int
}

// NewBuffer returns an empty one.
func NewBuffer() *Buffer { return &Buffer{Ready: make(chan struct{}, 1)} }

// Add is an Output.
func (b *Buffer) Add(stream, text string) {
	const perPiece = 32
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.total += len(text) + perPiece; b.total > maxBuffered {
		return
	}
	b.pieces = append(b.pieces, Piece{stream, text})
	select {
	case b.Ready <- struct{}{}:
	default:
	}
}

// Take empties it.
func (b *Buffer) Take() (pieces []Piece) {
	b.mu.Lock()
	defer b.mu.Unlock()
	pieces, b.pieces = b.pieces, nil
	return pieces
}
