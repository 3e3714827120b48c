//go:build !unix

package linear

// region is a slice that moves as it grows.
type region struct{ all []byte }

func reserve() (region, error) { return region{[]byte{}}, nil }

func (r *region) bytes(size int) []byte { return r.all[:size:size] }

func (*region) reserved() []byte { return nil }

func (r *region) commit(from, to int) error {
	r.all = append(r.all, make([]byte, to-from)...)
	return nil
}

func (r *region) release() { r.all = nil }
